/** A client's prepared statements, a server's copies of them, and the rewriting that joins the two. */
@NullMarked
package pgring.statements;

import org.jspecify.annotations.NullMarked;
