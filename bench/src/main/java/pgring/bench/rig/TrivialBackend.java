package pgring.bench.rig;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;
import pgring.bench.load.Endpoint;
import pgring.testkit.Io;
import pgring.wire.MessageWriter;

/** Answers every statement with the row {@code 1} at once, so that the pooler is what limits throughput. */
final class TrivialBackend implements Backend {
    private static final int MAX_MESSAGE_BYTES = 1 << 20;
    private static final int PROTOCOL_MAJOR = 3;
    private static final int INT4_OID = 23;
    /** application_name is pgbench's from the start, so that no pooler has to set it before each transaction. */
    private static final Map<String, String> PARAMETERS = Map.of(
            "server_version", "18.0",
            "server_encoding", "UTF8",
            "client_encoding", "UTF8",
            "DateStyle", "ISO, MDY",
            "TimeZone", "UTC",
            "integer_datetimes", "on",
            "standard_conforming_strings", "on",
            "application_name", "pgbench");

    private static final List<String> ONE = List.of("1");

    /** pgring's watch of the catalog demands these rows, and gets those of one that never changes. Each is its statement's label. */
    private static final List<List<String>> CATALOG_ROWS =
            List.of(List.of("moment", "stand-in", "1:1:"), List.of("sequences", "", "false"));

    private final ServerSocket listener;
    private final LongAdder calls = new LongAdder();

    TrivialBackend() throws IOException {
        listener = new ServerSocket(Io.freePort(), 4096, InetAddress.ofLiteral(Endpoint.HOST));
        Thread.ofPlatform().daemon().start(this::accept);
    }

    private void accept() {
        try {
            while (true) {
                Socket socket = listener.accept();
                Thread.ofPlatform().daemon().start(() -> serve(socket));
            }
        } catch (IOException e) {
            if (!listener.isClosed()) {
                throw new UncheckedIOException(e);
            }
        }
    }

    private void serve(Socket socket) {
        try (socket) {
            socket.setTcpNoDelay(true);
            DataInputStream in = new DataInputStream(new BufferedInputStream(socket.getInputStream()));
            MessageWriter out = new MessageWriter();
            // Anything but a StartupMessage is a cancel, or a request for encryption, which no target here makes.
            if (ByteBuffer.wrap(body(in)).getShort() != PROTOCOL_MAJOR) {
                return;
            }
            greet(out);
            socket.getOutputStream().write(out.toBytes());
            List<String> row = ONE;
            for (int type = in.read(); type > 0 && type != 'X'; type = in.read()) {
                byte[] body = body(in);
                if (answer(type, body, row, out)) {
                    socket.getOutputStream().write(out.toBytes());
                }
                if (type == 'P' || type == 'E') {
                    row = type == 'P' ? rowFor(new String(body, ISO_8859_1)) : ONE;
                }
            }
        } catch (IOException _) {
            // The pooler went away, which it reports itself.
        }
    }

    private static List<String> rowFor(String parse) {
        for (List<String> row : CATALOG_ROWS) {
            if (parse.contains("SELECT '" + row.getFirst() + "'")) {
                return row;
            }
        }
        return ONE;
    }

    private static byte[] body(DataInputStream in) throws IOException {
        int length = in.readInt() - Integer.BYTES;
        if (length < 0 || length > MAX_MESSAGE_BYTES) {
            throw new IOException("a message of " + length + " bytes");
        }
        return in.readNBytes(length);
    }

    private static void greet(MessageWriter out) {
        out.begin('R').int32(0).end();
        PARAMETERS.forEach(
                (name, value) -> out.begin('S').string(name).string(value).end());
        out.begin('K').int32(1).int32(1).end().readyForQuery('I');
    }

    /** Adds the reply to one message, and returns whether to send now. */
    private boolean answer(int type, byte[] body, List<String> row, MessageWriter out) throws IOException {
        switch (type) {
            case 'Q' -> row(ONE, description(out)).readyForQuery('I');
            case 'P' -> out.begin('1').end();
            case 'B' -> out.begin('2').end();
            case 'C' -> out.begin('3').end();
            case 'D' -> description(body[0] == 'S' ? out.begin('t').int16(0).end() : out);
            case 'E' -> row(row, out);
            case 'S' -> out.readyForQuery('I');
            case 'H' -> {}
            default -> throw new IOException("unexpected message " + (char) type);
        }
        return type == 'Q' || type == 'S' || type == 'H';
    }

    private static MessageWriter description(MessageWriter out) {
        out.begin('T').int16(1).string("?column?").int32(0).int16(0);
        return out.int32(INT4_OID).int16(Integer.BYTES).int32(-1).int16(0).end();
    }

    private MessageWriter row(List<String> values, MessageWriter out) {
        calls.increment();
        out.begin('D').int16(values.size());
        values.forEach(value -> out.value(value.getBytes(ISO_8859_1)));
        return out.end().begin('C').string("SELECT 1").end();
    }

    @Override
    public Endpoint endpoint() {
        return new Endpoint(listener.getLocalPort(), Path.of("/nonexistent"));
    }

    @Override
    public Work work() {
        return new Work(calls.sum(), 0);
    }

    @Override
    public void close() {
        Io.run(listener::close);
    }
}
