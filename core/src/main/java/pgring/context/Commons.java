package pgring.context;

import java.util.Queue;
import java.util.concurrent.atomic.AtomicLong;
import org.agrona.concurrent.ManyToOneConcurrentArrayQueue;
import org.jspecify.annotations.Nullable;
import pgring.config.Config;
import pgring.config.Keys;
import pgring.handover.Successor;
import pgring.io.Clock;
import pgring.io.Offload;
import pgring.memory.MemoryBudget;
import pgring.pool.Catalog;
import pgring.pool.Mailboxes;
import pgring.pool.Pool;
import pgring.queries.TracedCall;
import pgring.statements.StatementStore;
import pgring.tls.TlsContexts;

/** What all shards share. Any thread may use it. */
public final class Commons {
    private static final int MAX_TRACED_CALLS = 4096;

    public final Catalog catalog;
    public final Clock clock;
    public final Offload offload;
    public final MemoryBudget memory = MemoryBudget.ofThisProcess();
    public final StatementStore statements = new StatementStore(memory);

    /** When clients may next be closed for holding most. The shard that sets it to the maximum sees to that. */
    public final AtomicLong nextReliefNs = new AtomicLong(Long.MIN_VALUE);

    /** On their way to the one thread that makes spans. Null without tracing. */
    public final @Nullable Queue<TracedCall> tracedCalls;

    /** The shards that have lately relayed between a client and a server, as a bit mask. */
    public final AtomicLong servingShards = new AtomicLong();

    /** The process that is taking over, from when this one has ceased to admit clients. */
    public volatile @Nullable Successor successor;

    /** Set while an upgrade's two processes both have clients. */
    public volatile @Nullable OtherProcess otherProcess;

    private final AtomicLong lastId = new AtomicLong();
    private volatile TlsContexts tls;

    public Commons(Config config, TlsContexts tls, int shards, Clock clock, Offload offload) {
        this.tls = tls;
        this.clock = clock;
        this.offload = offload;
        tracedCalls =
                config.get(Keys.OTLP_ENDPOINT).isEmpty() ? null : new ManyToOneConcurrentArrayQueue<>(MAX_TRACED_CALLS);
        catalog = new Catalog(config, new Mailboxes(shards), memory);
        memory.limitEachKind(config.get(Keys.MAX_BUFFERED_BYTES));
    }

    public void configure(Config config, TlsContexts newTls) {
        boolean reconnect = newTls.serverSettingsDifferFrom(tls);
        tls = newTls;
        memory.limitEachKind(config.get(Keys.MAX_BUFFERED_BYTES));
        catalog.configure(config);
        if (reconnect) {
            catalog.pools().forEach(Pool::retarget);
        }
    }

    public TlsContexts tls() {
        return tls;
    }

    /** A number that no other connection has. */
    public long nextId() {
        return lastId.incrementAndGet();
    }
}
