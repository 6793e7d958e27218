package pgring.uring;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.net.SocketAddress;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.TimeUnit;
import org.agrona.collections.LongArrayQueue;
import org.agrona.concurrent.UnsafeBuffer;
import pgring.io.Acceptor;
import pgring.io.Engine;
import pgring.io.EngineGauges;
import pgring.io.Listener;
import pgring.io.Socket;
import pgring.io.SocketOptions;
import pgring.io.support.DrivenEngine;
import pgring.io.support.Driver;
import pgring.io.support.Links;
import pgring.uring.Libc.Call;
import pgring.uring.generated.Linux;

/** Drives sockets with one ring: a turn is one {@code io_uring_enter}, which sends, arms, sleeps and receives. */
final class UringDriver implements Driver<UringLink> {
    private static final int RING_ENTRIES = 512;
    private static final int BATCH = 512;

    /** Keeps the kernel's sum of clock and timeout from overflowing. */
    private static final long MAX_WAIT_NS = TimeUnit.DAYS.toNanos(1);

    /**
     * Completions that are fetched and not yet dispatched, two longs each. The ring is always emptied into this, so that no
     * send's outcome can hide behind them. Buffers and descriptors bound it.
     */
    private final LongArrayQueue events = new LongArrayQueue(2 * BATCH, Long.MIN_VALUE);

    private final Deque<Runnable> cleanUps;
    private final Ring ring;
    private final Links links;
    private final Sockets sockets;
    private final Sender sender;
    private final Receiver receiver;
    private final UringAcceptors acceptors;
    private final WakeUp wakeUp;
    private int generation;

    private UringDriver(Features features, int ringEntries, Deque<Runnable> cleanUps) throws IOException {
        this.cleanUps = cleanUps;
        Libc libc = new Libc();
        cleanUps.push(libc::close);
        UnsafeBuffer memory = libc.mapAnonymous(Receiver.MEMORY_BYTES);
        cleanUps.push(() -> Libc.unmap(memory));
        UnsafeBuffer bufferRings = libc.mapAnonymous(Receiver.RINGS_BYTES);
        cleanUps.push(() -> Libc.unmap(bufferRings));
        wakeUp = new WakeUp(libc);
        cleanUps.push(wakeUp::close);
        ring = new Ring(libc, ringEntries, features.deferTaskRun(), this::onFetched);
        cleanUps.push(ring::close);
        links = new Links(memory);
        sockets = new Sockets(libc);
        sender = new Sender(libc, ring, links, sockets, features.quietSends());
        receiver = new Receiver(ring, links, features, memory, bufferRings);
        acceptors = new UringAcceptors(ring, sockets);
    }

    static Engine open(Features features) throws IOException {
        return open(features, RING_ENTRIES);
    }

    static Engine open(Features features, int ringEntries) throws IOException {
        Deque<Runnable> cleanUps = new ArrayDeque<>();
        try {
            return new DrivenEngine<>(new UringDriver(features, ringEntries, cleanUps));
        } catch (IOException e) {
            cleanUps.forEach(Runnable::run);
            throw e;
        }
    }

    @Override
    public Links links() {
        return links;
    }

    @Override
    public void startAccepting(Listener listener, Acceptor acceptor) {
        acceptors.start((UringListener) listener, acceptor);
    }

    @Override
    public void stopAccepting(Listener listener) {
        acceptors.stop(listener);
    }

    @Override
    public void stopAllAccepting() {
        acceptors.stopAll();
    }

    @Override
    public UringLink connect(SocketAddress address, SocketOptions options) throws IOException {
        return adopt(sockets.startConnect(address, options));
    }

    @Override
    public UringLink adopt(Socket socket) {
        return new UringLink(links, (UringSocket) socket, generation++);
    }

    @Override
    public void transmit(UringLink link) {
        sender.transmit(link);
    }

    /** Called directly, since the ring would hand it to a worker thread. It fails only where a receive will say why. */
    @Override
    public void shutdownOutput(UringLink link) {
        Libc.unchecked(Call.SHUTDOWN, link.fd, Linux.SHUT_WR());
    }

    @Override
    public void watch(UringLink link) {
        sender.watch(link);
        receiver.watch(link);
    }

    @Override
    public boolean letGo(UringLink link) {
        link.cancel(Op.RECEIVE_SMALL, ring);
        link.cancel(Op.RECEIVE_LARGE, ring);
        link.cancel(Op.WRITABLE, ring);
        link.cancel(Op.HANG_UP, ring);
        return link.isQuiet();
    }

    @Override
    public void closeSocket(UringLink link) {
        link.socket.discard();
    }

    @Override
    public void poll(long timeoutNs) {
        wakeUp.watch(ring);
        long waitNs = Math.min(Math.min(timeoutNs, MAX_WAIT_NS), acceptors.watch());
        boolean allArmed = receiver.armWaiting();
        boolean idle = allArmed && events.isEmpty() && !sender.isFollowUpDue() && !wakeUp.hasArrived();
        ring.turn(idle ? waitNs : 0);
        sender.settle();
        receiver.recycle();
        wakeUp.onWaitOver();
    }

    @Override
    public int dispatch() {
        return dispatch(BATCH);
    }

    @Override
    public int dispatch(int most) {
        int count = 0;
        for (; count < most && !events.isEmpty(); count++) {
            long userData = events.pollLong();
            long outcome = events.pollLong();
            dispatch(userData, (int) outcome, (int) (outcome >>> Integer.SIZE));
        }
        return count;
    }

    @Override
    public void wakeUp() {
        wakeUp.signal();
    }

    @Override
    public EngineGauges gauges(int socketCount, long spillBytes) {
        return new EngineGauges(
                socketCount, Receiver.BUFFERS, receiver.buffersInUse(), spillBytes, receiver.shortages());
    }

    @Override
    public void close() {
        // What is left may hold accepted descriptors.
        while (!events.isEmpty()) {
            dispatch();
        }
        cleanUps.forEach(Runnable::run);
    }

    private void onFetched(long userData, int result, int flags) {
        Op op = Op.of(userData);
        switch (op) {
            case SEND -> {
                sender.onFetched(requireNonNull(UringLink.find(links, userData)), result);
                return;
            }
            case WAKE_UP -> {
                wakeUp.onFetched(flags);
                return;
            }
            case RECEIVE_SMALL, RECEIVE_LARGE -> receiver.onFetched(op, flags);
            case ACCEPT -> acceptors.onFetched(userData, flags);
            case WRITABLE, HANG_UP, CANCEL -> {}
        }
        events.offerLong(userData);
        events.offerLong((long) flags << Integer.SIZE | Integer.toUnsignedLong(result));
    }

    private void dispatch(long userData, int result, int flags) {
        Op op = Op.of(userData);
        if (op == Op.ACCEPT) {
            acceptors.dispatch(userData, result, flags);
            return;
        }
        UringLink link = UringLink.find(links, userData);
        if (op == Op.RECEIVE_SMALL || op == Op.RECEIVE_LARGE) {
            receiver.dispatch(op, link, result, flags);
        } else if (link != null) {
            if (op == Op.WRITABLE) {
                sender.dispatchWritable(link, result);
            } else if (op == Op.HANG_UP) {
                link.end(op);
                link.hungUp |= result > 0;
            } else {
                link.onCancelMissed();
            }
            links.touch(link);
        }
    }
}
