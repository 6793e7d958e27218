package pgring.replica;

import static java.util.Objects.requireNonNull;

import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;
import pgring.context.ShardContext;
import pgring.metrics.PoolCounters;
import pgring.metrics.ReplicaDecision;
import pgring.pool.Pool;
import pgring.pool.PoolSpec;
import pgring.pool.ShardPool;
import pgring.pool.Topology;
import pgring.relay.StandbyRules;
import pgring.server.OutageCheck;
import pgring.server.ServerConnection;
import pgring.server.Servers;
import pgring.sql.Reach;
import pgring.state.ClientState;
import pgring.transport.Link;
import pgring.wire.ByteSink;
import pgring.wire.Frame;
import pgring.wire.PgError;
import pgring.wire.SqlState;

/**
 * Decides whether one client's requests go to a replica, follows them until they are answered, and sends again those that
 * a server fails without effect. A client calls these hooks whether or not its database has replicas.
 */
public final class ReplicaReads {
    /** What the clients of one shard share. */
    public static final class Shared {
        private static final int MAX_SPARE_REQUESTS = 1024;

        private final Servers servers;
        private final ShardContext context;
        private final BatchPreview preview;
        private final ArrayDeque<ReplicaRequest> spareRequests = new ArrayDeque<>();

        public Shared(Servers servers) {
            this.servers = servers;
            context = servers.context;
            preview = new BatchPreview(context.workspace);
        }
    }

    private final Pool pool;
    private final ClientState client;
    private final Link link;

    /** Null unless the database has replicas. */
    private @Nullable ReplicaChooser chooser;

    /** Null unless the client has a server that it shares with others. */
    private @Nullable ReplicaRequest request;

    /** Null until the database is probed. */
    private @Nullable ProbeWait probeWait;

    /** Set from when a request is put back after FATAL 57P01 until it is known whether it may run. */
    private @Nullable OutageCheck outage;

    private boolean askedBefore;

    /** What was known of the catalog at the last choice, and whether that choice was already a second one. */
    private Reach chosenBy = Reach.NONE;

    private boolean choseAgain;

    /** Whether it was the chooser that last told the request to wait. */
    private boolean awaitingReplica;

    /** Whether the next frame starts a later request on a replica, which nothing has looked at yet. */
    private boolean betweenRequests;

    public ReplicaReads(Pool pool, ClientState client, Link link) {
        this.pool = pool;
        this.client = client;
        this.link = link;
    }

    /**
     * Decides about the request that starts with the frame.
     *
     * @param again whether this very request was told to wait
     */
    public ReplicaChooser.Choice choose(Shared shard, ShardPool home, Frame frame, boolean again) {
        if (outage != null) {
            OutageCheck.Finding finding = outage.finding();
            if (finding == OutageCheck.Finding.FAIL) {
                return ReplicaChooser.Choice.END;
            }
            if (finding == OutageCheck.Finding.PENDING) {
                awaitingReplica = false;
                if (!again) {
                    outage.await(shard.context, probeWait().beginOther());
                }
                return ReplicaChooser.Choice.WAIT;
            }
            outage = null;
            home.counters().onReplicaDecision(ReplicaDecision.RETRY_SERVER_STOPPING);
        }
        PoolSpec spec = pool.spec();
        Topology topology = spec.topology();
        if (topology != null) {
            Monitor.ensure(shard.servers, pool, topology);
            // No probe runs during a pause, so the request queues and comes back here once it is offered a server.
            if (!pool.isPaused() && probeWait().awaitsPrimary(shard.context, topology)) {
                awaitingReplica &= again;
                return ReplicaChooser.Choice.WAIT;
            }
        }
        ReplicaChooser known = !usesReplicas(spec) ? null : chooser != null ? chooser : startChoosing(shard);
        chooser = known;
        askedBefore = true;
        chosenBy = pool.knowledge().forRouting();
        ReplicaChooser.Choice choice = known == null
                ? ReplicaChooser.Choice.PRIMARY
                : known.choose(shard.context, home, client, frame, shard.preview, again && awaitingReplica);
        awaitingReplica = choice == ReplicaChooser.Choice.WAIT;
        return choice;
    }

    /** Whether a server of that pool must not be used yet, since its host may have been deposed unseen. */
    public boolean doubtsPrimary(Pool lender) {
        Topology topology = pool.spec().topology();
        return topology != null && lender.replica() == null && topology.isPrimaryInDoubt();
    }

    /** Whether the replica that the client has got knows other routines than it was chosen by. True once for a request. */
    public boolean mustChooseAgain(Reach found) {
        choseAgain = !choseAgain && replica() != null && !found.equals(chosenBy);
        if (choseAgain) {
            pool.knowledge().routeBy(found);
            requireNonNull(chooser).onChoosingAgain();
        }
        return choseAgain;
    }

    /** The client no longer waits for probes, if it did. */
    public void stopWaiting() {
        if (probeWait != null) {
            probeWait.end();
        }
    }

    /** The pool of the last choice, if that was a replica. */
    public @Nullable Pool replica() {
        return chooser == null ? null : chooser.replica();
    }

    /** The chosen pool has no server. Returns whether that was a replica's, so that the client should choose again. */
    public boolean onNoServer() {
        if (chooser != null) {
            chooser.suspectReplica();
        }
        return replica() != null;
    }

    /** Whether a client that waits for the replica of the last choice should choose again. */
    public boolean regretsChoice() {
        return chooser != null && chooser.regrets(pool.spec());
    }

    /** The client has a server. Returns where that server's answers should go. */
    public ByteSink onLoanBegun(Shared shard, ServerConnection server) {
        server.conversation().standby().begin(replica() != null);
        betweenRequests = false;
        if (chooser == null && !client.rules().sharesServers()) {
            return link;
        }
        ReplicaRequest spare = shard.spareRequests.pollLast();
        request = spare == null ? new ReplicaRequest() : spare;
        request.begin(chooser, link, server.isChosenForWrites());
        if (client.pins() != 0) {
            // It came with its server from another process, and no other server has its state.
            request.copy.forget();
        }
        return request.answersTo(link);
    }

    /** Whether the client's next frame must wait for its replica to be quiet, or to catch up. */
    public boolean holdsBack(Shared shard, Frame frame, StandbyRules standby) {
        if (request == null || !betweenRequests) {
            return request != null && request.holdsBack();
        }
        shard.preview.read(client, frame, pool.knowledge().forRouting());
        long lastWriteNs = chooser == null ? 0 : chooser.lastWriteNs(shard.context, pool, pool.spec());
        if (request.stay.holdsBack(
                shard.context, pool, shard.preview, standby.hasSelected(), lastWriteNs, probeWait())) {
            return true;
        }
        betweenRequests = false;
        PgError refusal = request.stay.takeRefusal();
        if (refusal != null) {
            standby.refuseNext(refusal);
        }
        return false;
    }

    /** Fails the request that waits for the client's replica to catch up, if there is one. */
    public void cancelCatchUp(PgError error) {
        if (request != null && request.stay.isWaiting()) {
            request.stay.refuse(error);
            link.resume();
        }
    }

    /** A client that keeps its server makes no choice, but needs the probes all the same. */
    public void onLoanTick(Shared shard) {
        Topology topology = pool.spec().topology();
        if (topology != null) {
            Monitor.ensure(shard.servers, pool, topology);
        }
        if (request != null && request.stay.isWaiting()) {
            link.resume();
        }
    }

    /** The replica's answer shows that the request belongs on the primary. */
    public void insistOnPrimary() {
        requireNonNull(chooser).insistOnPrimary();
    }

    /** The effects of as much of the request that starts with the frame as is at hand. */
    public long effectsOfNext(Shared shard, Frame frame) {
        shard.preview.read(client, frame, pool.knowledge().reach());
        return shard.preview.effects();
    }

    /** The client's BEGIN was deferred. It was a plain one, or a reload has added the replicas since. */
    public void onBegunAlready(Shared shard) {
        askedBefore = true;
        onReconfigured(shard);
        if (chooser != null) {
            chooser.insistOnPrimary();
        }
    }

    /** A frame has gone to the server. With {@code keptByPin} it opens a transaction for which nothing was chosen. */
    public void onTaken(Frame frame, boolean keptByPin, PoolCounters counters) {
        if (keptByPin && chooser != null && !isOnReplica()) {
            counters.onReplicaDecision(ReplicaDecision.PRIMARY_PINNED);
        }
        if (request != null) {
            request.onTaken(frame);
        }
    }

    public void onServerQuiet() {
        if (request != null) {
            betweenRequests |= request.holdsBack();
            request.onServerQuiet();
        }
    }

    /** The server has acknowledged what may have been a write. */
    public void onMayHaveWritten(Shared shard) {
        if (chooser != null && !isOnReplica()) {
            // The turn's time may be from before the commit.
            chooser.onWrite(pool, shard.context.commons.clock.nowNs());
        }
    }

    /** A listener that hears of a commit expects to see it. */
    public void onNotification(Shared shard) {
        if (chooser != null) {
            chooser.mustSee(pool, shard.context.commons.clock.nowNs());
        }
    }

    /** Whether the request only reads, and the client has seen nothing of its answer. */
    public boolean canRepeat() {
        return request != null && request.copy.isRepeatableRead();
    }

    /** The server is lost. Puts the request back in front of the client's input. */
    public void repeat(PoolCounters counters) {
        requireNonNull(request).copy.putBack();
        requireNonNull(chooser).retryElsewhere();
        counters.onReplicaDecision(ReplicaDecision.RETRY_SERVER_LOST);
    }

    /** The server has sent an error. Returns whether it is FATAL and the request, which had no effect, may yet go elsewhere. */
    public boolean onError(Shared shard, PgError error) {
        if (request == null || isOnReplica()) {
            return false;
        }
        RequestCopy copy = request.copy;
        if (!error.isFatal() && error.sqlState().equals(SqlState.READ_ONLY_TRANSACTION)) {
            request.sawReadOnlyError = true;
            if (copy.holdsAnswers()
                    && copy.isUnanswered()
                    && copy.isOneBatch()
                    && sqlOf(shard, copy).isAtomic()) {
                copy.holdNextError();
            }
        } else if (error.isFatal()
                && error.sqlState().equals(SqlState.ADMIN_SHUTDOWN)
                && copy.isUnanswered()
                && !copy.isRepeatableRead()
                && (copy.hasRunNothing() || sqlOf(shard, copy).isAtomic())) {
            copy.markRefused();
        }
        return error.isFatal() && copy.isRefused();
    }

    /** A ReadyForQuery has come, and with it the news of whether the server has turned read-only. */
    public void onReady(ServerConnection server) {
        if (request != null && request.sawReadOnlyError) {
            request.sawReadOnlyError = false;
            if (server.noticeDemotion(client) && request.copy.holdsError()) {
                request.copy.markRefused();
            }
        }
    }

    /** Whether the server has refused the request without effect, unseen by the client. */
    public boolean isRefused() {
        return request != null && request.copy.isRefused();
    }

    /** Whether the client has sent that server nothing. */
    public boolean hasSentNothing() {
        return request != null && request.copy.length() == 0;
    }

    /** That server is gone. Puts the request back in front of the client's input. */
    public void sendAgain(Shared shard, ServerConnection lost, PgError error, PoolCounters counters) {
        RequestCopy copy = requireNonNull(request).copy;
        if (error.equals(ServerConnection.DEMOTED)) {
            counters.onReplicaDecision(ReplicaDecision.RETRY_SERVER_DEMOTED);
        } else {
            boolean mayHaveWrittenElsewhere =
                    !copy.hasRunNothing() && sqlOf(shard, copy).hasDataStatement();
            outage = OutageCheck.start(shard.servers, lost, error, mayHaveWrittenElsewhere);
        }
        copy.putBack();
    }

    /** The error of the waiting request's last server, unless the request is known to be fit for another. */
    public @Nullable PgError withheldError() {
        return outage == null || outage.finding() == OutageCheck.Finding.SEND_AGAIN ? null : outage.error();
    }

    /** The client keeps its server for a moment, but any other could take its next request. */
    public void onServerKept(ServerConnection server) {
        if (request != null && !isOnReplica()) {
            request.copy.begin(link, 0, server.isChosenForWrites());
        }
    }

    /** A request that its client has cancelled must not start anew. */
    public void onCancel() {
        if (request != null) {
            request.copy.forget();
        }
    }

    /** The server has skipped the request. Returns whether that is now back in front of the client's input. */
    public boolean putBackSkipped() {
        boolean whole = request != null && request.copy.isUnanswered();
        if (whole) {
            requireNonNull(request).copy.putBack();
        }
        return whole;
    }

    public void onLoanEnded(Shared shard) {
        if (request != null) {
            request.end();
        }
        if (request != null && shard.spareRequests.size() < Shared.MAX_SPARE_REQUESTS) {
            shard.spareRequests.addLast(request);
        }
        request = null;
    }

    public void onRequestEnded() {
        outage = null;
        if (chooser != null) {
            chooser.onRequestEnded();
        }
    }

    /** The client has come from another process, where it may have written. */
    public void onResumed() {
        askedBefore = true;
    }

    /** A reload may have added replicas in the midst of a transaction, whose commit must be noted. */
    public void onReconfigured(Shared shard) {
        if (askedBefore && chooser == null && usesReplicas(pool.spec())) {
            chooser = startChoosing(shard);
        }
    }

    private RequestSql sqlOf(Shared shard, RequestCopy copy) {
        return new RequestSql(copy, client, pool.knowledge().reach(), shard.context.workspace);
    }

    private ProbeWait probeWait() {
        if (probeWait == null) {
            probeWait = new ProbeWait(link::resume);
        }
        return probeWait;
    }

    private boolean isOnReplica() {
        return request != null && request.isOnReplica();
    }

    private boolean usesReplicas(PoolSpec spec) {
        return spec.hasReplicas() && client.rules().sharesServers();
    }

    private ReplicaChooser startChoosing(Shared shard) {
        ReplicaChooser started = new ReplicaChooser((int) client.id(), probeWait());
        if (askedBefore) {
            // A reload has added the replicas, and nobody noted what the client wrote before.
            started.onWrite(pool, shard.context.commons.clock.nowNs());
        }
        return started;
    }
}
