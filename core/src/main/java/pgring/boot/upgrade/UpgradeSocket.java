package pgring.boot.upgrade;

import java.io.EOFException;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import pgring.boot.os.Causes;
import pgring.boot.os.ServiceManager;
import pgring.boot.os.UnixStream;
import pgring.handover.Fields;
import pgring.handover.Kind;
import pgring.log.Log;
import pgring.wire.ProtocolViolation;

/** Waits for processes of pgring's own account that want to take over. Thread-safe. */
final class UpgradeSocket {
    private static final Duration AFTER_FAILURE = Duration.ofSeconds(1);

    /** Whoever gets it owns the stream. */
    record Request(UnixStream stream, ProcessHandle process, Fields hello, Progress progress) {
        void refuse(String reason) {
            UpgradeSocket.refuse(stream, reason);
            progress.onEnded(reason);
        }
    }

    private final Path file;
    private final List<String> successorCommand;
    private final Consumer<Request> onRequest;
    private final AtomicReference<@Nullable ServiceUpgrade> inService = new AtomicReference<>();
    private UnixStream.@Nullable Listener listener;
    private volatile @Nullable Thread reporter;
    private volatile boolean closed;

    UpgradeSocket(Path file, List<String> successorCommand, Consumer<Request> onRequest) {
        this.file = file;
        this.successorCommand = successorCommand;
        this.onRequest = onRequest;
    }

    synchronized void open() {
        if (closed) {
            return;
        }
        try {
            UnixStream.Listener opened = new UnixStream.Listener(new Rendezvous(file).newName());
            listener = opened;
            Thread.ofPlatform().name("pgring-upgrades").daemon().start(() -> acceptAll(opened));
        } catch (IOException e) {
            Log.warn("no process can take over from this one with -R: " + Causes.of(e));
        }
    }

    /** Gives a command that waits for an upgrade's outcome a moment to get it, since the process may be about to end. */
    void close() {
        synchronized (this) {
            closed = true;
            if (listener != null) {
                listener.stop();
                listener = null;
            }
        }
        Thread last = reporter;
        try {
            if (last != null) {
                last.join(AFTER_FAILURE);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void acceptAll(UnixStream.Listener opened) {
        while (!closed) {
            try {
                greet(opened.accept());
            } catch (IOException e) {
                if (!closed) {
                    Log.warn("upgrade: " + Causes.of(e));
                    LockSupport.parkNanos(AFTER_FAILURE.toNanos());
                }
            }
        }
        synchronized (this) {
            opened.close();
        }
    }

    private void greet(UnixStream stream) {
        try {
            UnixStream.Peer peer = stream.peer();
            if (!peer.ownAccount()) {
                throw new IOException("only pgring's own account may take over");
            }
            stream.limitWaits(SocketLine.PATIENCE, SocketLine.PATIENCE);
            UnixStream.Message message = stream.receive();
            message.descriptors().forEach(UnixStream::closeDescriptor);
            Fields hello = Fields.parse(message.bytes());
            if (Kind.of(hello) != Kind.HELLO) {
                throw new IOException("the request is none of pgring's");
            }
            String service = ServiceManager.invocation();
            if (!service.isEmpty() && !service.equals(hello.text("service"))) {
                startInService(stream, hello);
                return;
            }
            // It must be possible to end a successor that hangs.
            ProcessHandle process = ProcessHandle.of(peer.pid())
                    .filter(_ -> peer.pid() > 0)
                    .orElseThrow(() -> new IOException("the two processes must share a pid namespace"));
            ServiceUpgrade asked = inService.get();
            onRequest.accept(new Request(stream, process, hello, asked == null ? new Progress() : asked.progress));
        } catch (EOFException onlyLooked) {
            stream.close();
        } catch (IOException | ProtocolViolation e) {
            refuse(stream, String.valueOf(e.getMessage()));
        }
    }

    private void startInService(UnixStream stream, Fields hello) throws IOException {
        if (hello.flag("options")) {
            throw new IOException(
                    "a service's new process gets the command line of the old; change the ini file instead");
        }
        ServiceUpgrade upgrade = new ServiceUpgrade();
        if (!inService.compareAndSet(null, upgrade)) {
            throw new IOException("another upgrade is under way");
        }
        reporter = Thread.ofVirtual().start(() -> {
            try {
                answer(stream, Kind.REPLACED.record().put("outcome", upgrade.run(successorCommand)));
            } catch (IOException e) {
                refuse(stream, Causes.of(e));
            } finally {
                inService.set(null);
            }
        });
    }

    private static void refuse(UnixStream stream, String reason) {
        Log.warn("upgrade: refused: " + reason);
        answer(stream, Kind.REFUSED.record().put("reason", reason));
    }

    private static void answer(UnixStream stream, Fields record) {
        try (stream) {
            stream.send(record.toBytes(), List.of());
        } catch (IOException e) {
            Log.debug("upgrade: " + e.getMessage());
        }
    }
}
