/** A client's session, what a server holds of it, and the SQL that carries it from one to the other. */
@NullMarked
package pgring.state;

import org.jspecify.annotations.NullMarked;
