/** Clients that have logged in: their waits, their loans of servers, their cancels and their end. */
@NullMarked
package pgring.session;

import org.jspecify.annotations.NullMarked;
