/** The engine on {@code java.nio} selectors, for hosts without io_uring. It uses no native code. */
@NullMarked
package pgring.nio;

import org.jspecify.annotations.NullMarked;
