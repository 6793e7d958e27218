package pgring.uring;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import pgring.io.Acceptor;
import pgring.io.Listener;
import pgring.io.support.AcceptPause;
import pgring.log.Log;
import pgring.uring.generated.Linux;

/** The multishot accepts of one ring. */
final class UringAcceptors {
    private static final long CANCEL_WAIT_NS = 1_000_000;
    private static final int CANCEL_ATTEMPTS = 1000;

    private static final class Entry {
        final long userData;
        final UringListener listener;
        final Acceptor acceptor;
        final AcceptPause pause = new AcceptPause();

        /** Until its last completion is dispatched. */
        boolean armed;

        /** Until its last completion is fetched. */
        boolean inKernel;

        boolean stopped;

        Entry(long userData, UringListener listener, Acceptor acceptor) {
            this.userData = userData;
            this.listener = listener;
            this.acceptor = acceptor;
        }
    }

    /** The tag of cancels that belong to no socket. */
    private static final long NO_LINK = Op.tag(0, Integer.MAX_VALUE);

    private final List<Entry> entries = new ArrayList<>();
    private final Ring ring;
    private final Sockets sockets;
    private int started;
    private boolean silenced;

    UringAcceptors(Ring ring, Sockets sockets) {
        this.ring = ring;
        this.sockets = sockets;
    }

    void start(UringListener listener, Acceptor acceptor) {
        stop(listener);
        if (listener.descriptor.acquire()) {
            entries.add(new Entry(Op.ACCEPT.userData(Op.tag(started++, 0)), listener, acceptor));
        }
    }

    /** Connections that the kernel has already accepted are still delivered. */
    void stop(Listener listener) {
        for (Entry entry : entries) {
            if (entry.listener.equals(listener)) {
                stop(entry);
            }
        }
    }

    void stopAll() {
        silenced = true;
        entries.forEach(this::stop);
    }

    /** Arms what should be armed. Returns how long the next call can wait. */
    long watch() {
        long waitNs = Long.MAX_VALUE;
        for (int i = entries.size() - 1; i >= 0; i--) {
            Entry entry = entries.get(i);
            if (entry.armed) {
                continue;
            }
            long pauseNs = entry.pause.remainingNs();
            if (entry.stopped) {
                entries.remove(i);
            } else if (pauseNs > 0) {
                waitNs = Math.min(waitNs, pauseNs);
            } else {
                ring.acceptAll(entry.listener.descriptor.fd, entry.userData);
                entry.armed = true;
                entry.inKernel = true;
            }
        }
        return waitNs;
    }

    void onFetched(long userData, int flags) {
        if (!Ring.hasMore(flags)) {
            find(userData).inKernel = false;
        }
    }

    void dispatch(long userData, int result, int flags) {
        Entry entry = find(userData);
        entry.armed = Ring.hasMore(flags);
        if (result >= 0) {
            deliver(entry, result);
        } else if (!entry.stopped && result != -Linux.ECONNABORTED() && result != -Linux.ECANCELED()) {
            entry.pause.begin();
            entry.acceptor.onAcceptFailed(Libc.errorText(-result));
        }
    }

    /** Waits for the kernel, which takes one call unless it is busy, so that the port is free when this returns. */
    private void stop(Entry entry) {
        if (entry.stopped) {
            return;
        }
        entry.stopped = true;
        for (int attempt = 0; entry.inKernel && attempt < CANCEL_ATTEMPTS; attempt++) {
            ring.cancel(entry.userData, Op.CANCEL.userData(NO_LINK));
            ring.turn(CANCEL_WAIT_NS);
        }
        entry.listener.descriptor.release();
    }

    private void deliver(Entry entry, int fd) {
        if (silenced) {
            Libc.closeDescriptor(fd);
            return;
        }
        UringSocket socket;
        try {
            socket = sockets.accepted(fd, entry.listener);
        } catch (IOException e) {
            Log.debug("dropped a connection that could not be set up: " + e);
            Libc.closeDescriptor(fd);
            return;
        }
        entry.acceptor.onAccepted(socket);
    }

    private Entry find(long userData) {
        for (int i = 0; i < entries.size(); i++) {
            if (entries.get(i).userData == userData) {
                return entries.get(i);
            }
        }
        throw new IllegalStateException("an accept completed after its last completion");
    }
}
