/** Connections to PostgreSQL: finding it, logging in, cancelling, and life in and out of a pool. */
@NullMarked
package pgring.server;

import org.jspecify.annotations.NullMarked;
