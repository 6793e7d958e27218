package pgring.relay;

import org.agrona.DirectBuffer;
import pgring.sql.SqlScanner;
import pgring.sql.Verdict;
import pgring.wire.Dialect;

/** Scans the SQL of a message that is too large to wait for, up to its terminator. */
final class StreamedText {
    private final SqlScanner scanner = new SqlScanner();
    private boolean ended;

    void begin(Dialect dialect) {
        dialect.begin(scanner);
        ended = false;
    }

    void scan(DirectBuffer buffer, int offset, int length) {
        if (!ended) {
            int textBytes = 0;
            while (textBytes < length && buffer.getByte(offset + textBytes) != 0) {
                textBytes++;
            }
            ended = textBytes < length;
            scanner.scan(buffer, offset, textBytes);
        }
    }

    SqlScanner scanner() {
        return scanner;
    }

    Verdict finish() {
        return scanner.finish();
    }
}
