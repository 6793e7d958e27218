package pgring.io.support;

import java.io.IOException;
import java.net.SocketAddress;
import java.util.Objects;
import java.util.function.Consumer;
import org.agrona.DirectBuffer;
import pgring.io.Acceptor;
import pgring.io.Engine;
import pgring.io.EngineGauges;
import pgring.io.EngineMemory;
import pgring.io.Listener;
import pgring.io.Socket;
import pgring.io.SocketHandler;
import pgring.io.SocketOptions;
import pgring.io.support.Link.Output;
import pgring.io.support.Link.Phase;

/**
 * An {@link Engine} over a {@link Driver}. Calls only record what is wanted; {@link #await} then brings each changed socket
 * in line, so that a turn costs a socket one send however often it was called.
 *
 * @param <L> the driver's kind of link
 */
public final class DrivenEngine<L extends Link> implements Engine {
    private static final long CLOSE_WAIT_NS = 2_000_000_000L;
    private static final long CLOSE_TURN_NS = 1_000_000L;

    private final Driver<L> driver;
    private final Links links;
    private boolean closed;

    public DrivenEngine(Driver<L> driver) {
        this.driver = driver;
        this.links = driver.links();
    }

    @Override
    public void startAccepting(Listener listener, Acceptor acceptor) {
        requireOpen();
        driver.startAccepting(listener, acceptor);
    }

    @Override
    public void stopAccepting(Listener listener) {
        driver.stopAccepting(listener);
    }

    @Override
    public int connect(SocketAddress address, SocketOptions options, SocketHandler handler) {
        requireOpen();
        Link link;
        try {
            Addresses.requireResolved(address);
            link = add(driver.connect(address, options), handler);
        } catch (IOException e) {
            link = add(new Link(links, new Unconnected(address)), handler);
            links.failSoon(link, describe(e));
        }
        link.connecting = true;
        link.blocked = true;
        return link.slot;
    }

    @Override
    public int adopt(Socket socket, SocketHandler handler) {
        requireOpen();
        return add(driver.adopt(socket), handler).slot;
    }

    @Override
    public Socket socket(int slot) {
        return owned(slot).socket;
    }

    @Override
    public void send(int slot, DirectBuffer buffer, int offset, int length) {
        Link link = owned(slot);
        if (length < 0) {
            throw new IndexOutOfBoundsException("negative length " + length);
        }
        // After a failure or the end of stream the bytes have nowhere to go.
        if (length > 0 && link.output == Output.OPEN) {
            links.enqueue(link, buffer, offset, length);
        }
    }

    @Override
    public long unsentBytes(int slot) {
        return owned(slot).queue.length();
    }

    /** The driver reacts only if bytes do arrive, so that the usual pause costs no system call. */
    @Override
    public void pauseReceiving(int slot) {
        owned(slot).paused = true;
    }

    @Override
    public void resumeReceiving(int slot) {
        Link link = owned(slot);
        if (link.paused) {
            link.paused = false;
            links.touch(link);
        }
    }

    @Override
    public void finishSending(int slot) {
        Link link = owned(slot);
        if (link.output == Output.OPEN) {
            link.output = Output.FINISHING;
            links.touch(link);
        }
    }

    @Override
    public void detach(int slot) {
        Link link = owned(slot);
        link.phase = Phase.DETACHING;
        links.touch(link);
    }

    @Override
    public void close(int slot) {
        links.close(owned(slot));
    }

    @Override
    public void abort(int slot) {
        links.abort(owned(slot));
    }

    @Override
    public void await(long timeoutNs) {
        requireOpen();
        long waitNs = Math.min(timeoutNs, links.expireLingering());
        for (Link link = links.changed.pollFirst(); link != null; link = links.changed.pollFirst()) {
            link.inChanged = false;
            advance(link);
        }
        waitNs = Math.min(waitNs, links.spill.trim());
        driver.poll(links.notices.isEmpty() ? Math.max(0, waitNs) : 0);
    }

    @Override
    public int dispatch() {
        requireOpen();
        // Notices first: a handler that hears of congestion pauses the source before more is read from it.
        return links.deliverNotices() + driver.dispatch();
    }

    @Override
    public int dispatch(int most) {
        requireOpen();
        return links.deliverNotices() + driver.dispatch(most);
    }

    @Override
    public void wakeUp() {
        driver.wakeUp();
    }

    @Override
    public EngineGauges gauges() {
        return driver.gauges(links.table.size(), links.spill.usedBytes());
    }

    @Override
    public EngineMemory memory() {
        return links;
    }

    @Override
    public void close() {
        if (closed) {
            return;
        }
        try {
            driver.stopAllAccepting();
            forEachLink(link -> {
                if (!link.connecting) {
                    links.onWritable(link);
                }
            });
            await(0);
            forEachLink(links::abort);
            long startNs = System.nanoTime();
            for (long waitNs = 0; links.table.size() > 0; waitNs = CLOSE_TURN_NS) {
                if (System.nanoTime() - startNs > CLOSE_WAIT_NS) {
                    forEachLink(this::release);
                }
                await(waitNs);
                driver.dispatch();
            }
        } finally {
            closed = true;
            driver.close();
            links.spill.freeIdle();
        }
    }

    /** The text that a handler gets for a failure. */
    public static String describe(IOException failure) {
        return Objects.requireNonNullElse(
                failure.getMessage(), failure.getClass().getSimpleName());
    }

    private void advance(Link link) {
        if (link.phase == Phase.GONE) {
            return;
        }
        if (link.isLingering() && (link.sendFailed() || (link.inputEnded && link.queue.isEmpty()))) {
            links.abort(link);
        } else if (link.phase == Phase.ENDING) {
            if (link.socket instanceof Unconnected || driver.letGo(driven(link))) {
                release(link);
            }
        } else if (!(link.socket instanceof Unconnected)) {
            flush(driven(link));
        }
    }

    private void flush(L driven) {
        Link link = driven;
        if (!link.blocked && !link.queue.isEmpty()) {
            driver.transmit(driven);
        }
        boolean allSent = link.queue.isEmpty() && !link.connecting && !link.sendFailed();
        if (allSent && link.output == Output.FINISHING) {
            link.output = Output.FINISHED;
            driver.shutdownOutput(driven);
        }
        if (!allSent || link.phase != Phase.DETACHING) {
            driver.watch(driven);
        } else if (driver.letGo(driven)) {
            link.detachable = true;
            links.notice(link);
        }
    }

    private void release(Link link) {
        if (!(link.socket instanceof Unconnected)) {
            driver.closeSocket(driven(link));
        }
        links.remove(link);
    }

    private Link add(Link link, SocketHandler handler) {
        link.handler = handler;
        link.slot = links.table.add(link);
        links.touch(link);
        return link;
    }

    /** A slot that is used after its end could soon name another peer, so that is an error rather than a no-op. */
    private Link owned(int slot) {
        Link link = links.table.get(slot);
        if (link == null || link.handler == null) {
            throw new IllegalStateException("slot " + slot + " holds no open socket");
        }
        return link;
    }

    private void forEachLink(Consumer<Link> action) {
        for (int slot = 0; slot < links.table.limit(); slot++) {
            Link link = links.table.get(slot);
            if (link != null) {
                action.accept(link);
            }
        }
    }

    private void requireOpen() {
        if (closed) {
            throw new IllegalStateException("the engine is closed");
        }
    }

    @SuppressWarnings("unchecked") // Every link with a real socket was made by the driver.
    private L driven(Link link) {
        return (L) link;
    }
}
