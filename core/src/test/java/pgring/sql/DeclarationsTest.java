package pgring.sql;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.Collectors;
import org.agrona.concurrent.UnsafeBuffer;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DeclarationsTest {
    @ParameterizedTest
    @CsvSource(delimiter = '#', quoteCharacter = '`', textBlock = """
            t.price           # declare p t.price%type; begin update u set n = 1; end
            t.Price           # DECLARE p CONSTANT T."Price" % TYPE := 1; BEGIN END
            s.t.price         # declare p app.t.price%type; begin end
            t. u.             # <<top>> declare a t%rowtype; b u[] default '{}'; begin end
            mood. s.t.        # declare m mood not null := 'x'; begin declare r app.t; begin end; end
            mood. t.          # declare a t; declare m mood; begin end
            t.                # declare n int := 1; c cursor for select * from u; r t; m n%type; begin end
            d. t.v            # declare c no scroll cursor (n numeric(9, 2), p d, q t.v%type) for select f(a, b c); begin end
            date.             # declare r date%rowtype; d date; begin end
            ``                # begin execute 'declare r t'; update t set n = 1; end
            """)
    void findsTheNamesThatAVariablesTypeDependsOn(String expected, String body) {
        Vocabulary words = new Vocabulary();
        var _ = new SqlScanner().scanRoutine(new UnsafeBuffer(body.getBytes(UTF_8)), Reach.NONE, words);

        assertThat(words.declared.stream()
                        .map(type -> (type.qualified() ? "s." : "") + type.name() + "." + type.column())
                        .sorted()
                        .collect(Collectors.joining(" ")))
                .isEqualTo(expected);
    }
}
