package pgring.login;

import pgring.context.ShardContext;
import pgring.io.Socket;
import pgring.mail.ShardMessage;
import pgring.server.Servers;
import pgring.session.Sessions;

/** Takes in one shard's new connections. */
public final class Logins {
    /** A connection that the accepting shard has dealt to this one. */
    public record Accepted(Socket socket) implements ShardMessage {}

    final ShardContext context;
    final Servers servers;
    final Sessions sessions;
    final LoginLedger ledger;

    public Logins(Servers servers, Sessions sessions, LoginLedger ledger) {
        this.servers = servers;
        this.sessions = sessions;
        this.ledger = ledger;
        context = servers.context;
    }

    public void onAccepted(Socket socket) {
        context.counters.onAccepted();
        Greeting.begin(this, socket);
    }
}
