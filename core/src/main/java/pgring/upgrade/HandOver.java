package pgring.upgrade;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import pgring.control.Holding;
import pgring.handover.Fields;
import pgring.handover.Kind;
import pgring.handover.Parcel;
import pgring.handover.SocketPairs;
import pgring.handover.Successor;
import pgring.log.Log;
import pgring.pool.ConductorMessage;
import pgring.pool.PermitWatcher;
import pgring.pool.Pool;
import pgring.pool.PoolKey;
import pgring.pool.PoolMessage;
import pgring.shard.SharedState;
import pgring.wire.Parameters;
import pgring.wire.PgError;
import pgring.wire.SqlState;

/**
 * An upgrade as the old process lives it, from when it has offered its listeners. It runs on the upgrade's thread, but for
 * the methods of {@link Successor} and {@link PermitWatcher}.
 *
 * <p>Until the new process has said FINISHED, the end of the line means that this one serves on. A connection belongs to the
 * new process from when that has sent TAKEN or WOKEN for it, so the two never both serve it, and all others come back.
 */
public final class HandOver implements Line.Receiver, Successor, PermitWatcher {
    /** The old process around its pooler. */
    public interface Host {
        /** The shards must get this order before any that follows. */
        void stopAccepting();

        void onSuccessorServing();

        /** The new process is in the way, and must not act again. */
        void killSuccessor();

        /** Nothing is left here but relays. */
        void onFinished();

        /** The process accepts again. */
        void onFailed(String reason);
    }

    /** How often {@link #onTick} is called. */
    public static final long TICK_NS = 20_000_000;

    /** Ticks are counted rather than time, so that a stall of this process is not blamed on the other. */
    private static final int TICKS_PER_SECOND = 50;

    private static final int PATIENCE_SECONDS = 10;
    private static final int START_SECONDS = 60;

    /** Idle clients leave only while fewer than this are on their way, so that a busy one never queues behind thousands. */
    private static final int WINDOW = 256;

    /** The window starts so small, and opens by one for each four answers, as the new process's code gets compiled. */
    private static final int FIRST_WINDOW = 4;

    private static final int POOLS_TRIED = 8;

    private static final PgError HANDED_OVER = PgError.fatal(SqlState.ADMIN_SHUTDOWN, "the new process has taken over");

    private enum Stage {
        OFFERED,
        SHARED,
        COMMITTED,
        PASSING,
        EMPTY,
        OVER
    }

    private final SharedState shared;
    private final Line line;
    private final Host host;
    private final Shards shards;
    private final CancelRelay cancels;
    private final List<Sweep> sweeps;
    private final Reception reception;
    private final Returnable returnable = new Returnable();
    private final Set<Pool> wanting = new HashSet<>();

    /** The pool of each server that the new process has not been told of. */
    private final List<Pool> uncounted = new ArrayList<>();

    /** Connections that have begun to leave, and that the new process has yet to take. */
    private final AtomicInteger underWay = new AtomicInteger();

    private volatile boolean takesClients;
    private Stage stage = Stage.OFFERED;
    private @Nullable String failure;
    private int permits;
    private int silentTicks;
    private long passingTicks;
    private int answers;
    private boolean sweeping;
    private boolean closingServers;

    public HandOver(SharedState shared, Line line, Executor thread, Host host) {
        this.shared = shared;
        this.line = line;
        this.host = host;
        shards = new Shards(shared.catalog().post(), thread);
        reception = new Reception(shared, shards);
        cancels = new CancelRelay(line, shards);
        sweeps = Stream.generate(Sweep::new).limit(shards.count()).toList();
    }

    @Override
    public void onParcel(Parcel parcel) {
        Fields record = parcel.record();
        silentTicks = 0;
        switch (Kind.of(record)) {
            case PREPARED -> enter(Stage.OFFERED, Stage.SHARED, this::freeze);
            case READY -> enter(Stage.SHARED, Stage.COMMITTED, this::commit);
            case SERVING -> enter(Stage.COMMITTED, Stage.PASSING, this::beginPassing);
            case FINISHED -> {
                // Even if it has been killed since, it may have woken them.
                returnable.giveAll();
                enter(Stage.EMPTY, Stage.OVER, this::finish);
            }
            case TAKEN -> {
                returnable.onTaken();
                onAnswered();
            }
            case DORMANT -> {
                for (int left = record.integer("clients"); left > 0; left--) {
                    returnable.onDormant();
                    onAnswered();
                }
            }
            case WOKEN -> returnable.onWoken(record.integer("pid"));
            case SERVER_GRANTED -> onGranted(PoolKey.of(record.nested("pool")), record.flag("granted"));
            case CANCEL -> cancels.onCancel(record);
            case CANCELLED -> cancels.onCancelled(record);
            case REFUSED -> failure = record.text("reason");
            default -> parcel.discard();
        }
    }

    public void onTick() {
        int patience = stage == Stage.OFFERED ? START_SECONDS : PATIENCE_SECONDS;
        if (stage == Stage.OVER) {
            return;
        }
        if (++silentTicks > patience * TICKS_PER_SECOND) {
            abort("the new process has not answered for " + patience + " s");
        } else if (stage == Stage.PASSING) {
            if (silentTicks == TICKS_PER_SECOND) {
                line.send(Kind.PING.record());
            }
            passingTicks++;
            sweep(true);
            finishIfEmpty();
        }
    }

    /** Ends the new process. This one serves on. */
    public void abort(String reason) {
        if (stage != Stage.OVER && failure == null) {
            failure = reason;
            host.killSuccessor();
        }
        line.end();
    }

    /** Whether the new process has been told to accept. */
    public boolean isCommitted() {
        return stage.compareTo(Stage.COMMITTED) >= 0;
    }

    @Override
    public void onLineEnded(boolean whole) {
        if (stage == Stage.OVER) {
            return;
        }
        stage = Stage.OVER;
        takesClients = false;
        shared.commons().successor = null;
        shared.commons().otherProcess = null;
        shared.catalog().setHandingOver(false);
        shards.tellAll(shard -> shard.channels().onHandOverFailed());
        if (!whole) {
            returnable.giveAll();
        }
        returnable.takeAllBack(this::takeBack);
        cancels.end();
        shards.tellConductor(new ConductorMessage.Thaw());
        shards.review();
        host.onFailed((failure == null ? "the new process has gone" : failure)
                + (returnable.givenClients() == 0 ? "" : "; it had taken " + returnable.givenClients() + " clients"));
    }

    private void enter(Stage expected, Stage next, Runnable action) {
        if (failure != null) {
            // It has been killed, or has given up, since it sent this.
            return;
        }
        if (stage == expected) {
            stage = next;
            action.run();
        } else {
            abort("the new process has sent a record out of turn");
        }
    }

    // Sharing the caps

    private void freeze() {
        shards.tellConductor(new ConductorMessage.Freeze(this));
    }

    @Override
    public void onFrozen(List<Holding> holdings) {
        shards.thread().execute(() -> {
            Fields record = Kind.SHARED.record().put("process", ProcessRecord.of(shared));
            for (Holding holding : holdings) {
                permits += holding.pooled() + holding.dedicated();
                record.put(
                        "holding",
                        new Fields()
                                .put("pool", holding.pool().key().toFields())
                                .put("pooled", holding.pooled())
                                .put("dedicated", holding.dedicated())
                                .put(
                                        "welcome",
                                        requireNonNullElse(
                                                holding.pool().welcomes().guess(Parameters.NONE), Parameters.NONE)));
            }
            // Each load is read once, since it may change while they are sorted.
            record Candidate(Pool pool, int load) {}
            holdings.stream()
                    .map(holding -> new Candidate(holding.pool(), holding.pool().load()))
                    .sorted(Comparator.comparingInt(Candidate::load).reversed())
                    .map(Candidate::pool)
                    .filter(HandOver::canSpareServer)
                    .limit(POOLS_TRIED)
                    .forEach(pool -> {
                        makeRoom(pool);
                        record.put("try", pool.key().toFields().put("servers", pool.liveServers()));
                    });
            line.send(record);
        });
    }

    private static boolean canSpareServer(Pool pool) {
        return pool.replica() == null
                && !pool.isPaused()
                && pool.standing().failure() == null
                && pool.liveServers() > (pool.standing().atLimit() ? 1 : 0);
    }

    /** So that the new process can log in once while this one still serves. */
    private void makeRoom(Pool pool) {
        if (pool.standing().atLimit()) {
            IntStream.range(0, shards.count())
                    .filter(index -> pool.peekShare(index).servers() > 0)
                    .findFirst()
                    .ifPresent(index -> shards.post().shard(index).post(new PoolMessage.Evict(pool, 0, true)));
        }
    }

    @Override
    public void onReturned(Pool pool, boolean dedicated) {
        shards.thread().execute(() -> {
            permits--;
            if (!uncounted.remove(pool)) {
                line.send(Kind.SERVER_GONE
                        .record()
                        .put("pool", pool.key().toFields())
                        .put("dedicated", dedicated));
            }
        });
    }

    @Override
    public void onAssumed(Pool pool) {
        shards.thread().execute(() -> {
            permits++;
            uncounted.add(pool);
        });
    }

    /** Clients leave rather than wait, so a server is asked for only for auth_query, or for whatever still waits later. */
    @Override
    public void onWanted(Pool pool, boolean hasNoServer) {
        shards.thread().execute(() -> {
            boolean needed = stage == Stage.SHARED
                    ? hasNoServer
                    : stage == Stage.PASSING && (shared.logins().unfinished() > 0 || passingTicks > TICKS_PER_SECOND);
            if (needed && wanting.add(pool)) {
                line.send(Kind.SERVER_WANTED.record().put("pool", pool.key().toFields()));
            }
        });
    }

    private void onGranted(PoolKey key, boolean granted) {
        for (Pool pool : List.copyOf(wanting)) {
            if (pool.key().equals(key) && wanting.remove(pool) && granted) {
                permits++;
                shards.tellConductor(new ConductorMessage.Credit(pool));
                return;
            }
        }
    }

    // Passing clients

    private void commit() {
        host.stopAccepting();
        shared.commons().successor = this;
        shared.commons().otherProcess = cancels;
        // Once each shard has seen that, this process admits nobody, and its clients can only become fewer.
        shards.askAll(shard -> shard.channels().announceHubs(this), hubs -> {
            Fields record = Kind.COMMITTED
                    .record()
                    .put("process", ProcessRecord.of(shared))
                    .put("clients", shared.registry().roster());
            hubs.stream().flatMap(List::stream).forEach(key -> record.put("hub", key.toFields()));
            line.send(record);
        });
    }

    private void beginPassing() {
        takesClients = true;
        shared.catalog().setHandingOver(true);
        shards.tellAll(shard -> shard.channels().handOverHubs());
        shards.review();
        sweep(true);
        host.onSuccessorServing();
    }

    private void sweep(boolean mayRestart) {
        if (!sweeping) {
            sweeping = true;
            int window = window();
            int answersBefore = answers;
            shards.tellAll(
                    shard -> sweeps.get(shard.index())
                            .advance(shard.sessions(), mayRestart, () -> underWay.get() < window),
                    () -> {
                        sweeping = false;
                        // Answers that came meanwhile have made room.
                        if (answers != answersBefore && stage == Stage.PASSING && underWay.get() <= window / 2) {
                            sweep(false);
                        }
                    });
        }
    }

    @Override
    public boolean takesClients() {
        return takesClients;
    }

    @Override
    public SocketPairs pairs() {
        return line;
    }

    @Override
    public void onShipmentBegun() {
        underWay.incrementAndGet();
    }

    @Override
    public void ship(Parcel parcel) {
        shards.thread().execute(() -> {
            if (stage == Stage.OVER) {
                takeBack(parcel);
            } else {
                returnable.onSent(parcel);
                line.send(parcel);
            }
        });
    }

    @Override
    public void onShipmentLost(Fields record) {
        if (Kind.of(record) == Kind.HUB) {
            tell(Kind.HUB_GONE.record().put("pool", record.nested("pool")));
        } else if (Kind.of(record) == Kind.CLIENT) {
            tell(Kind.CLIENT_GONE.record().put("pid", record.nested("key").number("pid")));
        }
        underWay.decrementAndGet();
    }

    @Override
    public void tell(Fields record) {
        shards.thread().execute(() -> line.send(record));
    }

    private void onAnswered() {
        answers++;
        if (underWay.decrementAndGet() <= window() / 2 && stage == Stage.PASSING) {
            sweep(false);
        }
    }

    private int window() {
        return Math.min(WINDOW, FIRST_WINDOW + answers / 4);
    }

    private void takeBack(Parcel parcel) {
        if (Kind.of(parcel.record()) == Kind.HUB) {
            // Its listeners have been told that it is lost.
            parcel.discard();
        } else {
            reception.admit(parcel, null);
        }
    }

    // The end

    /** Read in the order in which a connection passes through them. */
    private boolean isEmpty() {
        return shared.logins().unfinished() == 0 && shared.registry().isEmpty() && underWay.get() == 0;
    }

    private void finishIfEmpty() {
        if (closingServers || !isEmpty()) {
            return;
        }
        closingServers = true;
        // A shard may have been between two of those counts.
        shards.tellAll(_ -> {}, () -> {
            closingServers = false;
            if (stage != Stage.PASSING || !isEmpty()) {
                return;
            }
            if (permits > 0) {
                shards.tellAll(shard -> shard.killDedicatedServers(HANDED_OVER));
            } else {
                stage = Stage.EMPTY;
                line.send(Kind.EMPTY.record());
            }
        });
    }

    private void finish() {
        Log.info("upgrade: handed over " + returnable.givenClients() + " clients");
        shared.commons().otherProcess = null;
        cancels.end();
        host.onFinished();
        line.end();
    }
}
