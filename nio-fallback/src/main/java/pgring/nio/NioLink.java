package pgring.nio;

import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import org.jspecify.annotations.Nullable;
import pgring.io.support.Link;
import pgring.io.support.Links;

/** A socket's place in the selector. */
final class NioLink extends Link {
    final NioSocket socket;
    final SocketChannel channel;

    @Nullable
    SelectionKey key;

    /** The key's interest set, kept here because reading it from the key is a volatile access. */
    int interest;

    /** What is ready and not yet dispatched. Not zero exactly while the link is in the ready queue. */
    int ready;

    /** Input arrived that was not wanted, so the selector must stop reporting it. */
    boolean muted;

    NioLink(Links links, NioSocket socket) {
        super(links, socket);
        this.socket = socket;
        this.channel = socket.channel;
    }
}
