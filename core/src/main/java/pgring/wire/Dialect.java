package pgring.wire;

import pgring.sql.ClientEncoding;
import pgring.sql.Reach;
import pgring.sql.SqlScanner;

/** What decides how SQL is read: the reported settings that say where a string ends, and what its names lead to. */
public record Dialect(boolean standardStrings, ClientEncoding encoding, Reach reach) {
    public static Dialect of(Parameters reported) {
        String encoding = reported.get("client_encoding");
        return new Dialect(
                !"off".equals(reported.get("standard_conforming_strings")),
                encoding == null ? ClientEncoding.UTF8 : ClientEncoding.named(encoding),
                Reach.NONE);
    }

    public Dialect with(Reach known) {
        return known.equals(reach) ? this : new Dialect(standardStrings, encoding, known);
    }

    public void begin(SqlScanner scanner) {
        scanner.begin(standardStrings, encoding, reach);
    }
}
