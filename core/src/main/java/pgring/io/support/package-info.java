/** What every real engine shares: slots, send queues, spill memory and a socket's life. A {@link Driver} adds the system calls. */
@NullMarked
package pgring.io.support;

import org.jspecify.annotations.NullMarked;
