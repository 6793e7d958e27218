package pgring.fuzz.parsers;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.lang.management.ManagementFactory;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;

/**
 * Something that reads bytes from outside. Its reader catches the parser's own kind of error, so whatever it throws is a
 * fault.
 *
 * @param examples valid inputs, from which the fuzzers start
 */
record Parser(String name, Consumer<byte[]> reader, List<byte[]> examples) {
    /** No fuzzer's input is longer. */
    static final int MAX_INPUT_BYTES = 16 * 1024;

    /** Far above what honest work on such an input takes, and far below what a believed length field asks for. */
    private static final long MAX_ALLOCATED_BYTES = 64 << 20;

    private static final com.sun.management.ThreadMXBean THREADS =
            (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();

    static Parser ofText(String name, Consumer<byte[]> reader, String... examples) {
        return new Parser(
                name,
                reader,
                Arrays.stream(examples).map(text -> text.getBytes(ISO_8859_1)).toList());
    }

    static List<Parser> all() {
        return Known.ALL;
    }

    void read(byte[] input) {
        long before = THREADS.getCurrentThreadAllocatedBytes();
        reader.accept(input);
        long allocated = THREADS.getCurrentThreadAllocatedBytes() - before;
        if (allocated > MAX_ALLOCATED_BYTES) {
            throw new AssertionError(name + " allocated " + allocated + " bytes for an input of " + input.length);
        }
    }

    @Override
    public String toString() {
        return name;
    }

    private static final class Known {
        static final List<Parser> ALL = List.of(
                SqlParser.scanner(),
                OpeningParsers.proxyHeader(),
                OpeningParsers.startupPacket(),
                FrameParsers.frames(),
                OperatorParsers.console(),
                OperatorParsers.pem(),
                OperatorParsers.der(),
                AuthParsers.clientMessages(),
                AuthParsers.serverMessages(),
                AuthParsers.secrets(),
                IdentityParsers.bearerMessages(),
                IdentityParsers.tokens(),
                IdentityParsers.tickets(),
                IdentityParsers.options(),
                FileParsers.ini(),
                FileParsers.userlist(),
                FileParsers.hba(),
                FileParsers.ident(),
                FileParsers.url());

        static {
            // Loading classes allocates too, and must not count against an input.
            ALL.forEach(parser -> parser.examples.forEach(parser.reader));
        }
    }
}
