package pgring.server;

import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import pgring.pipeline.OwnQuery;
import pgring.relay.ServerSession;
import pgring.wire.PgError;

/** Borrows a server for SQL of pgring's own, and reports once the server is quiet again or lost. */
final class InternalQuery implements Borrower {
    private final ServerSession.Outcome then;
    private boolean finished;
    private @Nullable PgError failure;

    private InternalQuery(ServerSession.Outcome then) {
        this.then = then;
    }

    static void run(ServerConnection server, Consumer<ServerSession.Outcome> work, ServerSession.Outcome then) {
        InternalQuery query = new InternalQuery(then);
        server.borrow(query);
        work.accept(error -> {
            query.finished = true;
            query.failure = error;
        });
        query.afterResponses();
    }

    static void run(ServerConnection server, OwnQuery query, ServerSession.Outcome then) {
        run(server, done -> server.session().run(query, _ -> done.accept(query.error())), then);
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
