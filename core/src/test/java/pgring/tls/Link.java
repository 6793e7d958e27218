package pgring.tls;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.function.IntSupplier;
import org.agrona.concurrent.UnsafeBuffer;

/** Two streams on one scratch, joined in memory. */
final class Link {
    final TlsScratch scratch = new TlsScratch();
    final End client = new End(scratch);
    final End server = new End(scratch);
    IntSupplier readSize = () -> Integer.MAX_VALUE;

    Link(TlsContext connecting, TlsContext accepting, String host) {
        client.stream = TlsStream.connect(connecting, host, client);
        server.stream = TlsStream.accept(accepting, true, server);
        server.stream.begin();
        client.stream.begin();
    }

    /** Delivers bytes and runs work until there is none of either. */
    Link settle() {
        boolean progress = true;
        while (progress) {
            progress = client.work() || deliver(client, server) || deliver(server, client) || server.work();
        }
        return this;
    }

    Link assertWorks() {
        assertThat(client.events).containsExactly("done");
        assertThat(server.events).containsExactly("done");
        client.send("ping");
        server.send("pong");
        settle();
        assertThat(server.text()).endsWith("ping");
        assertThat(client.text()).endsWith("pong");
        return this;
    }

    private boolean deliver(End from, End to) {
        byte[] bytes = from.takeOutbox();
        UnsafeBuffer buffer =
                new UnsafeBuffer(ByteBuffer.allocateDirect(bytes.length).put(bytes));
        int offset = 0;
        while (offset < bytes.length) {
            int length = Math.min(readSize.getAsInt(), bytes.length - offset);
            to.stream.receive(scratch, buffer, offset, length);
            offset += length;
            if (length % 3 == 0) {
                to.work();
            }
        }
        return bytes.length > 0;
    }
}
