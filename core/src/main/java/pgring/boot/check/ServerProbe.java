package pgring.boot.check;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.security.SecureRandom;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import pgring.auth.AuthStep;
import pgring.auth.Secret;
import pgring.auth.ServerLogin;
import pgring.config.Config;
import pgring.config.Endpoint;
import pgring.tls.TlsContexts;
import pgring.wire.Frames;
import pgring.wire.MessageReader;
import pgring.wire.MessageWriter;
import pgring.wire.PgError;

/** One short, blocking conversation with PostgreSQL, through the same login steps as the pooler's. */
final class ServerProbe implements AutoCloseable {
    private static final int PROTOCOL_3_0 = 3 << 16;
    private static final int MAX_MESSAGE_BYTES = 1 << 20;

    private final ProbeLink link;
    private final MessageWriter out = new MessageWriter();
    private String version = "";

    /** The server, or the login steps, said no. */
    static final class Refusal extends Exception {
        private static final long serialVersionUID = 1L;

        final String sqlState;
        final boolean needsPassword;

        Refusal(PgError error, boolean needsPassword) {
            super(error.message());
            this.sqlState = error.sqlState();
            this.needsPassword = needsPassword;
        }
    }

    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    private record Message(byte type, byte[] body) {}

    ServerProbe(Config config, TlsContexts tls, Endpoint host) throws IOException {
        link = ProbeLink.open(config, tls, host);
    }

    void login(String user, Secret secret, String database, Map<String, String> parameters)
            throws IOException, Refusal {
        Map<String, String> all = new LinkedHashMap<>(parameters);
        all.putAll(Map.of("user", user, "database", database, "application_name", "pgring check"));
        out.beginUntyped().int32(PROTOCOL_3_0);
        all.forEach((name, value) -> out.string(name).string(value));
        link.write(out.int8(0).end().toBytes());

        ServerLogin login = new ServerLogin(user, secret, link.channelBinding(), new SecureRandom());
        for (boolean accepted = false; !accepted; ) {
            Message message = read();
            if (message.type() != 'R') {
                throw new IOException("it does not answer as PostgreSQL does");
            }
            AuthStep step = login.onMessage(message.body());
            switch (step instanceof AuthStep.Slow slow ? slow.work().get() : step) {
                case AuthStep.Send send -> link.write(send.frames());
                case AuthStep.Refused refused -> throw new Refusal(refused.error(), secret.awaitsClientKey());
                case AuthStep.Accepted _ -> accepted = true;
                case AuthStep.Slow _, AuthStep.Later _ -> throw new IllegalStateException("slow work led to more");
            }
        }
        var _ = untilReady();
    }

    /** Runs a query with text parameters, and returns its first value or else the empty string. */
    String firstValue(String sql, String... parameters) throws IOException, Refusal {
        out.begin('P').string("").string(sql).int16(0).end();
        out.begin('B').string("").string("").int16(0).int16(parameters.length);
        Arrays.stream(parameters).forEach(parameter -> out.value(parameter.getBytes(UTF_8)));
        out.int16(0).end().begin('E').string("").int32(1).end();
        link.write(out.begin('S').end().toBytes());
        return untilReady();
    }

    String description() {
        return "PostgreSQL " + version + link.description();
    }

    @Override
    public void close() {
        link.close(version.isEmpty() ? new byte[0] : Frames.of('X', new byte[0]));
    }

    private String untilReady() throws IOException, Refusal {
        byte[] value = null;
        for (Message message = read(); message.type() != 'Z'; message = read()) {
            MessageReader fields = new MessageReader(message.body());
            if (message.type() == 'S' && fields.string().equals("server_version")) {
                version = fields.string();
            } else if (message.type() == 'D' && fields.int16() > 0) {
                value = fields.value();
            }
        }
        return value == null ? "" : new String(value, UTF_8);
    }

    private Message read() throws IOException, Refusal {
        while (true) {
            ByteBuffer header = ByteBuffer.wrap(link.read(Frames.HEADER_BYTES));
            byte type = header.get();
            int length = header.getInt();
            if (length < Integer.BYTES || length > MAX_MESSAGE_BYTES) {
                throw new IOException("it does not answer as PostgreSQL does");
            }
            byte[] body = link.read(length - Integer.BYTES);
            if (type == 'E') {
                throw new Refusal(PgError.read(new MessageReader(body)), false);
            }
            if (type != 'N') {
                return new Message(type, body);
            }
        }
    }
}
