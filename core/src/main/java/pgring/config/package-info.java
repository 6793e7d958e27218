/** Immutable settings, and the readers of PgBouncer's ini, userlist, hba and ident files. */
@NullMarked
package pgring.config;

import org.jspecify.annotations.NullMarked;
