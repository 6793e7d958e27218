/** The admin console: PgBouncer's commands over the simple and the extended protocol. */
@NullMarked
package pgring.admin.console;

import org.jspecify.annotations.NullMarked;
