package pgring.upgrade;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;
import pgring.handover.Fields;
import pgring.handover.Kind;
import pgring.handover.Parcel;
import pgring.log.Log;
import pgring.pipeline.OwnQuery;
import pgring.pool.ConductorMessage;
import pgring.pool.Permit;
import pgring.pool.Pool;
import pgring.pool.PoolKey;
import pgring.server.PooledQuery;
import pgring.shard.SharedState;
import pgring.wire.Parameters;
import pgring.wire.PgError;

/** An upgrade as the new process lives it, on the upgrade's thread. Its conductor must have been frozen from the start. */
public final class Takeover implements Line.Receiver {
    /** The new process around its pooler. */
    public interface Host {
        /** Serves a client of its own in the pool, as in {@link Rehearsal}, and goes on on the upgrade's thread. */
        void rehearse(PoolKey pool, Runnable then);

        /** Begins to accept, and returns null, or else why it cannot. */
        @Nullable
        String startAccepting();

        /** The old process will not serve again: it has handed everything over, or has died. */
        void onFinished(boolean complete);

        /** This process must end, and the old one serves on. */
        void onFailed(String reason);
    }

    /** How long the first logins may take before it goes on without knowing. */
    private static final int TRIAL_TICKS = (int) (2_000_000_000L / HandOver.TICK_NS);

    /** The same once one has passed, for the rehearsals, which read whole catalogs. The old process waits 10 s. */
    private static final int REHEARSAL_TICKS = (int) (6_000_000_000L / HandOver.TICK_NS);

    private static final int MOST_REHEARSALS = 4;

    private static final int PATIENCE_TICKS = (int) (30_000_000_000L / HandOver.TICK_NS);

    private enum Stage {
        PREPARED,
        TRYING,
        READY,
        SERVING,
        FINISHING,
        OVER
    }

    private final SharedState shared;
    private final Line line;
    private final Host host;
    private final Shards shards;
    private final Reception reception;
    private final DormantClients dormant;
    private final CancelRelay cancels;
    private final ProcessRecord process;
    private final ForeignPermits foreign = new ForeignPermits();

    /** What overtook the list of the old process's clients, and means nothing without it. */
    private final List<Parcel> early = new ArrayList<>();

    /** The pools whose first login has yet to end, each with the number of servers that the old process has for it. */
    private final Map<Pool, Integer> trials = new LinkedHashMap<>();

    private @Nullable String trialFailure;
    private boolean trialPassed;
    private int rehearsals;
    private int ticks;
    private volatile Stage stage = Stage.PREPARED;

    public Takeover(SharedState shared, Line line, InputWatch watch, Executor thread, Host host) {
        this.shared = shared;
        this.line = line;
        this.host = host;
        shards = new Shards(shared.catalog().post(), thread);
        reception = new Reception(shared, shards);
        dormant = new DormantClients(line, watch, shards, reception);
        cancels = new CancelRelay(line, shards);
        process = new ProcessRecord(shared);
    }

    public void begin() {
        shared.catalog().setTakingOver(true);
        line.send(Kind.PREPARED.record());
    }

    @Override
    public void onParcel(Parcel parcel) {
        Fields record = parcel.record();
        if (stage == Stage.OVER) {
            parcel.discard();
            return;
        }
        switch (Kind.of(record)) {
            case SHARED -> onShared(record);
            case SERVER_GONE -> foreign.giveBackOne(poolIn(record), record.flag("dedicated"));
            case SERVER_WANTED -> onWanted(record);
            case COMMITTED -> onCommitted(record);
            case PING -> line.send(Kind.PONG.record());
            default -> {
                if (stage == Stage.SERVING) {
                    onTraffic(parcel);
                } else {
                    early.add(parcel);
                }
            }
        }
    }

    private void onTraffic(Parcel parcel) {
        Fields record = parcel.record();
        switch (Kind.of(record)) {
            case CLIENT, LOGIN, HUB -> take(parcel);
            case CLIENT_GONE -> shared.registry().onGoneElsewhere(record.integer("pid"));
            case HUB_GONE -> shards.tellAll(shard -> shard.channels().onHubGone(poolIn(record)));
            case CHANNEL_LEFT ->
                shards.tellAll(shard -> shard.channels().onChannelLeft(poolIn(record), record.text("channel")));
            case CANCEL -> cancels.onCancel(record);
            case CANCELLED -> cancels.onCancelled(record);
            case EMPTY -> finish(true);
            default -> parcel.discard();
        }
    }

    public void onTick() {
        ticks++;
        if (stage == Stage.TRYING) {
            for (Pool pool : List.copyOf(trials.keySet())) {
                if (pool.standing().failure() != null) {
                    onTried(pool, pool.standing().failure());
                }
            }
        }
        if (stage == Stage.TRYING && ticks > (rehearsals > 0 ? REHEARSAL_TICKS : TRIAL_TICKS)) {
            becomeReady();
        } else if (stage.compareTo(Stage.SERVING) < 0 && ticks > PATIENCE_TICKS) {
            giveUp("the old process does not answer");
        }
    }

    /** Leaves the old process to serve on, if it has not finished. */
    public void giveUp(String reason) {
        if (stage != Stage.OVER) {
            stage = Stage.OVER;
            line.send(Kind.REFUSED.record().put("reason", reason));
            line.end();
            early.forEach(Parcel::discard);
            dormant.abandonAll();
            cancels.end();
            host.onFailed(reason);
        }
    }

    /** The old process kills this one before it gives up on it, so it has died. */
    @Override
    public void onLineEnded(boolean whole) {
        if (stage.compareTo(Stage.SERVING) < 0) {
            shards.tellConductor(new ConductorMessage.Thaw());
            startServing();
        }
        if (stage == Stage.SERVING) {
            finish(false);
        }
    }

    // Before anything moves

    private void onShared(Fields record) {
        process.apply(record.nested("process"));
        for (Fields holding : record.allNested("holding")) {
            Pool pool = reception.retain(holding.nested("pool"));
            if (pool != null) {
                // Or no login could end while the old process has all of the pool's servers.
                Parameters welcome = holding.parameters("welcome");
                if (welcome.size() > 0) {
                    pool.welcomes().onPlainSession(welcome);
                }
                int pooled = holding.integer("pooled");
                for (int i = 0; i < pooled + holding.integer("dedicated"); i++) {
                    foreign.add(reception.assumeForeign(pool, i >= pooled));
                }
                pool.release();
            }
        }
        shards.tellConductor(new ConductorMessage.Thaw());
        stage = Stage.TRYING;
        ticks = 0;
        record.allNested("try").forEach(this::beginTrial);
        if (trials.isEmpty()) {
            becomeReady();
        }
    }

    /** A login shows that the new configuration reaches PostgreSQL, and leaves a server for the first client. */
    private void beginTrial(Fields name) {
        Pool pool = reception.retain(name);
        if (pool != null) {
            trials.put(pool, name.integer("servers"));
            shards.tell(pool.home(), shard -> {
                PooledQuery.run(
                        shard.context(),
                        pool.spec().database(),
                        pool.key().user(),
                        OwnQuery::new,
                        (_, failure) -> shards.thread().execute(() -> onTried(pool, failure)));
                pool.release();
            });
        }
    }

    private void onTried(Pool pool, @Nullable PgError failure) {
        Integer servers = stage == Stage.TRYING ? trials.remove(pool) : null;
        if (servers == null) {
            return;
        }
        if (failure == null) {
            trialPassed = true;
            rehearse(pool.key(), Math.clamp(servers, 1, MOST_REHEARSALS));
        } else {
            trialFailure = pool.key() + ": " + failure.message();
        }
        if (trials.isEmpty() && !trialPassed) {
            giveUp("the new process cannot log in where the old one has servers: " + trialFailure);
        } else {
            becomeReadyIfTried();
        }
    }

    /** Several clients at once make the pool open the servers that the real ones will need, as far as the caps allow. */
    private void rehearse(PoolKey pool, int clients) {
        rehearsals += clients;
        for (int i = 0; i < clients; i++) {
            host.rehearse(pool, () -> {
                rehearsals--;
                becomeReadyIfTried();
            });
        }
    }

    private void becomeReadyIfTried() {
        if (stage == Stage.TRYING && trials.isEmpty() && rehearsals == 0) {
            becomeReady();
        }
    }

    private void becomeReady() {
        stage = Stage.READY;
        Log.info("upgrade: ready");
        line.send(Kind.READY.record());
    }

    private void onWanted(Fields record) {
        Pool pool = stage == Stage.SERVING ? reception.retain(record.nested("pool")) : null;
        Fields answer = Kind.SERVER_GRANTED.record().put("pool", record.nested("pool"));
        if (pool != null) {
            shards.tellConductor(new ConductorMessage.WantDedicated(pool, null, 0, new Proxy(pool, answer), true));
            return;
        }
        line.send(answer);
        if (stage == Stage.TRYING) {
            // A client waits there, and the quickest way to a server is to come here.
            becomeReady();
        }
    }

    /** Applies for a permit on the old process's behalf. */
    private final class Proxy implements Permit.Applicant {
        private final Pool pool;
        private final Fields answer;

        Proxy(Pool pool, Fields answer) {
            this.pool = pool;
            this.answer = answer;
        }

        @Override
        public void onPermit(@Nullable Permit permit) {
            shards.thread().execute(() -> {
                pool.release();
                if (permit != null && hasGivenUp()) {
                    permit.giveBack();
                } else if (permit != null) {
                    foreign.add(permit);
                }
                if (!hasGivenUp()) {
                    line.send(answer.put("granted", permit != null));
                }
            });
        }

        @Override
        public boolean hasGivenUp() {
            return stage != Stage.SERVING;
        }

        @Override
        public boolean leavesRoom() {
            return false;
        }
    }

    // Serving

    private void onCommitted(Fields record) {
        process.apply(record.nested("process"));
        shared.registry().countElsewhere(record.nested("clients"));
        for (Fields name : record.allNested("hub")) {
            Pool pool = reception.retain(name);
            if (pool != null) {
                shards.tell(pool.home(), shard -> shard.channels().expectHub(pool));
            }
        }
        shared.commons().otherProcess = cancels;
        shards.review();
        startServing();
    }

    private void startServing() {
        String obstacle = host.startAccepting();
        if (obstacle != null) {
            giveUp(obstacle);
            return;
        }
        stage = Stage.SERVING;
        line.send(Kind.SERVING.record());
        early.forEach(this::onTraffic);
        early.clear();
    }

    private void take(Parcel parcel) {
        if (dormant.tryAdmit(parcel)) {
            return;
        }
        dormant.answerAll();
        if (!line.send(Kind.TAKEN.record())) {
            // The old process may take it back.
            parcel.discard();
        } else if (Kind.of(parcel.record()) != Kind.HUB) {
            reception.admit(parcel, null);
        } else {
            Pool pool = reception.retain(parcel.record().nested("pool"));
            if (pool == null) {
                parcel.discard();
            } else {
                Permit permit = reception.assume(pool, parcel.record().nested("server"), true);
                shards.tell(pool.home(), shard -> {
                    shard.channels().resumeHub(parcel, permit);
                    pool.release();
                });
            }
        }
    }

    /** Waits for the shards, so that a client that is still in a mailbox keeps its place. */
    private void finish(boolean complete) {
        stage = Stage.FINISHING;
        shards.tellAll(shard -> shard.channels().forgetPredecessor(), () -> {
            if (stage == Stage.FINISHING) {
                line.send(Kind.FINISHED.record());
            }
            // It has given up if the old process is alive and could not be told.
            if (stage == Stage.FINISHING) {
                stage = Stage.OVER;
                shared.commons().otherProcess = null;
                shared.registry().forgetElsewhere();
                shared.catalog().setTakingOver(false);
                foreign.giveBackAll();
                cancels.end();
                dormant.wakeAll();
                host.onFinished(complete);
            }
        });
    }

    private static PoolKey poolIn(Fields record) {
        return PoolKey.of(record.nested("pool"));
    }
}
