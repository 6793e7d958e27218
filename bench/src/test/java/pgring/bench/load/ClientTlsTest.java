package pgring.bench.load;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.FutureTask;
import javax.net.ssl.SSLSocket;
import org.junit.jupiter.api.Test;
import pgring.testkit.Certificates;

class ClientTlsTest {
    @Test
    void aTargetThatIssuesTicketsGetsNoCheaperHandshake() throws Exception {
        Certificates authority = new Certificates();
        InetAddress host = InetAddress.ofLiteral(Endpoint.HOST);
        try (ServerSocket listener = authority
                .context(authority.localhost())
                .getServerSocketFactory()
                .createServerSocket(0, 1, host)) {
            for (int login = 0; login < 3; login++) {
                FutureTask<Void> served = new FutureTask<>(() -> {
                    try (Socket socket = listener.accept()) {
                        socket.getOutputStream().write('x');
                        socket.getInputStream().read();
                    }
                    return null;
                });
                Thread.startVirtualThread(served);
                long startMs = System.currentTimeMillis();
                try (SSLSocket socket = ClientTls.handshake(new Socket(host, listener.getLocalPort()))) {
                    // Reading takes in the ticket. A resumed session would be as old as the first.
                    assertThat(socket.getInputStream().read()).isEqualTo('x');
                    assertThat(socket.getSession().getCreationTime()).isGreaterThanOrEqualTo(startMs);
                    socket.getOutputStream().write('y');
                    served.get();
                }
            }
        }
    }
}
