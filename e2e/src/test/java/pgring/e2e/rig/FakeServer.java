package pgring.e2e.rig;

import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import pgring.testkit.Io;
import pgring.testkit.wire.Body;
import pgring.testkit.wire.Frontend;

/** A scripted stand-in for PostgreSQL on loopback, for behaviour that a real one cannot be made to show on demand. */
public final class FakeServer implements AutoCloseable {
    private final ServerSocket listener = Io.get(() -> new ServerSocket(0, 100, InetAddress.ofLiteral(Io.LOOPBACK)));
    private final List<Socket> accepted = new CopyOnWriteArrayList<>();

    /** What to do once a connection's first packet has been read. The connection stays open afterwards. */
    public interface Script {
        void play(Socket socket, int number) throws IOException;
    }

    public FakeServer(Script script) {
        Thread.startVirtualThread(() -> {
            try {
                while (true) {
                    Socket socket = listener.accept();
                    accepted.add(socket);
                    int number = accepted.size();
                    Thread.startVirtualThread(() -> serve(script, socket, number));
                }
            } catch (IOException closed) {
                // The test is over.
            }
        });
    }

    /** The settings of a [databases] entry that lead here. */
    public String target() {
        return "port=" + listener.getLocalPort();
    }

    public int connections() {
        return accepted.size();
    }

    /** The messages of a login that needs no password. */
    public static byte[] greeting() {
        return Frontend.concat(
                new Body().int32(0).frame('R'),
                new Body().text("server_version").text("18.0").frame('S'),
                new Body().int32(1).int32(1).frame('K'),
                new Body().int8('I').frame('Z'));
    }

    public static byte[] fatal(String sqlState) {
        return new Body()
                .text("SFATAL")
                .text("C" + sqlState)
                .text("Mscripted refusal")
                .int8(0)
                .frame('E');
    }

    @Override
    public void close() throws IOException {
        listener.close();
        for (Socket socket : accepted) {
            socket.close();
        }
    }

    private static void serve(Script script, Socket socket, int number) {
        try {
            var in = new DataInputStream(socket.getInputStream());
            in.skipNBytes(in.readInt() - 4);
            script.play(socket, number);
        } catch (IOException hungUp) {
            // The pooler may close whenever it likes; the test judges by what its clients see.
        }
    }
}
