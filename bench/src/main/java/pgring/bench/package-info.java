/** The command line of {@code bin/bench}. */
@NullMarked
package pgring.bench;

import org.jspecify.annotations.NullMarked;
