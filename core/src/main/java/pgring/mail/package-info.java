/** The queues by which shards, the conductor and other threads reach each other without locks. */
@NullMarked
package pgring.mail;

import org.jspecify.annotations.NullMarked;
