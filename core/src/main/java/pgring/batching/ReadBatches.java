package pgring.batching;

import java.util.ArrayDeque;
import java.util.ArrayList;
import org.jspecify.annotations.Nullable;
import pgring.config.Keys;
import pgring.config.PoolSettings;
import pgring.context.ShardContext;
import pgring.metrics.PoolCounters;
import pgring.pool.ShardPool;
import pgring.pool.ShardRoute;
import pgring.pool.Ticket;
import pgring.server.ServerConnection;
import pgring.sql.Effect;
import pgring.sql.Verdict;
import pgring.state.ClientState;
import pgring.statements.WholeRequest;
import pgring.transport.Link;
import pgring.wire.Dialect;
import pgring.wire.Dialects;
import pgring.wire.Frame;

/** One shard's batches: which requests may join one, and which batches still have room in this turn. */
public final class ReadBatches {
    private static final int MAX_SPARES = 1024;
    private static final int DEPTH_SLOTS = 256;

    /** A text with any other effect is not proved to only read, or counts as a write. */
    private static final long HARMLESS = Effect.NOT_ONLY_LISTEN | Effect.HINT_REPLICA | Effect.HINT_STALE_OK;

    final ShardContext context;
    final ReadHistory history = new ReadHistory();

    private final @Nullable BatchDepth[] depths = new BatchDepth[DEPTH_SLOTS];
    private final ArrayList<ReadBatch> open = new ArrayList<>();
    private final ArrayDeque<ReadBatch> spareBatches = new ArrayDeque<>();
    private final ArrayDeque<BatchedRead> spareReads = new ArrayDeque<>();
    private final Dialects dialects = new Dialects();
    private boolean used;

    public ReadBatches(ShardContext context) {
        this.context = context;
    }

    /** Returns the request that starts with the frame if it is whole and proved to only read. The caller must release it. */
    public @Nullable BatchedRead consider(
            Reader client, ClientState session, Link link, ShardPool asked, PoolCounters counters, Frame frame) {
        PoolSettings settings = asked.pool().spec().settings();
        if ((settings.maxBatchDepth() == 1 && !settings.cacheUnnamedStatements())
                || !session.rules().renamesStatements()
                || session.rules().strict()
                || settings.serverLifetimeNs() == 0
                || context.config().get(Keys.SERVER_RESET_QUERY_ALWAYS)) {
            return null;
        }
        used = true;
        BatchedRead read = spareReads.isEmpty() ? new BatchedRead(this, context.workspace) : spareReads.removeLast();
        WholeRequest request = read.statement.request;
        Dialect dialect = dialects.of(session.told(), asked.pool().knowledge().reach());
        if (!request.read(frame, session.statements(), context.workspace.reader)
                || request.length() > session.rules().maxFrameBytes()
                || startsAsAWrite(request.textByte(frame, 0))
                || !onlyReads(request.judge(frame, dialect, context.workspace))
                || !request.examineText(frame, dialect)
                || (request.prepared() == null && context.workspace.traceParent() != null)) {
            request.clear();
            recycle(read);
            return null;
        }
        read.begin(client, session, link, asked, counters);
        read.key = request.fingerprint() * 31 + asked.hash();
        // On a replica, only a run by itself shows that a statement reads no sequence.
        boolean onPrimary = asked.pool().replica() == null;
        read.trusted =
                history.isTrusted(read.key) || (onPrimary && context.config().get(Keys.FORCE_BATCHING));
        read.cachesUnnamed = settings.cacheUnnamedStatements() && request.parses() && (onPrimary || read.trusted);
        return read;
    }

    /** Gives the read a place in a batch of this turn, if there is one for it. */
    public boolean join(BatchedRead read, Ticket ticket, ShardRoute route) {
        for (int i = open.size() - 1; i >= 0; i--) {
            ReadBatch batch = open.get(i);
            if (batch.admits(read)) {
                boolean admitted = read.pool().admitToBatch(ticket, route);
                if (admitted) {
                    batch.add(read);
                }
                return admitted;
            }
        }
        return false;
    }

    /** The read's client has a server that is ready for it. Returns whether a batch has taken that over. */
    public boolean lead(BatchedRead read, ServerConnection server) {
        ShardPool pool = read.pool();
        int most = pool.pool().spec().settings().maxBatchDepth();
        int depth = !read.trusted
                ? 1
                : context.config().get(Keys.FORCE_BATCHING)
                        ? most
                        : depthOf(pool).allowed(most, pool.isExhausted());
        if ((depth == 1 && !read.cachesUnnamed)
                || !read.fits(server)
                || !server.conversation().endForBatch()) {
            return false;
        }
        ReadBatch batch = spareBatches.isEmpty() ? new ReadBatch(this) : spareBatches.removeLast();
        batch.open(server, pool, depth);
        batch.add(read);
        open.add(batch);
        return true;
    }

    /** Fills this turn's batches from their pools' queues, in the order of those, and closes them. Returns whether there were any. */
    public boolean finishTurn() {
        boolean any = !open.isEmpty();
        // A client that joins may go on to open another.
        for (int i = 0; i < open.size(); i++) {
            ReadBatch batch = open.get(i);
            while (batch.hasRoom() && batch.pool().nextWaiter() instanceof Reader next) {
                BatchedRead read = next.queuedRead();
                if (read == null || !batch.admits(read)) {
                    break;
                }
                batch.pool().admitNextToBatch();
                batch.add(read);
                next.onJoined();
            }
        }
        while (!open.isEmpty()) {
            open.removeLast().close();
        }
        return any;
    }

    /** Gives the spare buffers back once a whole tick has had no use for them. */
    public void onTick() {
        if (!used) {
            spareReads.clear();
            spareBatches.clear();
        }
        used = false;
    }

    BatchDepth depthOf(ShardPool pool) {
        int slot = pool.hash() & (DEPTH_SLOTS - 1);
        BatchDepth depth = depths[slot];
        if (depth == null || depth.pool != pool.hash()) {
            depth = new BatchDepth(pool.hash());
            depths[slot] = depth;
        }
        return depth;
    }

    void recycle(BatchedRead read) {
        if (spareReads.size() < MAX_SPARES) {
            spareReads.add(read);
        }
    }

    void recycle(ReadBatch batch) {
        if (spareBatches.size() < MAX_SPARES) {
            spareBatches.add(batch);
        }
    }

    /** Spares the commonest other statements a second scan: INSERT, UPDATE, DELETE, BEGIN and COMMIT. */
    private static boolean startsAsAWrite(int firstByte) {
        return "iudbc".indexOf(firstByte | 0x20) >= 0;
    }

    private static boolean onlyReads(Verdict verdict) {
        return verdict.has(Effect.NOT_ONLY_LISTEN) && !verdict.has(~HARMLESS);
    }
}
