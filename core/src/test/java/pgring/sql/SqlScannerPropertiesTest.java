package pgring.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static pgring.sql.Scans.scan;

import java.nio.charset.StandardCharsets;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.IntRange;

class SqlScannerPropertiesTest {
    private final SqlScanner reused = new SqlScanner();

    @Provide
    Arbitrary<String> soup() {
        String pieces =
                " | | |\n|;|;|'|''|\"|\\|$|$$|$a$|$1|--|/*|*/|(|)|,|.|=|=>|::|-|e|u&|x|1|é|\\x5|set |local |app.x"
                        + "|do |begin |atomic |end|create |function |temp |set_config(|true|execute |prepare |unlisten |select ";
        return Arbitraries.of(pieces.split("\\|", -1)).list().ofMaxSize(40).map(list -> String.join("", list));
    }

    @Property(tries = 5_000, seed = "1")
    void theVerdictDependsNeitherOnChunksNorOnEarlierTexts(
            @ForAll("soup") String sql,
            @ForAll boolean standardStrings,
            @ForAll ClientEncoding encoding,
            @ForAll @IntRange(min = 1, max = 12) int chunk) {
        byte[] bytes = sql.getBytes(StandardCharsets.UTF_8);
        assertThat(scan(reused, bytes, standardStrings, encoding, chunk))
                .isEqualTo(scan(new SqlScanner(), bytes, standardStrings, encoding, 1 << 20));
    }

    @Property(tries = 2_000, seed = "1")
    void quotedTextNeitherHasNorHidesAnEffect(@ForAll("soup") String text, @ForAll @IntRange(max = 4) int form) {
        String quoted = switch (form) {
            case 0 -> "'" + text.replace("'", "''") + "'";
            case 1 -> "E'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'";
            case 2 -> "$q$" + text + "$q$";
            case 3 -> "\"c" + text.replace("\"", "\"\"") + "\"";
            default -> "1 --" + text.replace('\n', ' ') + "\n";
        };
        assertThat(scan("select " + quoted).effects()).isEqualTo(Effect.NOT_ONLY_LISTEN);
        assertThat(scan("select " + quoted + "; set app.after = 1").customSettings())
                .containsExactly("app.after");
    }
}
