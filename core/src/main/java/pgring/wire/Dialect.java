package pgring.wire;

import java.util.Objects;
import pgring.sql.ClientEncoding;
import pgring.sql.Reach;
import pgring.sql.SqlScanner;

/** What decides how SQL is read: the reported settings that say where a string ends, and what its names lead to. */
public record Dialect(boolean standardStrings, String encodingName, ClientEncoding encoding, Reach reach) {
    public static Dialect of(Parameters reported) {
        String encoding = Objects.requireNonNullElse(reported.get("client_encoding"), "UTF8");
        return new Dialect(
                !"off".equals(reported.get("standard_conforming_strings")),
                encoding,
                ClientEncoding.named(encoding),
                Reach.NONE);
    }

    public Dialect with(Reach known) {
        return known.equals(reach) ? this : new Dialect(standardStrings, encodingName, encoding, known);
    }

    public void begin(SqlScanner scanner) {
        scanner.begin(standardStrings, encoding, reach);
    }
}
