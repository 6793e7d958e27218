package pgring.server;

import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import pgring.protocol.OwnQuery;
import pgring.protocol.ServerSettings;
import pgring.wire.PgError;

/** Borrows a server for SQL of pgring's own, and reports once the server is quiet again or lost. */
final class InternalQuery implements Borrower {
    private final ServerSettings.Outcome then;
    private boolean finished;
    private @Nullable PgError failure;

    private InternalQuery(ServerSettings.Outcome then) {
        this.then = then;
    }

    static void run(ServerConnection server, Consumer<ServerSettings.Outcome> work, ServerSettings.Outcome then) {
        InternalQuery query = new InternalQuery(then);
        server.borrow(query);
        work.accept(error -> {
            query.finished = true;
            query.failure = error;
        });
        query.afterResponses();
    }

    static void run(ServerConnection server, OwnQuery query, ServerSettings.Outcome then) {
        run(server, done -> server.exchange().run(query, _ -> done.accept(query.error())), then);
    }

    @Override
    public void afterResponses() {
        if (finished) {
            finished = false;
            then.accept(failure);
        }
    }

    @Override
    public void onServerLost(PgError error) {
        then.accept(error);
    }
}
