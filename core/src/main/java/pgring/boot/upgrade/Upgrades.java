package pgring.boot.upgrade;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import pgring.boot.host.StartupException;
import pgring.boot.os.Causes;
import pgring.boot.os.Limits;
import pgring.boot.os.ServiceManager;
import pgring.boot.os.Signal;
import pgring.boot.os.Signals;
import pgring.boot.os.UnixStream;
import pgring.handover.Fields;
import pgring.handover.Kind;
import pgring.handover.SocketPairs;
import pgring.io.EngineProvider;
import pgring.io.Listener;
import pgring.io.Socket;
import pgring.log.Log;
import pgring.pool.PoolKey;
import pgring.shard.SharedState;
import pgring.upgrade.HandOver;
import pgring.upgrade.Rehearsal;
import pgring.upgrade.Takeover;

/** One process's upgrades: the one that started it, and those that try to replace it. Its state is the upgrade thread's. */
public final class Upgrades {
    /** What the rest of the process does about an upgrade's end. */
    public interface Outcomes {
        /** Only relays are left here. */
        void onHandedOver();

        /** This process had begun to serve, and now the old one has taken its place back. */
        void onTakeoverFailed();
    }

    /** The JVM's own files, and sockets that are on their way. */
    private static final int SPARE_DESCRIPTORS = 256;

    private final UpgradeThread thread = new UpgradeThread();
    private final SharedState shared;
    private final EngineProvider engine;
    private final Entrances entrances;
    private final Outcomes outcomes;
    private final @Nullable UpgradeSocket socket;

    private @Nullable Takeover takeover;
    private @Nullable HandOver handOver;
    private boolean closed;
    private volatile long servingSuccessor;
    private volatile boolean gaveWay;

    /**
     * Prepares for upgrades.
     *
     * @param file null if the process runs on a URL, and so cannot be replaced
     * @param successorCommand what starts a process that takes over from this one
     */
    public Upgrades(
            @Nullable Path file,
            List<String> successorCommand,
            SharedState shared,
            EngineProvider engine,
            Entrances entrances,
            Outcomes outcomes) {
        this.shared = shared;
        this.engine = engine;
        this.entrances = entrances;
        this.outcomes = outcomes;
        socket = file == null || !UnixStream.isSupported()
                ? null
                : new UpgradeSocket(file, successorCommand, request -> thread.execute(() -> offer(request)));
    }

    /** From now on another process may ask to take over. */
    public void listen() {
        if (socket != null) {
            socket.open();
        }
    }

    /** Returns once this process serves, which may be before the old one has handed everything over. */
    public void takeOver(Predecessor predecessor) throws IOException {
        Preload.run();
        CompletableFuture<String> failure = new CompletableFuture<>();
        SocketLine line = new SocketLine(
                predecessor.stream,
                engine.descriptors(),
                thread,
                () -> giveUp("the connection to the old process has failed"));
        Takeover begun = new Takeover(
                shared,
                line,
                new EpollWatch(engine.descriptors(), thread),
                thread,
                new AsSuccessor(predecessor.pid(), line, failure));
        Log.info("upgrade: taking over from process " + predecessor.pid());
        thread.execute(() -> {
            takeover = begun;
            thread.tickWith(begun::onTick);
            begun.begin();
            line.deliverTo(begun);
        });
        String reason = failure.join();
        if (!reason.isEmpty()) {
            throw new StartupException("cannot take over: " + reason);
        }
    }

    /** Passes on a signal that is meant for whichever process serves. Returns false if that is this one. */
    public boolean forward(Signal signal) {
        long pid = servingSuccessor;
        boolean forwards = pid != 0 && (signal == Signal.HUP || signal == Signal.USR1 || signal == Signal.USR2);
        if (forwards) {
            Signals.send(pid, signal);
        }
        return forwards;
    }

    /** Whether a new process has been told to accept, and has not failed since. */
    public boolean hasGivenWay() {
        return gaveWay;
    }

    /** The process is shutting down. A hand-over that has moved the listeners goes on, and any other upgrade ends. */
    public void close() {
        if (socket != null) {
            socket.close();
        }
        CompletableFuture<Boolean> done = new CompletableFuture<>();
        thread.execute(() -> {
            closed = true;
            giveUp("the new process was told to shut down");
            if (handOver != null && !handOver.isCommitted()) {
                handOver.abort("this process is shutting down");
            }
            done.complete(true);
        });
        // The thread may be the one whose failure ends the process.
        var _ = done.completeOnTimeout(false, 1, TimeUnit.SECONDS).join();
    }

    private void giveUp(String reason) {
        if (takeover != null) {
            takeover.giveUp(reason);
        }
    }

    private void offer(UpgradeSocket.Request request) {
        try {
            requireAble(request.hello());
            Fields offer = Kind.OFFER
                    .record()
                    .put("version", Fields.VERSION)
                    .put("activated", entrances.listeners.areActivated())
                    .put("http_port", entrances.httpPort());
            List<Integer> numbers = new ArrayList<>();
            for (Listener listener : entrances.listeners.all()) {
                offer.put("listener", new Fields().put("address", listener.address()));
                numbers.add(engine.descriptors().of(listener));
            }
            AsPredecessor host = new AsPredecessor(request);
            SocketLine line = new SocketLine(request.stream(), engine.descriptors(), thread, host::killSuccessor);
            // The first call links native code, which a shard must not wait for.
            line.open().forEach(Socket::discard);
            request.stream().send(offer.toBytes(), numbers);
            Log.info("upgrade: process " + request.process().pid() + " asks to take over");
            HandOver begun = new HandOver(shared, line, thread, host);
            handOver = begun;
            thread.tickWith(begun::onTick);
            line.deliverTo(begun);
        } catch (IOException e) {
            request.refuse(Causes.of(e));
        }
    }

    private void requireAble(Fields hello) throws IOException {
        if (closed) {
            throw new IOException("the running process is shutting down");
        }
        if (handOver != null || takeover != null) {
            throw new IOException("another upgrade is under way");
        }
        if (hello.number("version") < Fields.VERSION) {
            throw new IOException("the running process writes version " + Fields.VERSION
                    + " of the hand-over record, which the new one is too old to read; restart instead");
        }
        long open = Limits.openDescriptors();
        if (hello.number("descriptors") < Math.min(open + SPARE_DESCRIPTORS, Limits.descriptors())) {
            throw new IOException("the new process may open only " + hello.number("descriptors")
                    + " descriptors, and the running one has " + open + " open; raise ulimit -n");
        }
        int relays = shared.registry().tlsClients();
        // It keeps both ends of a relay's socket pair while the client is dormant.
        if (relays > 0 && open + 2L * relays + SPARE_DESCRIPTORS > Limits.descriptors()) {
            throw new IOException("the running process has no descriptors left to relay " + relays + " TLS clients");
        }
    }

    private final class AsSuccessor implements Takeover.Host {
        private final long oldPid;
        private final SocketPairs pairs;

        /** Empty once this process serves. */
        private final CompletableFuture<String> failure;

        AsSuccessor(long oldPid, SocketPairs pairs, CompletableFuture<String> failure) {
            this.oldPid = oldPid;
            this.pairs = pairs;
            this.failure = failure;
        }

        @Override
        public void rehearse(PoolKey pool, Runnable then) {
            Rehearsal.run(shared, pool, pairs, thread, then);
        }

        @Override
        public @Nullable String startAccepting() {
            try {
                entrances.take();
            } catch (IOException e) {
                return "cannot write pidfile: " + Causes.of(e);
            }
            listen();
            failure.complete("");
            return null;
        }

        @Override
        public void onFinished(boolean complete) {
            takeover = null;
            thread.tickWith(null);
            entrances.listeners.setShared(false);
            if (complete) {
                Log.info("upgrade: complete, process " + oldPid + " has handed everything over");
            } else {
                Log.warn("upgrade: process " + oldPid + " has ended early, and with it the clients that it still had");
            }
        }

        @Override
        public void onFailed(String reason) {
            thread.tickWith(null);
            if (!failure.complete(reason) && !closed) {
                Log.error("upgrade: " + reason + ", so process " + oldPid + " serves on");
                outcomes.onTakeoverFailed();
            }
        }
    }

    private final class AsPredecessor implements HandOver.Host {
        private final UpgradeSocket.Request request;
        private boolean gaveEntrances;

        AsPredecessor(UpgradeSocket.Request request) {
            this.request = request;
        }

        @Override
        public void stopAccepting() {
            gaveEntrances = true;
            gaveWay = true;
            entrances.give();
        }

        @Override
        public void onSuccessorServing() {
            servingSuccessor = request.process().pid();
            Log.info(
                    "upgrade: process " + servingSuccessor + " accepts now, and gets each client between transactions");
            request.progress().onServing();
        }

        @Override
        public void killSuccessor() {
            request.process().destroyForcibly();
        }

        @Override
        public void onFinished() {
            thread.tickWith(null);
            ServiceManager.replacedBy(servingSuccessor);
            servingSuccessor = 0;
            request.progress().onEnded(null);
            if (socket != null) {
                socket.close();
            }
            entrances.listeners.closeAfterHandOver();
            outcomes.onHandedOver();
        }

        @Override
        public void onFailed(String reason) {
            thread.tickWith(null);
            handOver = null;
            servingSuccessor = 0;
            gaveWay = false;
            if (gaveEntrances) {
                entrances.listeners.setShared(false);
                try {
                    entrances.take();
                } catch (IOException e) {
                    Log.error("cannot write pidfile: " + Causes.of(e));
                }
            }
            Log.warn("upgrade: failed, so this process serves on: " + reason);
            request.progress().onEnded(reason);
        }
    }
}
