package pgring.listen;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;
import pgring.context.ShardContext;
import pgring.context.Shipment;
import pgring.handover.Kind;
import pgring.handover.Successor;
import pgring.log.Log;
import pgring.pipeline.OwnQuery;
import pgring.pool.Permit;
import pgring.pool.Pool;
import pgring.server.Borrower;
import pgring.server.Dedicated;
import pgring.server.ServerConnection;
import pgring.server.Servers;
import pgring.wire.Frame;
import pgring.wire.Frames;
import pgring.wire.MessageReader;
import pgring.wire.PgError;
import pgring.wire.ServerMessage;
import pgring.wire.SqlState;

/** The connection that listens for all of a pool's clients. It lives on the pool's home shard while any of them listens. */
final class Hub implements Dedicated.Outcome, Borrower {
    /** Listeners share the hub only while their encoding is the server's. */
    private static final String USE_SERVER_ENCODING =
            "SELECT pg_catalog.set_config('client_encoding', pg_catalog.getdatabaseencoding(), false)";

    private static final long KEEPALIVE_NS = 10_000_000_000L;

    /** After this much, reading stops until the shards have caught up, and the rest waits in PostgreSQL's own queue. */
    private static final int WINDOW_BYTES = 64 * 1024;

    /** Its part in an upgrade. The connection itself passes, so that there is one order of notifications throughout. */
    private enum Passage {
        NONE,
        /** In the new process: the connection is yet to come. */
        EXPECTED,
        /** It takes no more channels, and leaves once its query has ended. */
        DUE,
        DETACHING,
        /** It only reports the channels that this process's listeners give up. */
        LEFT
    }

    private final ShardContext context;
    private final Pool pool;
    private final Runnable onClosed;
    private final Dedicated application;

    /** Each channel, and the shards that want it as a bit mask. */
    private final Map<String, Long> wanted = new HashMap<>();

    private final Set<String> heard = new HashSet<>();
    private final Set<String> changed = new HashSet<>();
    private final List<ListenMessage.Want> waiting = new ArrayList<>();
    private final List<ListenMessage.Want> inQuery = new ArrayList<>();
    private @Nullable ServerConnection server;
    private @Nullable OwnQuery query;
    private long queriedNs;
    private long bytesInWindow;
    private long shardsInWindow;
    private int shardsBehind;
    private Passage passage = Passage.NONE;

    /** The process that expects its connection. */
    private @Nullable Successor successor;

    Hub(Servers servers, Pool pool, Runnable onClosed) {
        this(servers, pool, onClosed, Passage.NONE);
        application.tryLeavingRoom();
    }

    private Hub(Servers servers, Pool pool, Runnable onClosed, Passage passage) {
        this.passage = passage;
        this.pool = pool;
        this.onClosed = onClosed;
        context = servers.context;
        application = new Dedicated(servers, pool, null, Map.of("application_name", "pgring listener"), this);
    }

    static Hub expected(Servers servers, Pool pool, Runnable onClosed) {
        return new Hub(servers, pool, onClosed, Passage.EXPECTED);
    }

    void onWant(ListenMessage.Want want) {
        if (passage == Passage.DUE || hasLeft()) {
            context.post(want.shard(), new ListenMessage.Answer(want, false));
            return;
        }
        want.channels().forEach(channel -> wanted.merge(channel, 1L << want.shard(), (some, more) -> some | more));
        changed.addAll(want.channels());
        waiting.add(want);
        catchUp();
    }

    void onDrop(ListenMessage.Drop drop) {
        long others = ~(1L << drop.shard());
        wanted.computeIfPresent(drop.channel(), (_, shards) -> (shards & others) == 0 ? null : shards & others);
        changed.add(drop.channel());
        catchUp();
    }

    @Override
    public void onServer(ServerConnection opened) {
        server = opened;
        opened.borrow(this);
        run(USE_SERVER_ENCODING);
    }

    @Override
    public void onNoServer(PgError error) {
        Log.warn(pool.key() + ": no shared connection for LISTEN, so listeners keep their servers: " + error.message());
        close();
    }

    @Override
    public void afterResponses() {
        if (query == null || requireNonNull(server).session().isRunningOwnQuery()) {
            return;
        }
        PgError error = query.error();
        query = null;
        if (error != null) {
            server.kill(error);
            return;
        }
        answer(inQuery, true);
        catchUp();
    }

    @Override
    public void onNotification(Frame frame) {
        MessageReader body = frame.body(context.workspace.reader);
        body.int32();
        String channel = body.rawString();
        DirectBuffer whole = new UnsafeBuffer(Frames.of(ServerMessage.NOTIFICATION, frame.copyBody()));
        long shards = wanted.getOrDefault(channel, 0L);
        tell(shards, new ListenMessage.Notification(pool, channel, whole));
        bytesInWindow += frame.length();
        shardsInWindow |= shards;
        closeWindowIfFull();
    }

    @Override
    public void onTick() {
        String outdated = requireNonNull(server).outdated();
        if (outdated != null) {
            server.kill(PgError.fatal(SqlState.ADMIN_SHUTDOWN, outdated));
        } else if (application.mustGiveWay()) {
            server.kill(
                    PgError.fatal(
                            SqlState.TOO_MANY_CONNECTIONS,
                            "max_db_connections, max_user_connections or max_host_connections leaves no room for LISTEN's shared connection"));
        } else if (query == null && context.hasPassed(queriedNs, KEEPALIVE_NS)) {
            // Listeners must not wait unknowingly behind a connection that died in silence.
            run("");
        }
    }

    @Override
    public void onServerLost(PgError error) {
        if (!heard.isEmpty()) {
            tellListeners(new ListenMessage.Lost(pool));
        }
        close();
    }

    // Upgrades

    /** Returns whether it has a connection to hand over. If not, its listeners keep their servers. */
    boolean announceTo(Successor next) {
        if (server == null) {
            close();
        } else {
            successor = next;
        }
        return server != null;
    }

    void leaveWhenQuiet() {
        if (successor != null) {
            passage = Passage.DUE;
            catchUp();
        }
    }

    void onHandOverFailed() {
        successor = null;
        if (hasLeft()) {
            tellListeners(new ListenMessage.Lost(pool));
            close();
        } else {
            passage = Passage.NONE;
        }
    }

    boolean isExpected() {
        return passage == Passage.EXPECTED;
    }

    void inherit(ServerConnection inherited, Permit permit, Set<String> channels) {
        passage = Passage.NONE;
        server = inherited;
        application.inherit(permit);
        inherited.borrow(this);
        heard.addAll(channels);
        channels.forEach(channel -> wanted.merge(channel, 1L << context.index, (some, more) -> some | more));
        catchUp();
    }

    void stopExpecting() {
        if (isExpected()) {
            passage = Passage.NONE;
            if (wanted.isEmpty()) {
                close();
            } else {
                application.tryLeavingRoom();
            }
        }
    }

    private boolean hasLeft() {
        return passage == Passage.DETACHING || passage == Passage.LEFT;
    }

    private void leave() {
        passage = Passage.DETACHING;
        Shipment shipment = new Shipment(requireNonNull(successor), Kind.HUB);
        shipment.record.put("pool", pool.key().toFields()).putAll("channel", heard);
        requireNonNull(server).leaveWith(shipment);
        shipment.afterwards(() -> {
            if (successor != null) {
                passage = Passage.LEFT;
                tellListeners(new ListenMessage.Left(pool, successor));
                reportDrops();
            }
        });
        shipment.send();
    }

    private void reportDrops() {
        for (String channel : changed) {
            if (!wanted.containsKey(channel) && heard.remove(channel)) {
                requireNonNull(successor)
                        .tell(Kind.CHANNEL_LEFT
                                .record()
                                .put("pool", pool.key().toFields())
                                .put("channel", channel));
            }
        }
        changed.clear();
        if (wanted.isEmpty()) {
            close();
        }
    }

    private void tellListeners(ListenMessage message) {
        tell(wanted.values().stream().reduce(0L, (some, more) -> some | more), message);
    }

    private void closeWindowIfFull() {
        if (bytesInWindow >= WINDOW_BYTES && shardsBehind == 0) {
            shardsBehind = Long.bitCount(shardsInWindow);
            tell(shardsInWindow, new ListenMessage.Marker(() -> context.complete(this::onShardCaughtUp)));
            bytesInWindow = 0;
            shardsInWindow = 0;
        }
        requireNonNull(server).link().block(shardsBehind > 0);
    }

    private void onShardCaughtUp() {
        shardsBehind--;
        if (!hasLeft()) {
            closeWindowIfFull();
        }
    }

    private void catchUp() {
        if (passage == Passage.LEFT) {
            reportDrops();
        }
        if (passage == Passage.EXPECTED || hasLeft()) {
            return;
        }
        if (wanted.isEmpty()) {
            if (server != null) {
                server.retire("no listeners left");
            }
            close();
            return;
        }
        if (server == null || query != null) {
            return;
        }
        StringBuilder sql = new StringBuilder();
        for (String channel : changed) {
            boolean listen = wanted.containsKey(channel);
            if (listen ? heard.add(channel) : heard.remove(channel)) {
                sql.append(listen ? "LISTEN \"" : "UNLISTEN \"")
                        .append(channel.replace("\"", "\"\""))
                        .append("\";");
            }
        }
        changed.clear();
        if (!sql.isEmpty() || !waiting.isEmpty()) {
            inQuery.addAll(waiting);
            waiting.clear();
            run(sql.toString());
        } else if (passage == Passage.DUE) {
            leave();
        }
    }

    private void run(String rawSql) {
        queriedNs = context.nowNs();
        query = OwnQuery.simple(rawSql.getBytes(ISO_8859_1));
        requireNonNull(server).session().run(query, _ -> {});
    }

    private void close() {
        if (successor != null && !hasLeft()) {
            successor.tell(Kind.HUB_GONE.record().put("pool", pool.key().toFields()));
        }
        successor = null;
        application.giveUp();
        answer(inQuery, false);
        answer(waiting, false);
        onClosed.run();
    }

    private void answer(List<ListenMessage.Want> wants, boolean isHeard) {
        wants.forEach(want -> context.post(want.shard(), new ListenMessage.Answer(want, isHeard)));
        wants.clear();
    }

    private void tell(long shards, ListenMessage message) {
        for (long left = shards; left != 0; left &= left - 1) {
            context.post(Long.numberOfTrailingZeros(left), message);
        }
    }
}
