package pgring.nio;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.channels.CancelledKeyException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import pgring.io.Acceptor;
import pgring.io.Listener;
import pgring.io.support.AcceptPause;
import pgring.io.support.DrivenEngine;
import pgring.log.Log;

/** The listeners that one engine accepts from. */
final class NioAcceptors {
    /** Per listener and turn. Generous, since a full accept queue makes Unix clients fail at once. */
    private static final int BATCH = 1024;

    /** One listener's state, and the attachment of its key. */
    static final class Entry {
        private final NioListener listener;
        private final Acceptor acceptor;
        private final AcceptPause pause = new AcceptPause();
        private @Nullable SelectionKey key;
        private boolean watched;
        private boolean stopped;
        boolean ready;

        private Entry(NioListener listener, Acceptor acceptor) {
            this.listener = listener;
            this.acceptor = acceptor;
        }
    }

    private final List<Entry> entries = new ArrayList<>();
    private final Selector selector;

    NioAcceptors(Selector selector) {
        this.selector = selector;
    }

    void start(NioListener listener, Acceptor acceptor) {
        stop(listener);
        entries.add(new Entry(listener, acceptor));
    }

    void stop(Listener listener) {
        for (Entry entry : entries) {
            entry.stopped |= entry.listener.equals(listener);
        }
    }

    void stopAll() {
        entries.forEach(entry -> entry.stopped = true);
    }

    /** Brings the selector in line. Returns how long the next call can wait. */
    long watch() {
        long waitNs = Long.MAX_VALUE;
        for (int i = 0; i < entries.size(); i++) {
            Entry entry = entries.get(i);
            if (entry.stopped) {
                entries.remove(i--);
                if (entry.key != null) {
                    entry.key.cancel();
                }
                continue;
            }
            long pauseNs = entry.pause.remainingNs();
            if (pauseNs > 0) {
                waitNs = Math.min(waitNs, pauseNs);
            }
            if (entry.watched != (pauseNs == 0) && !register(entry, pauseNs == 0)) {
                waitNs = 0;
            }
        }
        return waitNs;
    }

    int dispatch() {
        int count = 0;
        for (int i = 0; i < entries.size(); i++) {
            Entry entry = entries.get(i);
            if (entry.ready) {
                entry.ready = false;
                count += acceptBatch(entry);
            }
        }
        return count;
    }

    private boolean register(Entry entry, boolean watched) {
        try {
            entry.key = entry.listener.channel.register(selector, watched ? SelectionKey.OP_ACCEPT : 0, entry);
            entry.watched = watched;
        } catch (ClosedChannelException e) {
            entry.stopped = true;
        } catch (CancelledKeyException e) {
            // The key of an earlier start leaves in the coming select.
            return false;
        }
        return true;
    }

    private static int acceptBatch(Entry entry) {
        int count = 0;
        while (count < BATCH && !entry.stopped) {
            SocketChannel channel;
            try {
                channel = entry.listener.channel.accept();
            } catch (ClosedChannelException e) {
                entry.stopped = true;
                break;
            } catch (IOException e) {
                entry.pause.begin();
                entry.acceptor.onAcceptFailed(DrivenEngine.describe(e));
                return count + 1;
            }
            if (channel == null) {
                break;
            }
            count++;
            deliver(entry, channel);
        }
        return count;
    }

    private static void deliver(Entry entry, SocketChannel channel) {
        NioSocket socket;
        try {
            SocketAddress remote = channel.getRemoteAddress();
            Channels.configure(channel, remote instanceof InetSocketAddress, entry.listener.accepted);
            socket = new NioSocket(channel, remote);
            socket.onConnected();
        } catch (IOException e) {
            // Some systems refuse options on a socket whose peer has already left.
            Log.debug("dropped a connection that could not be set up: " + e);
            Channels.close(channel);
            return;
        }
        entry.acceptor.onAccepted(socket);
    }
}
