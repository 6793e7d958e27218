/** Password authentication in both directions, as steps that do no I/O. Start at {@link ClientLogin} and {@link ServerLogin}. */
@NullMarked
package pgring.auth;

import org.jspecify.annotations.NullMarked;
