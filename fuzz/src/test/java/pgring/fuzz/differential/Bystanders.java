package pgring.fuzz.differential;

import java.util.ArrayList;
import java.util.List;
import pgring.testkit.wire.Frontend;
import pgring.testkit.wire.Login;
import pgring.testkit.wire.WireClient;

/** Two more clients of the pool, which take away each server as it becomes free and check that it is clean. */
final class Bystanders implements AutoCloseable {
    private final Login login;
    private final List<?> cleanSession;
    private final List<WireClient> clients = new ArrayList<>();
    private int holder;

    Bystanders(Login login, List<?> cleanSession) {
        this.login = login;
        this.cleanSession = cleanSession;
        clients.add(login.connect());
        clients.add(login.connect());
        clients.get(holder).value("begin; select 1");
    }

    /**
     * Takes the server that was used last, and frees the other one with foreign statements on it. The pool lends the most
     * recently freed server first.
     */
    void changeServers() {
        take(clients.get(1 - holder));
        clients.get(holder)
                .batch(
                        Frontend.close("a"),
                        Frontend.parse("a", "commit"),
                        Frontend.run("a"),
                        Frontend.parse("", "select 'bystander'"))
                .orThrow();
        holder = 1 - holder;
    }

    /** Takes every server at once, which also shows that none was lost. */
    void checkWholePool() {
        clients.get(holder).value("commit");
        while (clients.size() < Setup.POOL_SIZE) {
            clients.add(login.connect());
        }
        clients.forEach(this::take);
    }

    /** The look at the session has its own transaction, so that no lock is held afterwards. */
    private void take(WireClient client) {
        List<?> session =
                client.query(Sql.SESSION_STATE + "; commit; begin").orThrow().rows();
        Replay.expect("the sessions of a bystander", cleanSession, session);
    }

    @Override
    public void close() {
        clients.forEach(WireClient::close);
    }
}
