/** What a conversation with PostgreSQL means: owed replies, prepared statements and session state. No sockets. */
@NullMarked
package pgring.protocol;

import org.jspecify.annotations.NullMarked;
