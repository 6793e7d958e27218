package pgring.boot.check;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.function.Consumer;
import pgring.auth.ShardRandom;
import pgring.config.Config;
import pgring.config.Keys;
import pgring.context.Commons;
import pgring.context.Completion;
import pgring.context.ShardContext;
import pgring.io.Clock;
import pgring.io.Engine;
import pgring.io.EngineProvider;
import pgring.mail.Mailbox;
import pgring.mail.ShardMessage;
import pgring.server.Resolver;
import pgring.server.Secrets;
import pgring.server.Servers;
import pgring.server.TrialLogin;
import pgring.tls.TlsContexts;

/**
 * Runs trial logins on the calling thread, through the pooler's own engine, TLS and login code. It is the server side of
 * a shard and no more, so no pool fills itself and no replica is probed.
 */
final class TrialLoop implements AutoCloseable {
    private static final int PARALLEL_LOGINS = 8;
    private static final long TURN_NS = 50_000_000;

    private final Queue<Runnable> waiting = new ArrayDeque<>();
    private final Engine engine;
    private final ShardContext context;
    private final Servers servers;
    private final Mailbox<ShardMessage> mailbox;
    private int running;

    TrialLoop(Config config, TlsContexts tls, EngineProvider provider) throws IOException {
        // A check must end, even where the pooler is told to wait for ever.
        Config bounded = config.get(Keys.SERVER_CONNECT_TIMEOUT) > 0
                ? config
                : config.with(Keys.SERVER_CONNECT_TIMEOUT.name(), Keys.SERVER_CONNECT_TIMEOUT.defaultText());
        Commons commons = new Commons(
                bounded,
                tls,
                1,
                Clock.SYSTEM,
                (_, work) -> Thread.ofPlatform().daemon().start(work));
        engine = provider.open();
        context = new ShardContext(0, commons, engine, new ShardRandom());
        servers = new Servers(context, new Resolver(Resolver.Lookup.SYSTEM), new Secrets());
        mailbox = commons.catalog.post().shard(0);
        mailbox.wakeWith(engine::wakeUp);
    }

    /** The consumer may add further trials. */
    void add(TrialLogin.Plan plan, Consumer<TrialLogin.Result> then) {
        waiting.add(() -> TrialLogin.start(servers, plan, result -> {
            running--;
            then.accept(result);
        }));
    }

    void runAll() {
        while (running > 0 || !waiting.isEmpty()) {
            while (running < PARALLEL_LOGINS && !waiting.isEmpty()) {
                running++;
                waiting.remove().run();
            }
            turn(running > 0 ? TURN_NS : 0);
        }
        // Sends the last Terminate.
        turn(0);
    }

    @Override
    public void close() {
        engine.close();
    }

    private void turn(long waitNs) {
        context.transport.flush();
        engine.await(mailbox.trySleep() ? waitNs : 0);
        mailbox.onAwake();
        context.readClock();
        engine.dispatch();
        for (ShardMessage message; (message = mailbox.poll()) != null; ) {
            if (message instanceof Completion(Runnable rest)) {
                rest.run();
            }
        }
        context.deadlines.beginPass();
    }
}
