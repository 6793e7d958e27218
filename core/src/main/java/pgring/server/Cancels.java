package pgring.server;

import java.util.function.Consumer;
import pgring.context.ShardContext;
import pgring.startup.CancelKey;
import pgring.tls.TlsContext;

/** The cancel requests that are on their way to one backend. */
final class Cancels {
    private static final int MAX_UNDER_WAY = 4;

    private final Backend backend;
    private int underWay;

    Cancels(Backend backend) {
        this.backend = backend;
    }

    boolean areUnderWay() {
        return underWay > 0;
    }

    /** Returns false, and never calls back, if the server granted no key or enough requests are under way. */
    boolean send(ShardContext context, Consumer<Canceller.Result> then) {
        CancelKey key = backend.key();
        if (key == null || underWay >= MAX_UNDER_WAY) {
            return false;
        }
        underWay++;
        TlsContext tls = backend.link().tlsDescription().isEmpty()
                ? null
                : context.commons.tls().forServers(backend.database());
        Canceller canceller = new Canceller(context, key, result -> {
            underWay--;
            then.accept(result);
        });
        canceller.start(backend.address(), backend.endpoint().host(), tls);
        return true;
    }
}
