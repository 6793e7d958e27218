package pgring.wire;

import pgring.sql.ClientEncoding;
import pgring.sql.SqlScanner;

/** The reported settings that decide where a string in SQL ends. */
public record Dialect(boolean standardStrings, ClientEncoding encoding) {
    public static Dialect of(Parameters reported) {
        String encoding = reported.get("client_encoding");
        return new Dialect(
                !"off".equals(reported.get("standard_conforming_strings")),
                encoding == null ? ClientEncoding.UTF8 : ClientEncoding.named(encoding));
    }

    public void begin(SqlScanner scanner) {
        scanner.begin(standardStrings, encoding);
    }
}
