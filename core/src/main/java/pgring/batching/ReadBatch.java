package pgring.batching;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import org.jspecify.annotations.Nullable;
import pgring.context.Alarms;
import pgring.context.ShardContext;
import pgring.pool.ShardPool;
import pgring.server.Borrower;
import pgring.server.ServerConnection;
import pgring.wire.PgError;
import pgring.wire.SqlState;

/**
 * Borrows one server for the reads that join it within one turn. Several go as a {@link ReadChain}, and one goes as it came.
 *
 * <p>No read suffers for another. One that fails or has a large answer goes back to its client's input, to run by itself, as do
 * those that a stall or an error keeps from an answer. PostgreSQL's cancel cannot name a request, so the server is cancelled only when no read on it is wanted.
 */
final class ReadBatch implements Borrower {
    /** How long unwanted reads may run before they are cancelled, and before their server is closed. */
    private static final long GRACE_NS = 100_000_000;

    private static final long DRAIN_NS = 5_000_000_000L;

    private final ReadBatches shard;
    private final ShardContext context;
    private final Alarms.Alarm stallAlarm = new Alarms.Alarm(this::onStallAlarm);

    /** Those whose requests it has taken. */
    private final ArrayList<BatchedRead> reads = new ArrayList<>();

    private final ReadChain chain = new ReadChain(reads);
    private @Nullable ServerConnection server;
    private @Nullable ShardPool pool;
    private int room;

    /** Reads that have joined and that their clients still want. */
    private int wanted;

    private boolean open;
    private boolean shared;
    private boolean timed;

    /** A client that is told something acts at once, and may come back here. */
    private boolean reporting;

    private long sentNs;
    private long firstAnswerNs;
    private long unwantedSinceNs;

    ReadBatch(ReadBatches shard) {
        this.shard = shard;
        context = shard.context;
    }

    void open(ServerConnection lent, ShardPool lender, int depth) {
        server = lent;
        pool = lender;
        room = depth;
        open = true;
        shared = false;
        timed = false;
        sentNs = context.nowNs();
        firstAnswerNs = Long.MIN_VALUE;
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

    /** Null if one read has the server to itself. */
    @Nullable
    ReadChain chain() {
        return shared ? chain : null;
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

    void onTaken(BatchedRead read) {
        assert open : "a read is taken after its batch's turn";
        reads.add(read);
    }

    /** The turn is over, so no more reads may join, and those that have are sent. */
    void close() {
        open = false;
        room = 0;
        shared = reads.size() > 1;
        if (shared) {
            context.counters.onBatch(reads.size());
            timed = depth().timesNextBatch();
            chain.send(server().session(), timed);
            context.alarms.set(stallAlarm, sentNs + depth().patienceNs());
        } else if (!reads.isEmpty()) {
            reads.getFirst().sendAlone();
        }
        afterResponses();
    }

    void onAbandoned(BatchedRead read) {
        wanted--;
        unwantedSinceNs = context.nowNs();
        if (!read.taken || (open && !reporting)) {
            reads.remove(read);
            read.leaveBatch();
        }
    }

    @Override
    public void afterResponses() {
        if (open || reporting) {
            return;
        }
        if (server != null && shared) {
            reviewChain(server);
        } else if (server == null || reads.isEmpty()) {
            finish();
        } else if (reads.getFirst().answered) {
            reads.getFirst()
                    .onAnsweredFirst(context.nowNs() - sentNs, reads.getFirst().isUnfit());
            finish();
        }
    }

    @Override
    public void onServerLost(PgError error) {
        boolean harmless = open || shared || reads.isEmpty() || hasLeftNothing(reads.getFirst(), error);
        server = null;
        for (BatchedRead read : reads) {
            read.spoiled |= !read.answered && harmless;
            read.loss = read.answered || read.spoiled ? null : error;
            read.answered = true;
        }
        if (!reporting) {
            finish();
        }
    }

    @Override
    public void onTick() {
        ServerConnection lent = server();
        if (lent.isDeposed()) {
            lent.kill(PgError.fatal(SqlState.ADMIN_SHUTDOWN, requireNonNull(lent.outdated())));
        } else if (wanted > 0) {
            // A chain never waits as long as a timeout.
            Reader head = head();
            if (head != null) {
                head.onTick();
            }
        } else if (context.nowNs() - unwantedSinceNs >= DRAIN_NS) {
            lent.kill(PgError.fatal(SqlState.QUERY_CANCELED, "a read that nobody wants did not end"));
        } else if (context.nowNs() - unwantedSinceNs >= GRACE_NS && !open) {
            cancel(lent);
        }
    }

    @Override
    public long clientId() {
        Reader head = head();
        return head == null ? 0 : head.id();
    }

    private @Nullable Reader head() {
        return reads.isEmpty() ? null : reads.getFirst().reader;
    }

    private BatchDepth depth() {
        return shard.depthOf(pool());
    }

    /** A read that went as it came was not in a read-only transaction, so it may run again only if it cannot have committed. */
    private boolean hasLeftNothing(BatchedRead read, PgError error) {
        // One that has run for long may be what the backend was ended for.
        return !read.streaming
                && context.nowNs() - sentNs < GRACE_NS
                && (pool().pool().replica() != null
                        || server().session().hasSkippedRequest()
                        || (!read.completed
                                && error.sqlState().equals(SqlState.ADMIN_SHUTDOWN)
                                && error.equals(server().session().pipeline().fatalError())));
    }

    private void reviewChain(ServerConnection lent) {
        long nowNs = context.nowNs();
        if (timed && firstAnswerNs == Long.MIN_VALUE && reads.getFirst().completed) {
            firstAnswerNs = nowNs;
            reads.getFirst().onAnsweredFirst(nowNs - sentNs, false);
        }
        boolean mustRollBack = lent.session().pipeline().isInTransaction();
        if (!chain.isOver() || (mustRollBack && lent.isBeingCancelled())) {
            if (wanted > 0 && (chain.hasFailed() || hasSpoiledRead())) {
                settle(chain.isInVain());
                reportEarly();
            }
            return;
        }
        depth().onSilence(nowNs - sentNs);
        if (firstAnswerNs != Long.MIN_VALUE && !chain.hasFailed() && !hasSpoiledRead()) {
            depth().onFollowers(reads.size() - 1, nowNs - firstAnswerNs);
        }
        settle(true);
        finish();
    }

    private boolean hasSpoiledRead() {
        for (int i = 0; i < reads.size(); i++) {
            if (reads.get(i).spoiled) {
                return true;
            }
        }
        return false;
    }

    /** Delivers the answers that are whole. With {@code givesUp}, the other reads must run again. */
    private void settle(boolean givesUp) {
        for (int i = 0; i < reads.size(); i++) {
            BatchedRead read = reads.get(i);
            if (read.reader == null) {
                continue;
            }
            if (chain.isSound(i)) {
                read.deliver();
                if (i > 0 || !timed) {
                    shard.history.onQuick(read.key);
                }
            } else if (read.spoiled || chain.hasFailedAsAWhole()) {
                shard.history.onUnfit(read.key);
                read.spoiled = true;
            } else {
                read.spoiled = givesUp;
            }
        }
    }

    private void onStallAlarm() {
        context.alarms.set(stallAlarm, context.nowNs() + depth().patienceNs());
        if (wanted > 0) {
            onStall();
        } else if (pool().isExhausted() && pool().nextWaiter() != null) {
            // Its reads now want other servers, so a full pool cannot spare this one for long.
            cancel(server());
        }
    }

    private void onStall() {
        boolean explained = hasSpoiledRead();
        settle(true);
        for (BatchedRead read : reads) {
            if (!explained && read.reader != null && read.spoiled) {
                // Nothing says which read is at fault. The others soon earn their history anew.
                shard.history.onStall(read.key);
            }
        }
        reportEarly();
    }

    /** Lets the clients go on whose reads are settled, while the server is still at work. */
    private void reportEarly() {
        report(false);
        if (server == null) {
            finish();
        }
    }

    /** Each read that is put back goes to the front of the queue, so those go last to first. */
    private void report(boolean all) {
        reporting = true;
        for (int i = 0; i < reads.size(); i++) {
            if (!reads.get(i).spoiled && (all || reads.get(i).answered)) {
                reads.get(i).report();
            }
        }
        for (int i = reads.size() - 1; i >= 0; i--) {
            if (reads.get(i).spoiled) {
                reads.get(i).report();
            }
        }
        reporting = false;
    }

    private void cancel(ServerConnection lent) {
        if (!lent.isBeingCancelled() && !lent.session().pipeline().isEmpty()) {
            lent.cancel(() -> {});
        }
    }

    private void finish() {
        stallAlarm.cancel();
        ServerConnection lent = server;
        if (lent != null) {
            // First, so that these clients' next requests find the server free.
            server = null;
            lent.session().endBatch();
            lent.resetAndGiveBack(lent.session().pipeline().isInTransaction() ? "ROLLBACK" : "");
        }
        report(true);
        for (int i = 0; i < reads.size(); i++) {
            reads.get(i).leaveBatch();
        }
        reads.clear();
        if (!open && pool != null) {
            assert wanted == 0 : "a batch ends while a client waits for it";
            chain.clear();
            pool = null;
            shard.recycle(this);
        }
    }
}
