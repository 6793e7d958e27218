/** Connections as byte streams: input that has to wait, TLS, and backpressure. */
@NullMarked
package pgring.transport;

import org.jspecify.annotations.NullMarked;
