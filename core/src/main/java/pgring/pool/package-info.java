/** Pools: who waits, which server they get, and how shards share servers. What shards share is read and changed without locks. */
@NullMarked
package pgring.pool;

import org.jspecify.annotations.NullMarked;
