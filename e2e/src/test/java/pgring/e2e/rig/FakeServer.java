package pgring.e2e.rig;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.DataInputStream;
import java.io.IOException;
import java.io.OutputStream;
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

    /** Sends the greeting, and answers the pooler's own statements until it has read a client's simple Query. */
    public static void serveUntilQuery(Socket socket, byte[] greeting) throws IOException {
        var in = new DataInputStream(socket.getInputStream());
        OutputStream out = socket.getOutputStream();
        out.write(greeting);
        byte[] rows = new byte[0];
        for (int type = 0; type != 'Q'; ) {
            type = in.readByte();
            String body = new String(in.readNBytes(in.readInt() - 4), ISO_8859_1);
            switch (type) {
                case 'P' -> {
                    rows = rowsFor(body);
                    out.write(new Body().frame('1'));
                }
                case 'B' -> out.write(new Body().frame('2'));
                case 'C' -> out.write(new Body().frame('3'));
                case 'E' ->
                    out.write(Frontend.concat(rows, new Body().text("SELECT").frame('C')));
                case 'S' -> out.write(new Body().int8('I').frame('Z'));
                default -> {}
            }
        }
    }

    /** Its role may log in, and its catalog is empty and never changes. */
    private static byte[] rowsFor(String parse) {
        if (parse.contains("pg_roles")) {
            return row("1", "5", "postgres", "10", "true", "", "");
        } else if (parse.contains("SELECT 'moment'")) {
            return row("moment", "scripted", "1:1:");
        }
        return parse.contains("SELECT 'sequences'") ? row("sequences", "", "false") : new byte[0];
    }

    private static byte[] row(String... values) {
        List<String> columns = List.of(values);
        Body row = new Body().int16(columns.size());
        columns.forEach(value -> row.int32(value.length()).bytes(value.getBytes(ISO_8859_1)));
        return row.frame('D');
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
