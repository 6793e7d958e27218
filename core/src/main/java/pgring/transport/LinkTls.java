package pgring.transport;

import org.agrona.DirectBuffer;
import org.agrona.MutableDirectBuffer;
import org.jspecify.annotations.Nullable;
import pgring.memory.Charge;
import pgring.memory.MemoryKind;
import pgring.tls.TlsContext;
import pgring.tls.TlsStream;

/** Joins a link to its TLS stream, whose handshake takes its steps on other threads. */
final class LinkTls implements TlsStream.Events {
    // What the library allocates: for an open stream, during a handshake, and for a record that has not wholly arrived.
    private static final int OPEN_BYTES = 4 * 1024;
    private static final int HANDSHAKE_BYTES = 8 * 1024;
    private static final int RECORD_BYTES = 17 * 1024;

    final TlsStream stream;
    private final Charge charge = new Charge(MemoryKind.TLS);
    private final RecordTracker records = new RecordTracker();

    private final Link link;

    private boolean stepping;
    private boolean secured;
    private long handshakeInputBytes;
    private @Nullable Runnable afterHandshake;

    LinkTls(Link link, TlsContext context, boolean direct) {
        this.link = link;

        stream = TlsStream.accept(context, direct, this);
    }

    LinkTls(Link link, TlsContext context, String host) {
        this.link = link;

        stream = TlsStream.connect(context, host, this);
    }

    void receive(DirectBuffer buffer, int offset, int length) {
        records.onReceived(buffer, offset, length);
        handshakeInputBytes += secured ? 0 : length;
        count();
        stream.receive(link.transport().scratch, buffer, offset, length);
    }

    /** What it holds beyond an idle stream. A handshake's input may lie both in its backlog and in the library. */
    long heldBytes() {
        return !secured ? HANDSHAKE_BYTES + 2 * handshakeInputBytes : records.isWithinRecord() ? RECORD_BYTES : 0;
    }

    void release() {
        charge.release(link.transport().meter);
    }

    /** With its close, a client may send the end of its handshake and a cancel request, and a server the alert that says why. */
    boolean mayHoldLastWords() {
        return stepping;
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
        secured = true;
        count();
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

    private void count() {
        charge.update(link.transport().meter, OPEN_BYTES + heldBytes());
    }
}
