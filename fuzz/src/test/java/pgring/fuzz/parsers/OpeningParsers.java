package pgring.fuzz.parsers;

import org.agrona.concurrent.UnsafeBuffer;
import pgring.proxy.ProxyParser;
import pgring.proxy.ProxyResult;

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
