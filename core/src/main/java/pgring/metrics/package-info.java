/** Counters that one shard writes without locks or allocation, and the immutable copies that other threads read. */
@NullMarked
package pgring.metrics;

import org.jspecify.annotations.NullMarked;
