/** The engine on Linux's io_uring, through FFM. Layouts and constants come from {@code generated}. */
@NullMarked
package pgring.uring;

import org.jspecify.annotations.NullMarked;
