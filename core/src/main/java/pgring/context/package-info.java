/** What every connection on a shard has at hand: time, configuration, pools, and a way to other threads. */
@NullMarked
package pgring.context;

import org.jspecify.annotations.NullMarked;
