package pgring.drivers.jdbc;

import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import pgring.testkit.Io;

/** What the scenarios assert with. Nothing here gives up waiting: the runner has the deadline. */
final class Checks {
    private Checks() {}

    static void expect(Object actual, Object expected) {
        if (!actual.equals(expected)) {
            throw new AssertionError("got %.300s, expected %.300s".formatted(actual, expected));
        }
    }

    static void expectError(String sqlState, Io.Action action) {
        Exception failure = failureOf(action);
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            if (cause instanceof SQLException error && sqlState.equals(error.getSQLState())) {
                return;
            }
        }
        throw new AssertionError("expected SQLSTATE " + sqlState, failure);
    }

    static void expectUntrusted(Io.Action connect) {
        Exception failure = failureOf(connect);
        if (!String.valueOf(failure.getMessage()).contains("PKIX")) {
            throw new AssertionError("expected the certificate to be refused", failure);
        }
    }

    static void awaitRows(Client client, String sql, String expected) throws SQLException, InterruptedException {
        while (!client.query(sql).equals(expected)) {
            Thread.sleep(10);
        }
    }

    /** Runs the action while, in transaction mode, another client holds the server that this one last had. */
    static void onAnotherServer(Client client, Io.Action action) throws Exception {
        String before = client.query("select pg_backend_pid()");
        try (Client _ = Target.TRANSACTION_MODE ? holderOf(before) : Client.plain()) {
            action.run();
            expect(!client.query("select pg_backend_pid()").equals(before), Target.TRANSACTION_MODE);
        }
    }

    private static Client holderOf(String backend) throws SQLException {
        List<Client> others = new ArrayList<>();
        while (others.size() < Target.POOL_SIZE) {
            Client candidate = Client.plain();
            candidate.jdbc().setAutoCommit(false);
            if (candidate.query("select pg_backend_pid()").equals(backend)) {
                for (Client other : others) {
                    other.close();
                }
                return candidate;
            }
            others.add(candidate);
        }
        throw new AssertionError("backend " + backend + " has left the pool");
    }

    private static Exception failureOf(Io.Action action) {
        try {
            action.run();
        } catch (Exception failure) {
            return failure;
        }
        throw new AssertionError("expected an error, and there was none");
    }
}
