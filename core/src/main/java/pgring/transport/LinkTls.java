package pgring.transport;

import org.agrona.DirectBuffer;
import org.agrona.MutableDirectBuffer;
import org.jspecify.annotations.Nullable;
import pgring.tls.TlsContext;
import pgring.tls.TlsStream;

/** Joins a link to its TLS stream, whose handshake takes its steps on other threads. */
final class LinkTls implements TlsStream.Events {
    final TlsStream stream;

    private final Link link;
    private final boolean fromClient;
    private boolean stepping;
    private @Nullable Runnable afterHandshake;

    LinkTls(Link link, TlsContext context, boolean direct) {
        this.link = link;
        fromClient = true;
        stream = TlsStream.accept(context, direct, this);
    }

    LinkTls(Link link, TlsContext context, String host) {
        this.link = link;
        fromClient = false;
        stream = TlsStream.connect(context, host, this);
    }

    /** A client may send the end of its handshake, a cancel request and its close together. */
    boolean mayHoldLastWords() {
        return fromClient && stepping;
    }

    /** Runs this once the handshake has got as far as the bytes at hand take it. */
    void afterSteps(Runnable then) {
        afterHandshake = then;
    }

    @Override
    public void sendCiphertext(DirectBuffer buffer, int offset, int length) {
        link.write(buffer, offset, length);
    }

    @Override
    public void onPlaintext(MutableDirectBuffer buffer, int offset, int length) {
        link.accept(buffer, offset, length);
    }

    @Override
    public void onHandshakeDone() {
        link.owner().onSecured();
    }

    @Override
    public void onTlsClosed(@Nullable String failure) {
        link.onTlsClosed(failure);
    }

    @Override
    public void offload(Runnable work) {
        stepping = true;
        link.transport().handshakes.run(work, () -> {
            stepping = false;
            stream.resume(link.transport().scratch);
            if (!stepping && afterHandshake != null) {
                afterHandshake.run();
            }
        });
    }
}
