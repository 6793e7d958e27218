/** What a database's routines, triggers and views may do to a session, as learned from its catalog. It does no I/O. */
@NullMarked
package pgring.routines;

import org.jspecify.annotations.NullMarked;
