/** The questions that the tool can ask, and the method that they share: warm up, then interleave rounds. */
@NullMarked
package pgring.bench.scenario;

import org.jspecify.annotations.NullMarked;
