/** The ports through which shards reach sockets, time and other threads. */
@NullMarked
package pgring.io;

import org.jspecify.annotations.NullMarked;
