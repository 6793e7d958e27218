package pgring.transport;

import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;
import pgring.io.Socket;
import pgring.wire.PgError;

/** One direction of a relay between a TLS link and a plain socket. It reads nothing of what passes. */
final class Splice implements LinkOwner {
    private final Link to;
    private @Nullable Link from;

    private Splice(Link to) {
        this.to = to;
    }

    /** Relays until either side closes. Input that waits in the link goes first. */
    static void join(Link secure, Socket socket) {
        Splice outward = new Splice(secure);
        Link plain = secure.transport().accept(socket, outward);
        Splice inward = new Splice(plain);
        outward.from = plain;
        inward.from = secure;
        plain.block(secure.isCongested());
        secure.block(false);
        secure.handTo(inward);
    }

    @Override
    public int onInput(DirectBuffer buffer, int offset, int length) {
        to.forward(buffer, offset, length);
        return length;
    }

    @Override
    public void onCongestion(boolean congested) {
        to.block(congested);
    }

    @Override
    public void onBadInput(PgError error) {
        if (from != null) {
            from.close();
        }
        to.close();
    }

    @Override
    public void onClosed(@Nullable String failure) {
        to.close();
    }
}
