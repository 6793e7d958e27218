package pgring.statements;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import org.agrona.concurrent.UnsafeBuffer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class QueryTextTest {
    @ParameterizedTest
    @ValueSource(strings = {"select 1", "select 1 ;\n;", "select 'it''s; -- $a$ /*', \"'\"", "select 1 - -1, 'é'"})
    void textWhoseQuotesEndIsPlain(String sql) {
        assertThat(kindOf(sql, true)).isEqualTo(QueryText.PLAIN);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "select '",
                "select ';",
                "select \"'",
                "select '\\'",
                "select $$a$$",
                "select 1 --",
                "select /**/ 1;",
                "a\0b"
            })
    void textThatMayNotEndWhereItSeemsToIsNeverMerged(String sql) {
        assertThat(kindOf(sql, true)).isEqualTo(QueryText.SINGLE);
    }

    @ParameterizedTest
    @ValueSource(strings = {"select 1; select 2", "; select 1", "select $$;$$"})
    void semicolonThatMayPartStatementsKeepsItOutOfBatches(String sql) {
        assertThat(kindOf(sql, true)).isEqualTo(QueryText.OTHER);
    }

    @Test
    void onlyUtf8IsTrustedBeyondAscii() {
        assertThat(kindOf("select 'é'", false)).isEqualTo(QueryText.SINGLE);
    }

    private static QueryText kindOf(String sql, boolean isUtf8) {
        byte[] bytes = sql.getBytes(UTF_8);
        return QueryText.of(new UnsafeBuffer(bytes), 0, bytes.length, isUtf8);
    }
}
