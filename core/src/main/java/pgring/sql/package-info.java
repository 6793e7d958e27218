/** A one-pass scanner that tells what a SQL text may do to its session. */
@NullMarked
package pgring.sql;

import org.jspecify.annotations.NullMarked;
