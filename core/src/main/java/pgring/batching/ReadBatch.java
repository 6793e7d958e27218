package pgring.batching;

import static java.util.Objects.requireNonNull;

import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;
import pgring.context.Alarms;
import pgring.context.ShardContext;
import pgring.pool.ShardPool;
import pgring.server.Borrower;
import pgring.server.ServerConnection;
import pgring.wire.PgError;
import pgring.wire.SqlState;

/**
 * Borrows one server for the reads that join it within one turn. Each is its own transaction, and they are answered in order.
 *
 * <p>No read suffers for another. When the one at the head stalls or has a large answer, those behind it go back to their
 * clients' input, and their late answers are dropped. PostgreSQL's cancel cannot name a request, so the server is cancelled only
 * when no other read on it is wanted.
 */
final class ReadBatch implements Borrower {
    /** How long unwanted reads may run before they are cancelled, and before their server is closed. */
    private static final long GRACE_NS = 100_000_000;

    private static final long DRAIN_NS = 5_000_000_000L;

    private final ReadBatches shard;
    private final ShardContext context;
    private final Alarms.Alarm stallAlarm = new Alarms.Alarm(this::onStallAlarm);

    /** Those that have been sent and not yet reported. */
    private final ArrayDeque<BatchedRead> reads = new ArrayDeque<>();

    private final ArrayDeque<BatchedRead> finished = new ArrayDeque<>();
    private @Nullable ServerConnection server;
    private @Nullable ShardPool pool;
    private int room;

    /** Reads that have joined and that their clients still want. */
    private int wanted;

    private int answers;
    private boolean open;
    private boolean stalled;
    private boolean reporting;
    private long sentNs;
    private long firstAnswerNs;
    private long progressNs;
    private long longestSilenceNs;

    ReadBatch(ReadBatches shard) {
        this.shard = shard;
        context = shard.context;
    }

    void open(ServerConnection lent, ShardPool lender, int depth) {
        server = lent;
        pool = lender;
        room = depth;
        answers = 0;
        longestSilenceNs = 0;
        open = true;
        stalled = false;
        sentNs = context.nowNs();
        progressNs = sentNs;
        lent.borrow(this);
    }

    ServerConnection server() {
        return requireNonNull(server);
    }

    boolean hasRoom() {
        return room > 0 && server != null;
    }

    ShardPool pool() {
        return requireNonNull(pool);
    }

    boolean admits(BatchedRead read) {
        return hasRoom()
                && read.pool() == pool
                && read.trusted
                && server().pool().knowledge().isFresh(context.nowNs())
                && read.fits(server());
    }

    void add(BatchedRead read) {
        read.batch = this;
        room--;
        wanted++;
    }

    void onSent(BatchedRead read) {
        assert open : "a read is sent after its batch's turn";
        reads.add(read);
    }

    /** The turn is over, and no more reads may join. */
    void close() {
        open = false;
        room = 0;
        if (reads.size() > 1) {
            context.counters.onBatch(reads.size());
            context.alarms.set(stallAlarm, sentNs + shard.depthOf(pool()).patienceNs());
        }
        afterResponses();
    }

    void onAbandoned(BatchedRead read) {
        wanted--;
        if (!read.sent) {
            read.leaveBatch();
        } else if (wanted == 0 && !read.answered) {
            progressNs = context.nowNs();
        }
    }

    @Override
    public void afterResponses() {
        if (open || reporting) {
            return;
        }
        for (BatchedRead head = reads.peek(); head != null && head.answered; head = reads.peek()) {
            measure(head);
            finished.add(reads.remove());
        }
        BatchedRead head = reads.peek();
        if (head == null && server != null) {
            if (answers > 1 && !stalled) {
                shard.depthOf(pool()).onFollowers(answers - 1, context.nowNs() - firstAnswerNs);
            }
            shard.depthOf(pool()).onSilence(longestSilenceNs);
            // First, so that these clients' next requests find the server free.
            ServerConnection lent = server;
            server = null;
            lent.session().endBatch();
            lent.giveBack();
        }
        reporting = true;
        for (BatchedRead read = finished.poll(); read != null; read = finished.poll()) {
            read.report();
            read.leaveBatch();
        }
        if (head != null && head.isLarge() && server != null) {
            shard.history.onUnfit(head.key);
            sendOthersElsewhere();
        }
        reporting = false;
        if (server == null) {
            end();
        }
    }

    @Override
    public void onServerLost(PgError error) {
        server = null;
        boolean wasReporting = reporting;
        reporting = true;
        boolean head = true;
        for (BatchedRead read = reads.poll(); read != null; read = reads.poll()) {
            Reader client = read.reader;
            boolean answered = read.answered;
            read.answered = true;
            if (answered) {
                read.report();
            } else if (client != null && (read.streaming || (head && context.nowNs() - progressNs >= GRACE_NS))) {
                // One that has run for long may be what the backend was ended for.
                client.onReadLost(error);
            } else {
                read.putBack(true);
            }
            head &= answered;
            read.leaveBatch();
        }
        reporting = wasReporting;
        if (!open && !reporting) {
            end();
        }
    }

    @Override
    public void onTick() {
        ServerConnection lent = server();
        long idleNs = context.nowNs() - progressNs;
        if (lent.isDeposed()) {
            lent.kill(PgError.fatal(SqlState.ADMIN_SHUTDOWN, requireNonNull(lent.outdated())));
        } else if (wanted > 0) {
            // Those behind the head never wait as long as a timeout.
            Reader head = reads.isEmpty() ? null : reads.element().reader;
            if (head != null) {
                head.onTick();
            }
        } else if (idleNs >= DRAIN_NS) {
            lent.kill(PgError.fatal(SqlState.QUERY_CANCELED, "a read that nobody wants did not end"));
        } else if (idleNs >= GRACE_NS && !open && !lent.isBeingCancelled()) {
            lent.cancel(() -> {});
        }
    }

    @Override
    public long clientId() {
        Reader head = reads.isEmpty() ? null : reads.element().reader;
        return head == null ? 0 : head.id();
    }

    private void measure(BatchedRead read) {
        long nowNs = context.nowNs();
        if (answers++ == 0) {
            firstAnswerNs = nowNs;
            read.onAnsweredFirst(nowNs - sentNs, read.isLarge());
        } else if (read.isLarge() || nowNs - progressNs > GRACE_NS / 2) {
            shard.history.onUnfit(read.key);
        } else {
            shard.history.onQuick(read.key);
        }
        longestSilenceNs = Math.max(longestSilenceNs, nowNs - progressNs);
        progressNs = nowNs;
    }

    private void onStallAlarm() {
        long dueNs = progressNs + shard.depthOf(pool()).patienceNs();
        if (context.nowNs() < dueNs) {
            context.alarms.set(stallAlarm, dueNs);
        } else {
            shard.history.onStall(reads.element().key);
            reporting = true;
            sendOthersElsewhere();
            reporting = false;
            afterResponses();
        }
    }

    private void sendOthersElsewhere() {
        stallAlarm.cancel();
        if (!stalled) {
            stalled = true;
            reads.stream().skip(1).toList().forEach(read -> read.putBack(false));
        }
    }

    private void end() {
        if (pool != null) {
            assert wanted == 0 && reads.isEmpty() : "a batch ends while a client waits for it";
            stallAlarm.cancel();
            pool = null;
            shard.recycle(this);
        }
    }
}
