/** TLS without I/O. {@link TlsContexts} reads the settings and files; {@link TlsStream} is one connection. */
@NullMarked
package pgring.tls;

import org.jspecify.annotations.NullMarked;
