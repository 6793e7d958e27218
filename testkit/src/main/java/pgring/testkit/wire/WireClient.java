package pgring.testkit.wire;

import java.io.EOFException;
import java.io.UncheckedIOException;
import java.net.SocketTimeoutException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.locks.LockSupport;
import javax.net.ssl.SSLSession;
import org.jspecify.annotations.Nullable;

/**
 * One connection, made by {@link Login}. It sends exactly the bytes it is given. I/O failures, timeouts and an unexpected
 * close are thrown as {@link UncheckedIOException}. One thread may send while another reads.
 */
public final class WireClient implements AutoCloseable {
    private final Login login;
    private final Link link;
    private final Authenticator authenticator;
    private final Map<String, String> parameters = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    private byte[] key = new byte[0];
    private Reply greeting = new Reply(List.of());
    private @Nullable Transcript transcript;
    private @Nullable Message last;

    WireClient(Login login, Link link, Authenticator authenticator) {
        this.login = login;
        this.link = link;
        this.authenticator = authenticator;
    }

    /** Completes a login whose StartupMessage has been sent, or throws {@link ServerError}. */
    public WireClient authenticate() {
        List<Message> messages = new ArrayList<>();
        do {
            messages.add(read());
            if (messages.getLast().type() == 'E') {
                throw new ServerError(messages.getLast());
            } else if (messages.getLast().type() == 'R') {
                send(authenticator.answer(messages.getLast(), link.session()));
            }
        } while (messages.getLast().type() != 'Z');
        greeting = new Reply(messages);
        return this;
    }

    /** Adds all later messages to the transcript, except ParameterStatus, whose timing a server is free to choose. */
    public WireClient recordInto(Transcript destination) {
        transcript = destination;
        return this;
    }

    /** Sends the messages in one write. */
    public WireClient send(byte[]... messages) {
        link.write(messages.length == 1 ? messages[0] : Frontend.concat(messages));
        return this;
    }

    /** Sends one byte at a time, pausing so that they arrive apart. */
    public WireClient trickle(byte[]... messages) {
        for (byte value : Frontend.concat(messages)) {
            link.write(new byte[] {value});
            LockSupport.parkNanos(500_000);
        }
        return this;
    }

    /** The one-byte answer to an SSLRequest or GSSENCRequest, or -1 if the server closed the connection. */
    public int readByte() {
        return link.read();
    }

    public Message read() {
        int type = link.read();
        if (type < 0) {
            throw new UncheckedIOException(new EOFException("the server closed the connection after " + last));
        }
        var message = new Message((char) type, link.readBody());
        last = message;
        if (type == 'S') {
            parameters.put(message.strings(0).get(0), message.strings(0).get(1));
        } else if (type == 'K') {
            key = message.body();
        } else if (transcript != null) {
            transcript.add(message);
        }
        return message;
    }

    /** Reads up to and including the first message of this type. */
    public Reply until(char type) {
        List<Message> messages = new ArrayList<>();
        do {
            messages.add(read());
        } while (messages.getLast().type() != type);
        return new Reply(messages);
    }

    /** Reads up to the next ReadyForQuery. */
    public Reply ready() {
        return until('Z');
    }

    /** Reads until the server closes or resets the connection. */
    public Reply untilClosed() {
        List<Message> messages = new ArrayList<>();
        try {
            while (true) {
                messages.add(read());
            }
        } catch (UncheckedIOException end) {
            if (end.getCause() instanceof SocketTimeoutException) {
                throw new IllegalStateException("the connection stayed open after " + last, end);
            }
            return new Reply(messages);
        }
    }

    /** Whether a read would find bytes at once. Not for Unix sockets. */
    public boolean hasInput() {
        return link.hasInput();
    }

    /** Runs a simple query. An error is part of the reply. */
    public Reply query(String sql) {
        return send(Frontend.query(sql)).ready();
    }

    /** Runs a simple query that must succeed, and returns the first column of its last row if it has one. */
    public @Nullable String value(String sql) {
        return query(sql).value();
    }

    /** Sends the messages and a Sync, and reads up to the first ReadyForQuery. */
    public Reply batch(byte[]... messages) {
        return send(Frontend.concat(messages), Frontend.sync()).ready();
    }

    /** The latest ParameterStatus of this name. */
    public @Nullable String parameter(String name) {
        return parameters.get(name);
    }

    public Map<String, String> parameters() {
        return Collections.unmodifiableMap(parameters);
    }

    /** All that the server sent during login. */
    public Reply greeting() {
        return greeting;
    }

    /** What the server asked for: trust, password, md5, SCRAM-SHA-256 or SCRAM-SHA-256-PLUS. */
    public String authenticationMethod() {
        return authenticator.method();
    }

    public Optional<SSLSession> tlsSession() {
        return link.session();
    }

    /** The body of BackendKeyData: a process id and a secret. */
    public byte[] cancelKey() {
        return key.clone();
    }

    /** Cancels this connection's query, and returns once the server has closed the request's connection. */
    public void cancel() {
        login.cancel(key);
    }

    /** Ends the sending half only. */
    public void shutdownOutput() {
        link.shutdownOutput();
    }

    /** Vanishes without a Terminate. */
    public void drop() {
        link.close();
    }

    /** Vanishes with a TCP reset. */
    public void reset() {
        link.reset();
    }

    /** Sends Terminate if logged in and still connected, and closes. */
    @Override
    public void close() {
        try {
            if (!greeting.messages().isEmpty()) {
                link.write(Frontend.terminate());
            }
        } catch (UncheckedIOException alreadyClosed) {
            // There is nobody left to say goodbye to.
        } finally {
            link.close();
        }
    }
}
