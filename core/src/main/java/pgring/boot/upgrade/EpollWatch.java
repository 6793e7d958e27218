package pgring.boot.upgrade;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;
import pgring.boot.os.Causes;
import pgring.boot.os.Epoll;
import pgring.io.Descriptors;
import pgring.io.Socket;
import pgring.log.Log;
import pgring.upgrade.InputWatch;

/** An {@link InputWatch} with a thread that waits. An engine cannot do this, since it receives what it waits for. */
final class EpollWatch implements InputWatch {
    private static final Duration LOOK_FOR_CLOSE = Duration.ofMillis(200);

    private final Epoll epoll = new Epoll();
    private final Descriptors descriptors;
    private final Executor thread;
    private final List<Runnable> byToken = new ArrayList<>();
    private volatile boolean closed;

    EpollWatch(Descriptors descriptors, Executor thread) throws IOException {
        this.descriptors = descriptors;
        this.thread = thread;
        Thread.ofPlatform().name("pgring-dormant").daemon().start(this::waitForInput);
    }

    @Override
    public boolean add(List<Socket> sockets, Runnable then) {
        byToken.add(then);
        try {
            for (Socket socket : sockets) {
                epoll.addOnce(descriptors.of(socket), byToken.size() - 1);
            }
            return true;
        } catch (IOException e) {
            Log.debug("upgrade: a client cannot be dormant: " + Causes.of(e));
            return false;
        }
    }

    @Override
    public void close() {
        closed = true;
    }

    private void waitForInput() {
        try (epoll) {
            while (!closed) {
                for (int token : epoll.await(LOOK_FOR_CLOSE)) {
                    thread.execute(() -> byToken.get(token).run());
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
