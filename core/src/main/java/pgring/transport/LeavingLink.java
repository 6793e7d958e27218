package pgring.transport;

import java.io.IOException;
import java.util.List;
import java.util.function.Consumer;
import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;
import pgring.handover.SocketPairs;
import pgring.io.Socket;
import pgring.log.Log;
import pgring.wire.PgError;

/**
 * Turns a link into a socket that another process can serve in plaintext. No TLS library exports a live connection, so a TLS
 * link stays here and is relayed to one end of a socket pair.
 */
public final class LeavingLink implements LinkOwner {
    /**
     * What passes.
     *
     * @param input what was received and not taken, which comes before anything in the socket
     * @param tls the protocol and cipher that the peer speaks, or empty
     */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    public record Left(Socket socket, byte[] input, String tls) {}

    private final Link link;
    private final SocketPairs pairs;
    private final Consumer<@Nullable Left> then;
    private final String tls;
    private byte[] input = new byte[0];

    private LeavingLink(Link link, SocketPairs pairs, Consumer<@Nullable Left> then) {
        this.link = link;
        this.pairs = pairs;
        this.then = then;
        tls = link.tlsDescription();
    }

    /** The link's owner hears nothing more. The outcome may come at once, and is null if the link had to be closed. */
    public static void begin(Link link, SocketPairs pairs, Consumer<@Nullable Left> then) {
        new LeavingLink(link, pairs, then).begin();
    }

    private void begin() {
        if (!link.isOpen()) {
            input = link.takeInput();
            link.close();
            passClosedSocket();
        } else if (link.tls() != null) {
            passPair(near -> Splice.join(link, near));
        } else {
            link.detach();
            link.handTo(this);
        }
    }

    @Override
    public int onInput(DirectBuffer buffer, int offset, int length) {
        return 0;
    }

    @Override
    public void onDetached(Socket socket) {
        then.accept(new Left(socket, link.takeInput(), tls));
    }

    @Override
    public boolean finishesInput(DirectBuffer buffer, int offset, int length) {
        input = new byte[length];
        buffer.getBytes(offset, input);
        return false;
    }

    @Override
    public void onBadInput(PgError error) {
        link.close();
        passClosedSocket();
    }

    @Override
    public void onClosed(@Nullable String failure) {
        passClosedSocket();
    }

    /** The peer has gone. Its last requests may still have to run, so the other process gets them and then an end of stream. */
    private void passClosedSocket() {
        passPair(Socket::discard);
    }

    private void passPair(Consumer<Socket> useNearEnd) {
        List<Socket> ends;
        try {
            ends = pairs.open();
        } catch (IOException e) {
            Log.warn("closing a connection that cannot pass to the new process: " + e.getMessage());
            link.close();
            then.accept(null);
            return;
        }
        useNearEnd.accept(ends.getFirst());
        then.accept(new Left(ends.getLast(), input, tls));
    }
}
