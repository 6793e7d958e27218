/** Logging that never blocks the caller. */
@NullMarked
package pgring.log;

import org.jspecify.annotations.NullMarked;
