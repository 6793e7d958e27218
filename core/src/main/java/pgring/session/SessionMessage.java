package pgring.session;

import pgring.io.Socket;
import pgring.mail.ShardMessage;
import pgring.startup.CancelKey;

/** What shards tell each other about clients. */
public sealed interface SessionMessage extends ShardMessage {
    /** An idle client has come to join its pool. */
    record Arrival(PooledClient client, Socket socket) implements SessionMessage {}

    /** Somebody presented this key. Any thread may run {@code then}, once the request has been dealt with. */
    record Cancel(Client client, CancelKey key, Runnable then) implements SessionMessage {}
}
