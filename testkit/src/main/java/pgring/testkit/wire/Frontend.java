package pgring.testkit.wire;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The bytes of every message that a client can send. */
public final class Frontend {
    public static final int PROTOCOL_3_0 = 3 << 16;
    public static final int PROTOCOL_3_2 = PROTOCOL_3_0 | 2;

    private Frontend() {}

    public static byte[] startup(int protocol, Map<String, String> parameters) {
        var body = new Body().int32(protocol);
        parameters.forEach((name, value) -> body.text(name).text(value));
        return body.int8(0).packet();
    }

    public static byte[] sslRequest() {
        return new Body().int32(80877103).packet();
    }

    public static byte[] gssEncRequest() {
        return new Body().int32(80877104).packet();
    }

    /** The key is the body of BackendKeyData. */
    public static byte[] cancelRequest(byte[] key) {
        return new Body().int32(80877102).bytes(key).packet();
    }

    public static byte[] password(String password) {
        return new Body().text(password).frame('p');
    }

    public static byte[] saslInitialResponse(String mechanism, String data) {
        return new Body().text(mechanism).value(data).frame('p');
    }

    public static byte[] saslResponse(String data) {
        return frame('p', data.getBytes(UTF_8));
    }

    public static byte[] query(String sql) {
        return new Body().text(sql).frame('Q');
    }

    public static byte[] parse(String name, String sql, int... types) {
        var body = new Body().text(name).text(sql).int16(types.length);
        Arrays.stream(types).forEach(body::int32);
        return body.frame('P');
    }

    /** Binds the unnamed portal. A parameter is null, a byte array, or anything else as text. */
    public static byte[] bind(String statement, @Nullable Object... parameters) {
        return bindPortal("", statement, parameters);
    }

    public static byte[] bindPortal(String portal, String statement, @Nullable Object... parameters) {
        return new Body()
                .text(portal)
                .text(statement)
                .int16(0)
                .values(parameters)
                .int16(0)
                .frame('B');
    }

    /** Binds the unnamed portal with parameters and results in the binary format. */
    public static byte[] bindBinary(String statement, @Nullable Object... parameters) {
        return new Body()
                .text("")
                .text(statement)
                .int16(1)
                .int16(1)
                .values(parameters)
                .int16(1)
                .int16(1)
                .frame('B');
    }

    public static byte[] describe(String statement) {
        return new Body().int8('S').text(statement).frame('D');
    }

    public static byte[] describePortal(String portal) {
        return new Body().int8('P').text(portal).frame('D');
    }

    public static byte[] execute() {
        return execute("", 0);
    }

    public static byte[] execute(String portal, int rowLimit) {
        return new Body().text(portal).int32(rowLimit).frame('E');
    }

    /** Bind and Execute of a prepared statement. */
    public static byte[] run(String statement, @Nullable Object... parameters) {
        return concat(bind(statement, parameters), execute());
    }

    /** Parse, Bind and Execute of the unnamed statement. */
    public static byte[] extended(String sql, @Nullable Object... parameters) {
        return concat(parse("", sql), run("", parameters));
    }

    public static byte[] close(String statement) {
        return new Body().int8('S').text(statement).frame('C');
    }

    public static byte[] closePortal(String portal) {
        return new Body().int8('P').text(portal).frame('C');
    }

    public static byte[] sync() {
        return new Body().frame('S');
    }

    public static byte[] flush() {
        return new Body().frame('H');
    }

    public static byte[] copyData(String data) {
        return frame('d', data.getBytes(UTF_8));
    }

    public static byte[] copyDone() {
        return new Body().frame('c');
    }

    public static byte[] copyFail(String reason) {
        return new Body().text(reason).frame('f');
    }

    public static byte[] functionCall(int oid, @Nullable Object... arguments) {
        return new Body().int32(oid).int16(0).values(arguments).int16(0).frame('F');
    }

    public static byte[] terminate() {
        return new Body().frame('X');
    }

    public static byte[] frame(char type, byte[] body) {
        return new Body().bytes(body).frame(type);
    }

    public static byte[] concat(byte[]... parts) {
        var body = new Body();
        Arrays.stream(parts).forEach(body::bytes);
        return body.toByteArray();
    }
}
