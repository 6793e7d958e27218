/** LISTEN in transaction mode: one shared connection for each pool, and the clients that hear through it. */
@NullMarked
package pgring.listen;

import org.jspecify.annotations.NullMarked;
