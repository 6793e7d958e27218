package pgring.proxy;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.agrona.concurrent.UnsafeBuffer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import pgring.proxy.ProxyResult.Header;
import pgring.proxy.ProxyResult.Invalid;
import pgring.proxy.ProxyResult.NeedMore;

class ProxyParserTest {
    private static final String SIGNATURE = "0d0a0d0a000d0a515549540a";
    private static final String TCP4_ADDRESSES = "c0000201 c0000202 c350 1920";

    @Test
    void readsTextHeaders() {
        assertHeader(text("PROXY TCP4 192.0.2.1 192.0.2.2 50000 6432\r\n"), "192.0.2.1", "192.0.2.2");
        assertHeader(text("PROXY TCP6 2001:db8::1 ::1 50000 6432\r\n"), "2001:db8::1", "::1");
        assertHeader(text("PROXY TCP6 ::ffff:192.0.2.1 ::1 50000 6432\r\n"), "192.0.2.1", "::1");
        assertHeader(text("PROXY UNKNOWN\r\n"), null, null);
        assertHeader(text("PROXY UNKNOWN " + "x".repeat(91) + "\r\n"), null, null);
    }

    @Test
    void readsBinaryHeadersAndSkipsTheirExtensions() {
        assertHeader(binary("21 11 000c " + TCP4_ADDRESSES), "192.0.2.1", "192.0.2.2");
        assertHeader(binary("21 11 0011 " + TCP4_ADDRESSES + " ea 0002 0102"), "192.0.2.1", "192.0.2.2");
        assertHeader(
                binary("21 21 0024 20010db8" + "00".repeat(11) + "01" + "00".repeat(15) + "01 c350 1920"),
                "2001:db8::1",
                "::1");
    }

    @Test
    void healthChecksAndUnixClientsKeepTheSocketsAddress() {
        assertHeader(binary("20 00 0000"), null, null);
        assertHeader(binary("20 11 000c " + TCP4_ADDRESSES), null, null);
        assertHeader(binary("21 00 0000"), null, null);
        assertHeader(binary("21 31 00d8" + "00".repeat(216)), null, null);
    }

    @ParameterizedTest
    @CsvSource({
        "PROXY UDP4 192.0.2.1 192.0.2.2 1 2, names a protocol other than",
        "'PROXY ', names a protocol other than",
        "PROXY TCP4 192.0.2.1 192.0.2.2 1, needs two addresses",
        "PROXY TCP4 192.0.2.1  192.0.2.2 1 2, needs two addresses",
        "PROXY TCP4 localhost 192.0.2.2 1 2, malformed",
        "PROXY TCP4 192.0.2.256 192.0.2.2 1 2, malformed",
        "PROXY TCP4 010.0.2.1 192.0.2.2 1 2, malformed",
        "PROXY TCP4 ::1 192.0.2.2 1 2, malformed",
        "PROXY TCP6 192.0.2.1 ::1 1 2, malformed",
        "PROXY TCP6 fe80::1%lo ::1 1 2, malformed",
        "PROXY TCP4 192.0.2.1 192.0.2.2 65536 2, malformed",
        "PROXY TCP4 192.0.2.1 192.0.2.2 1 -2, malformed"
    })
    void refusesABadLine(String line, String reason) {
        assertInvalid(text(line + "\r\n"), reason);
    }

    @Test
    void refusesWithoutWaitingForMore() {
        assertInvalid(new byte[] {0}, "expected a PROXY protocol header");
        assertInvalid(text("POST"), "expected a PROXY protocol header");
        assertInvalid(text("PROXY UNKNOWN\n"), "does not end in CRLF");
        assertInvalid(text("PROXY " + "x".repeat(101)), "longer than 107 bytes");
        assertInvalid(binary("11 11 000c"), "unknown version or command");
        assertInvalid(binary("22 11 000c"), "unknown version or command");
        assertInvalid(binary("21 12 000c"), "other than TCP");
        assertInvalid(binary("21 11 000b"), "too short");
        assertInvalid(binary("21 21 000c"), "too short");
        assertInvalid(binary("21 11 ffff"), "longer than 4096 bytes");
    }

    @Property(tries = 500)
    void aVerdictOnDamagedBytesNeverChangesAsMoreArrive(@ForAll Random random) {
        byte[] header = random.nextBoolean()
                ? text("PROXY TCP6 2001:db8::1 ::1 50000 6432\r\n")
                : binary("21 11 000c " + TCP4_ADDRESSES);
        byte[] bytes = Arrays.copyOf(header, header.length + 100);
        bytes[random.nextInt(header.length)] = (byte) random.nextInt();

        ProxyResult verdict = new NeedMore();
        for (int length = 0; length <= bytes.length; length++) {
            ProxyResult result = parse(Arrays.copyOf(bytes, length));
            assertThat(verdict).isIn(new NeedMore(), result);
            verdict = result;
        }
    }

    /** Every prefix asks for more, and the client's own bytes after the header change nothing. */
    private static void assertHeader(byte[] header, String source, String destination) {
        for (int length = 0; length < header.length; length++) {
            assertThat(parse(Arrays.copyOf(header, length))).isEqualTo(new NeedMore());
        }
        Header expected = new Header(header.length, address(source, 50_000), address(destination, 6432));
        assertThat(parse(header)).isEqualTo(expected);
        assertThat(parse(Arrays.copyOf(header, header.length + 200))).isEqualTo(expected);
    }

    private static void assertInvalid(byte[] bytes, String reason) {
        assertThat(parse(bytes))
                .isInstanceOfSatisfying(
                        Invalid.class, invalid -> assertThat(invalid.reason()).contains(reason));
    }

    /** Parses at an offset, in a buffer that ends with the bytes so that reading past them throws. */
    private static ProxyResult parse(byte[] bytes) {
        UnsafeBuffer buffer = new UnsafeBuffer(new byte[3 + bytes.length]);
        buffer.putBytes(3, bytes);
        return ProxyParser.parse(buffer, 3, bytes.length);
    }

    private static InetSocketAddress address(String host, int port) {
        return host == null ? null : new InetSocketAddress(InetAddress.ofLiteral(host), port);
    }

    private static byte[] text(String header) {
        return header.getBytes(ISO_8859_1);
    }

    private static byte[] binary(String afterSignature) {
        return HexFormat.of().parseHex(SIGNATURE + afterSignature.replace(" ", ""));
    }
}
