/** What a run found, and the ways to store, judge, print and draw it. Nothing here starts a process. */
@NullMarked
package pgring.bench.report;

import org.jspecify.annotations.NullMarked;
