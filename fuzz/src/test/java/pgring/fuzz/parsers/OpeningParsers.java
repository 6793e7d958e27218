package pgring.fuzz.parsers;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.agrona.concurrent.UnsafeBuffer;
import pgring.proxy.ProxyParser;
import pgring.proxy.ProxyResult;
import pgring.startup.LoginRequest;
import pgring.startup.StartupPacket;
import pgring.testkit.wire.Frontend;
import pgring.wire.MessageWriter;
import pgring.wire.ProtocolViolation;

/** What a connection starts with. */
final class OpeningParsers {
    private OpeningParsers() {}

    static Parser proxyHeader() {
        String binary = "\r\n\r\n\0\r\nQUIT\n";
        return Parser.ofText(
                "proxy",
                OpeningParsers::readProxyHeader,
                "PROXY TCP4 192.0.2.1 192.0.2.2 50000 6432\r\nrest",
                "PROXY TCP6 2001:db8::1 ::ffff:192.0.2.2 1 65535\r\n",
                "PROXY UNKNOWN anything\r\n",
                binary + "\41\21\0\20\300\0\2\1\300\0\2\2\1\1\2\2\4\0\1\0",
                binary + "\41\41\0\44" + "\1".repeat(36),
                binary + "\40\0\0\0");
    }

    static Parser startupPacket() {
        Map<String, String> parameters = new TreeMap<>(Map.of(
                "user", "u",
                "database", "d",
                "replication", "database",
                "_pq_.extension", "1",
                "options", "-c work_mem=1MB --app.x=a\\ b -cDateStyle=ISO"));
        return new Parser(
                "startup",
                OpeningParsers::readStartupPacket,
                List.of(
                        Frontend.startup(Frontend.PROTOCOL_3_0, Map.of("user", "u")),
                        Frontend.startup(Frontend.PROTOCOL_3_2 + 1, parameters),
                        Frontend.sslRequest(),
                        Frontend.gssEncRequest(),
                        Frontend.cancelRequest(new byte[36])));
    }

    /** Also reads the input with its length put right, since most damage changes the length. */
    private static void readStartupPacket(byte[] input) {
        if (input.length >= 4) {
            readWholePacket(new UnsafeBuffer(input));
            readWholePacket(new UnsafeBuffer(
                    ByteBuffer.wrap(input.clone()).putInt(input.length).array()));
        }
    }

    private static void readWholePacket(UnsafeBuffer bytes) {
        try {
            if (StartupPacket.length(bytes, 0) <= bytes.capacity()
                    && StartupPacket.read(bytes, 0) instanceof StartupPacket.Login login) {
                LoginRequest.of(login, _ -> false, _ -> false).writeNegotiation(new MessageWriter());
            }
        } catch (ProtocolViolation _) {
            // A clean error is an outcome like any other.
        }
    }

    private static void readProxyHeader(byte[] input) {
        UnsafeBuffer bytes = new UnsafeBuffer(input);
        ProxyResult result = ProxyParser.parse(bytes, 0, input.length);
        if (result instanceof ProxyResult.NeedMore && input.length >= ProxyParser.MAX_HEADER_BYTES) {
            throw new AssertionError("a header may grow past its limit");
        }
        if (result instanceof ProxyResult.Header header
                && !(ProxyParser.parse(bytes, 0, header.length() - 1) instanceof ProxyResult.NeedMore)) {
            throw new AssertionError("the result depends on the split");
        }
    }
}
