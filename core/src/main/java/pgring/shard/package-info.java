/** The event loop that owns one core's share of the connections. */
@NullMarked
package pgring.shard;

import org.jspecify.annotations.NullMarked;
