package pgring.login;

import java.util.ArrayDeque;
import pgring.context.ShardContext;
import pgring.io.Socket;
import pgring.mail.ShardMessage;
import pgring.server.Servers;
import pgring.session.Sessions;

/** Takes in one shard's new connections. */
public final class Logins {
    /** A connection that the accepting shard has dealt to this one. */
    public record Accepted(Socket socket) implements ShardMessage {}

    /** So that a storm adds a fraction of a millisecond to each turn, instead of queueing ahead of all queries. */
    private static final int LOGINS_PER_TURN = 8;

    final ShardContext context;
    final Servers servers;
    final Sessions sessions;
    final LoginLedger ledger;

    /** Accepted, and not yet read from. The limit on descriptors bounds it. */
    private final ArrayDeque<Socket> unbegun = new ArrayDeque<>();

    public Logins(Servers servers, Sessions sessions, LoginLedger ledger) {
        this.servers = servers;
        this.sessions = sessions;
        this.ledger = ledger;
        context = servers.context;
    }

    /** Counts a connection that is about to be dealt to a shard. */
    public void expectOne() {
        ledger.unbegun.incrementAndGet();
        ledger.storm.onArrival(ledger.unfinished(), sessions.clientsOfAllShards());
    }

    public boolean isStorm() {
        return ledger.storm.isStorm();
    }

    /** The first shard keeps the time for all. */
    public void onTick() {
        if (context.index == 0) {
            ledger.storm.onPeriodEnd(ledger.unfinished(), sessions.clientsOfAllShards());
            servers.secrets.onTick(context);
        }
    }

    public void onAccepted(Socket socket) {
        context.counters.onAccepted();
        unbegun.addLast(socket);
    }

    /** Begins a turn's worth of logins, and returns whether more are waiting. */
    public boolean beginSome() {
        for (int left = LOGINS_PER_TURN; left > 0 && !unbegun.isEmpty(); left--) {
            ledger.unbegun.decrementAndGet();
            Greeting.begin(this, unbegun.removeFirst());
        }
        return !unbegun.isEmpty();
    }
}
