package pgring.tls;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import org.agrona.DirectBuffer;
import org.agrona.MutableDirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;

/** One end of a connection: a stream, and a record of its events. */
final class End implements TlsStream.Events {
    interface Reaction {
        void to(DirectBuffer buffer, int offset, int length);
    }

    final ByteArrayOutputStream outbox = new ByteArrayOutputStream();
    final ByteArrayOutputStream received = new ByteArrayOutputStream();
    final Queue<Runnable> offloaded = new ArrayDeque<>();
    /** "done", "closed" or the failure, in order. */
    final List<String> events = new ArrayList<>();

    final TlsScratch scratch;
    TlsStream stream;
    Reaction whenPlaintext = (buffer, offset, length) -> {};

    End(TlsScratch scratch) {
        this.scratch = scratch;
    }

    @Override
    public void sendCiphertext(DirectBuffer buffer, int offset, int length) {
        outbox.writeBytes(copy(buffer, offset, length));
    }

    @Override
    public void onPlaintext(MutableDirectBuffer buffer, int offset, int length) {
        assertThat(events).containsExactly("done");
        whenPlaintext.to(buffer, offset, length);
        received.writeBytes(copy(buffer, offset, length));
    }

    @Override
    public void onHandshakeDone() {
        events.add("done");
    }

    @Override
    public void onTlsClosed(String failure) {
        events.add(failure == null ? "closed" : failure);
    }

    @Override
    public void offload(Runnable work) {
        offloaded.add(work);
    }

    /** Runs one piece of offloaded work, if there is any, on another thread. */
    boolean work() {
        Runnable work = offloaded.poll();
        if (work == null) {
            return false;
        }
        CompletableFuture.runAsync(work, Thread::startVirtualThread).join();
        stream.resume(scratch);
        return true;
    }

    byte[] takeOutbox() {
        byte[] bytes = outbox.toByteArray();
        outbox.reset();
        return bytes;
    }

    void receive(byte[] bytes) {
        stream.receive(scratch, new UnsafeBuffer(bytes), 0, bytes.length);
    }

    void send(byte[] bytes) {
        stream.send(scratch, new UnsafeBuffer(bytes), 0, bytes.length);
    }

    void send(String text) {
        send(text.getBytes(UTF_8));
    }

    String text() {
        return received.toString(UTF_8);
    }

    String failure() {
        assertThat(stream.isOpen()).isFalse();
        return events.getLast();
    }

    private static byte[] copy(DirectBuffer buffer, int offset, int length) {
        byte[] bytes = new byte[length];
        buffer.getBytes(offset, bytes);
        return bytes;
    }
}
