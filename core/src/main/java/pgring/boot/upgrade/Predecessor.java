package pgring.boot.upgrade;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import pgring.boot.host.StartupException;
import pgring.boot.os.Limits;
import pgring.boot.os.PassedListener;
import pgring.boot.os.ServiceManager;
import pgring.boot.os.UnixStream;
import pgring.handover.Fields;
import pgring.handover.Kind;
import pgring.log.Log;

/** The process that {@code -R} replaces, and its answer to the request. */
public final class Predecessor {
    private static final Duration EARLIER_UPGRADE = Duration.ofSeconds(10);
    private static final Duration LOOK_AGAIN = Duration.ofMillis(50);
    private static final Duration ANSWER = Duration.ofMinutes(2);

    private record Running(UnixStream stream, int pid) {}

    final UnixStream stream;
    private final long pid;
    private final Fields answer;
    private final List<PassedListener> listeners = new ArrayList<>();

    private Predecessor(Running running, UnixStream.Message message) {
        stream = running.stream();
        pid = running.pid();
        answer = Fields.parse(message.bytes());
        List<Fields> offered = answer.allNested("listener");
        for (int i = 0; i < offered.size(); i++) {
            listeners.add(new PassedListener(
                    message.descriptors().get(i), offered.get(i).address("address")));
        }
    }

    /**
     * Asks the process that runs on the file for its listeners, which changes nothing there.
     *
     * @param hasOptions whether the command line changes any key
     */
    public static Predecessor ask(Path file, boolean hasOptions) throws InterruptedException {
        if (!UnixStream.isSupported()) {
            throw new StartupException("-R needs Linux");
        }
        try {
            Running running = findTheOne(file);
            if (running == null) {
                throw new IOException("no pgring that can hand over runs on " + file + "; start without -R");
            }
            running.stream().limitWaits(SocketLine.PATIENCE, ANSWER);
            Fields hello = Kind.HELLO
                    .record()
                    .put("version", Fields.VERSION)
                    .put("service", ServiceManager.invocation())
                    .put("options", hasOptions)
                    .put("descriptors", Limits.descriptors());
            running.stream().send(hello.toBytes(), List.of());
            Predecessor predecessor = new Predecessor(running, running.stream().receive());
            if (Kind.of(predecessor.answer) == Kind.REFUSED) {
                throw new IOException(predecessor.answer.text("reason"));
            }
            return predecessor;
        } catch (IOException e) {
            throw new StartupException("cannot take over", e);
        }
    }

    public long pid() {
        return pid;
    }

    /** What to tell the operator if the old process has had another take over, inside its service. */
    public @Nullable String replacement() {
        return Kind.of(answer) == Kind.REPLACED ? answer.text("outcome") : null;
    }

    public List<PassedListener> listeners() {
        return listeners;
    }

    /** Whether the listeners came from systemd rather than from the configuration. */
    public boolean isSocketActivated() {
        return answer.flag("activated");
    }

    /** The port that its HTTP API holds, or 0. */
    public int httpPort() {
        return answer.integer("http_port");
    }

    /** There are two while an earlier upgrade is unfinished. */
    private static @Nullable Running findTheOne(Path file) throws IOException, InterruptedException {
        Rendezvous rendezvous = new Rendezvous(file);
        for (long startNs = System.nanoTime(); ; Thread.sleep(LOOK_AGAIN)) {
            List<Running> found = connectToAll(rendezvous, file);
            if (found.size() <= 1) {
                return found.isEmpty() ? null : found.getFirst();
            }
            found.forEach(running -> running.stream().close());
            if (System.nanoTime() - startNs > EARLIER_UPGRADE.toNanos()) {
                throw new IOException("the processes "
                        + found.stream().map(Running::pid).sorted().toList() + " all run on " + file
                        + "; an earlier upgrade may still be waiting for a transaction to end");
            }
        }
    }

    private static List<Running> connectToAll(Rendezvous rendezvous, Path file) throws IOException {
        List<Running> found = new ArrayList<>();
        boolean ofOtherAccount = false;
        for (String name : rendezvous.namesInUse()) {
            UnixStream stream;
            try {
                stream = UnixStream.connect(name);
            } catch (IOException e) {
                Log.debug("upgrade: nobody answers on @" + name + ": " + e.getMessage());
                continue;
            }
            UnixStream.Peer peer = stream.peer();
            if (peer.ownAccount()) {
                found.add(new Running(stream, peer.pid()));
            } else {
                ofOtherAccount = true;
                stream.close();
            }
        }
        if (found.isEmpty() && ofOtherAccount) {
            throw new IOException("the process that runs on " + file + " has another account; run -R as that account");
        }
        return found;
    }
}
