package pgring.bench.load;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.StandardSocketOptions;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.List;
import pgring.wire.MessageReader;
import pgring.wire.MessageWriter;
import pgring.wire.PgError;

/** A blocking client that is small enough to have 16,384 of. An interrupt ends any wait and closes it. */
public final class Client implements Closeable {
    private static final int PROTOCOL_3 = 3 << 16;
    private static final int SSL_REQUEST = 80877103;
    private static final int MAX_MESSAGE_BYTES = 1 << 20;
    private static final int BUFFER_BYTES = 512;
    private static final int AUTH_OK = 0;
    private static final int AUTH_SASL = 10;
    private static final int AUTH_SASL_CONTINUE = 11;
    private static final int AUTH_SASL_FINAL = 12;

    private final SocketChannel channel;
    private final DataInputStream in;
    private final OutputStream out;
    private final MessageWriter writer = new MessageWriter();
    private MessageReader body = new MessageReader();

    private Client(SocketChannel channel, InputStream in, OutputStream out) {
        this.channel = channel;
        this.in = new DataInputStream(new BufferedInputStream(in, BUFFER_BYTES));
        this.out = out;
    }

    static Client logIn(SocketChannel channel, Login login, String database, String user, String applicationName)
            throws IOException {
        Client client = new Client(channel, Channels.newInputStream(channel), Channels.newOutputStream(channel));
        if (login == Login.TLS) {
            client = client.secure();
        }
        client.start(login, database, user, applicationName);
        return client;
    }

    private Client secure() throws IOException {
        send(writer.beginUntyped().int32(SSL_REQUEST));
        if (in.read() != 'S') {
            throw new IOException("the target refused TLS");
        }
        Socket socket = ClientTls.handshake(channel.socket());
        return new Client(channel, socket.getInputStream(), socket.getOutputStream());
    }

    private void start(Login login, String database, String user, String applicationName) throws IOException {
        writer.beginUntyped().int32(PROTOCOL_3).string("user").string(user);
        writer.string("database").string(database);
        send(writer.string("application_name").string(applicationName).int8(0));
        Scram scram = new Scram();
        boolean proven = false;
        for (int type = receive(); type != 'Z'; type = receive()) {
            if (type == 'E') {
                throw error();
            }
            if (type == 'R') {
                proven |= authenticate(scram);
            }
        }
        if (login != Login.TRUST && !proven) {
            throw new IOException("the target let the client in without SCRAM");
        }
    }

    /** Takes one step, and returns whether it completed SCRAM. */
    private boolean authenticate(Scram scram) throws IOException {
        int request = body.int32();
        String data = new String(body.bytes(body.remaining()), UTF_8);
        switch (request) {
            case AUTH_OK -> {}
            case AUTH_SASL ->
                send(writer.begin('p')
                        .string("SCRAM-SHA-256")
                        .value(scram.first().getBytes(UTF_8)));
            case AUTH_SASL_CONTINUE ->
                send(writer.begin('p').bytes(scram.answer(data).getBytes(UTF_8)));
            case AUTH_SASL_FINAL -> scram.verify(data);
            default -> throw new IOException("unsupported authentication request " + request);
        }
        return request == AUTH_SASL_FINAL;
    }

    /** Runs a simple query and returns its last row, if any. */
    public List<String> query(String sql) throws IOException {
        send(writer.begin('Q').string(sql));
        return result();
    }

    /** Prepares a named statement without parameters, and runs it. */
    public void prepareAndRun(String name, String sql) throws IOException {
        writer.begin('P').string(name).string(sql).int16(0).end();
        writer.begin('B').string("").string(name).int16(0).int16(0).int16(0).end();
        writer.begin('E').string("").int32(0).end();
        send(writer.begin('S'));
        result();
    }

    public void awaitNotification() throws IOException {
        for (int type = receive(); type != 'A'; type = receive()) {
            if (type == 'E') {
                throw error();
            }
        }
    }

    private List<String> result() throws IOException {
        List<String> row = new ArrayList<>();
        ServerError failure = null;
        for (int type = receive(); type != 'Z'; type = receive()) {
            if (type == 'E') {
                failure = error();
            } else if (type == 'D') {
                row.clear();
                for (int columns = body.int16(); columns > 0; columns--) {
                    byte[] value = body.value();
                    row.add(value == null ? "" : new String(value, UTF_8));
                }
            }
        }
        if (failure != null) {
            throw failure;
        }
        return row;
    }

    /** Says goodbye and waits until the target has let go, so that the next round starts clean. */
    public void leave() throws IOException {
        try {
            send(writer.begin('X'));
            awaitEnd();
        } finally {
            close();
        }
    }

    private void awaitEnd() throws IOException {
        try {
            in.transferTo(OutputStream.nullOutputStream());
        } catch (IOException e) {
            // Odyssey lets go with a reset. Only running out of time is a failure here.
            if (Thread.currentThread().isInterrupted()) {
                throw e;
            }
        }
    }

    @Override
    public void close() throws IOException {
        try (channel) {
            if (channel.isOpen() && channel.getLocalAddress() instanceof InetSocketAddress) {
                // A reset leaves no TIME_WAIT behind, of which a few storms would make enough to run out of ports.
                channel.configureBlocking(true);
                channel.setOption(StandardSocketOptions.SO_LINGER, 0);
            }
        }
    }

    private void send(MessageWriter message) throws IOException {
        out.write(message.end().toBytes());
    }

    private int receive() throws IOException {
        int type = in.read();
        if (type < 0) {
            throw new EOFException("the target closed the connection");
        }
        int length = in.readInt() - Integer.BYTES;
        if (length < 0 || length > MAX_MESSAGE_BYTES) {
            throw new IOException("the target sent a message of " + length + " bytes");
        }
        byte[] bytes = new byte[length];
        in.readFully(bytes);
        body = new MessageReader(bytes);
        return type;
    }

    /** Returns the error of a query, and throws one that ends the connection. */
    private ServerError error() throws ServerError {
        PgError error = PgError.read(body);
        if (error.isFatal()) {
            throw new ServerError("FATAL", error.sqlState() + " " + error.message());
        }
        return new ServerError(error.sqlState(), error.message());
    }
}
