package pgring.bench.load;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.DataInputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Path;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import pgring.wire.MessageWriter;

class ClientTest {
    @Test
    void aTargetMayAnswerTerminateWithAReset() throws Exception {
        try (ServerSocket listener = new ServerSocket(0, 1, InetAddress.ofLiteral(Endpoint.HOST))) {
            FutureTask<Integer> lastMessage = new FutureTask<>(() -> {
                try (Socket socket = listener.accept()) {
                    socket.setSoLinger(true, 0);
                    DataInputStream in = new DataInputStream(socket.getInputStream());
                    in.skipNBytes(in.readInt() - Integer.BYTES);
                    MessageWriter greeting =
                            new MessageWriter().begin('R').int32(0).end().readyForQuery('I');
                    socket.getOutputStream().write(greeting.toBytes());
                    return in.read();
                }
            });
            Thread.startVirtualThread(lastMessage);
            new Dialer(new Endpoint(listener.getLocalPort(), Path.of("")), Login.TRUST)
                    .open()
                    .leave();
            assertThat(lastMessage.get()).isEqualTo('X');
        }
    }
}
