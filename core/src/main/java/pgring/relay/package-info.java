/** One client's conversation with one server, or with none. It does no I/O. */
@NullMarked
package pgring.relay;

import org.jspecify.annotations.NullMarked;
