/** A connection from its first byte until it has proved who it is: PROXY headers, TLS, cancel requests, passwords. */
@NullMarked
package pgring.login;

import org.jspecify.annotations.NullMarked;
