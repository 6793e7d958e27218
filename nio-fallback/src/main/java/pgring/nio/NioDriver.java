package pgring.nio;

import static java.nio.channels.SelectionKey.OP_CONNECT;
import static java.nio.channels.SelectionKey.OP_READ;
import static java.nio.channels.SelectionKey.OP_WRITE;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.util.ArrayDeque;
import java.util.function.Consumer;
import org.agrona.concurrent.UnsafeBuffer;
import pgring.io.Acceptor;
import pgring.io.EngineGauges;
import pgring.io.EngineMemory;
import pgring.io.Listener;
import pgring.io.Socket;
import pgring.io.SocketOptions;
import pgring.io.support.DrivenEngine;
import pgring.io.support.Driver;
import pgring.io.support.Links;

/**
 * Drives sockets with a level-triggered selector: a turn is one select, one read for each readable socket and one write for
 * each socket with output. The reads of a turn lie end to end in one buffer, from which the writes go out.
 */
final class NioDriver implements Driver<NioLink> {
    private static final int READ_BYTES = 128 * 1024;
    private static final int BUFFERS = 8;
    private static final int BATCH = 1024;

    private final Selector selector = Selector.open();
    private final NioAcceptors acceptors = new NioAcceptors(selector);
    private final Arena arena = Arena.ofConfined();
    private final ByteBuffer readView = arena.allocate(BUFFERS * READ_BYTES, 64).asByteBuffer();
    private final ByteBuffer writeView = readView.duplicate();
    private final Links links = new Links(new UnsafeBuffer(readView));
    private final ArrayDeque<NioLink> ready = new ArrayDeque<>();
    private final Consumer<SelectionKey> onSelected = this::onSelected;
    private int usedBytes;
    private long shortages;

    NioDriver() throws IOException {}

    @Override
    public Links links() {
        return links;
    }

    @Override
    public void startAccepting(Listener listener, Acceptor acceptor) {
        acceptors.start((NioListener) listener, acceptor);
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
    public NioLink connect(SocketAddress address, SocketOptions options) throws IOException {
        SocketChannel channel = null;
        try {
            channel = SocketChannel.open(Channels.family(address));
            Channels.configure(channel, address instanceof InetSocketAddress, options);
            NioLink link = new NioLink(links, new NioSocket(channel, address));
            if (channel.connect(address)) {
                markReady(link, OP_CONNECT);
            }
            return link;
        } catch (IOException | UnsupportedOperationException e) {
            if (channel != null) {
                Channels.close(channel);
            }
            throw e instanceof IOException failure ? failure : new IOException(e.getMessage(), e);
        }
    }

    @Override
    public NioLink adopt(Socket socket) {
        return new NioLink(links, (NioSocket) socket);
    }

    @Override
    public void transmit(NioLink link) {
        try {
            links.onSent(link, link.channel.write(link.queue().view(writeView)));
        } catch (IOException e) {
            fail(link, e);
        }
    }

    @Override
    public void shutdownOutput(NioLink link) {
        try {
            link.channel.shutdownOutput();
        } catch (IOException e) {
            fail(link, e);
        }
    }

    @Override
    public void watch(NioLink link) {
        int interest = !link.isBlocked() ? 0 : link.isConnecting() ? OP_CONNECT : OP_WRITE;
        if (link.wantsInput()) {
            link.muted = false;
            interest |= OP_READ;
        } else if (!link.muted) {
            interest |= link.interest & OP_READ;
        }
        if (interest == link.interest) {
            return;
        }
        link.interest = interest;
        if (link.key != null) {
            link.key.interestOps(interest);
            return;
        }
        try {
            link.key = link.channel.register(selector, interest, link);
        } catch (ClosedChannelException e) {
            fail(link, e);
        }
    }

    /** The key leaves the selector in the select that ends this flush, so before a handler hears of it. */
    @Override
    public boolean letGo(NioLink link) {
        if (link.key != null) {
            link.key.cancel();
            link.key = null;
        }
        link.interest = 0;
        return true;
    }

    @Override
    public void closeSocket(NioLink link) {
        link.socket.discard();
    }

    @Override
    public void poll(long timeoutNs) {
        usedBytes = 0;
        long waitNs = Math.min(timeoutNs, acceptors.watch());
        try {
            if (waitNs == 0 || !ready.isEmpty()) {
                selector.selectNow(onSelected);
            } else {
                selector.select(onSelected, Math.ceilDiv(waitNs, 1_000_000L));
            }
        } catch (IOException e) {
            throw new UncheckedIOException("the selector failed", e);
        }
    }

    @Override
    public int dispatch() {
        return dispatch(BATCH);
    }

    @Override
    public int dispatch(int most) {
        int count = 0;
        for (int limit = Math.min(ready.size(), most); count < limit; count++) {
            if (readView.capacity() - usedBytes < READ_BYTES) {
                shortages++;
                break;
            }
            NioLink link = ready.removeFirst();
            int operations = link.ready;
            link.ready = 0;
            if (!link.isEnding()) {
                handle(link, operations);
            }
        }
        return count + acceptors.dispatch();
    }

    @Override
    public void wakeUp() {
        selector.wakeup();
    }

    @Override
    public EngineGauges gauges(int sockets, long spillBytes) {
        return new EngineGauges(sockets, BUFFERS, Math.ceilDiv(usedBytes, READ_BYTES), spillBytes, shortages);
    }

    @Override
    public void close() {
        Channels.close(selector);
        arena.close();
    }

    private void onSelected(SelectionKey key) {
        if (key.attachment() instanceof NioLink link) {
            markReady(link, key.readyOps());
        } else {
            ((NioAcceptors.Entry) key.attachment()).ready = true;
        }
    }

    private void markReady(NioLink link, int operations) {
        if (link.ready == 0) {
            ready.addLast(link);
        }
        link.ready |= operations;
    }

    private void handle(NioLink link, int operations) {
        if (link.isConnecting()) {
            finishConnect(link);
            return;
        }
        if ((operations & OP_WRITE) != 0) {
            links.onWritable(link);
        }
        if ((operations & OP_READ) == 0) {
            return;
        }
        if (link.wantsInput()) {
            read(link);
        } else {
            link.muted = true;
            links.touch(link);
        }
    }

    private void finishConnect(NioLink link) {
        try {
            if (!link.channel.finishConnect()) {
                return;
            }
            link.socket.onConnected();
        } catch (IOException e) {
            links.onEnded(link, DrivenEngine.describe(e));
            return;
        }
        links.onConnected(link);
    }

    private void read(NioLink link) {
        int offset = usedBytes;
        int most = links.areReadsLimited() ? EngineMemory.SMALL_READ_BYTES : READ_BYTES;
        int length;
        try {
            length = link.channel.read(readView.limit(offset + most).position(offset));
        } catch (IOException e) {
            links.onEnded(link, DrivenEngine.describe(e));
            return;
        }
        if (length > 0) {
            usedBytes += length;
            if (link.sendFailed()) {
                markReady(link, OP_READ);
            }
            links.onReceived(link, offset, length);
        } else if (length < 0 || link.sendFailed()) {
            links.onEnded(link, null);
        }
    }

    private void fail(NioLink link, IOException failure) {
        links.onSendFailed(link, DrivenEngine.describe(failure));
        markReady(link, OP_READ);
    }
}
