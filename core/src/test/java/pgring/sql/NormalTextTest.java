package pgring.sql;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashSet;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NormalTextTest {
    private final SqlScanner scanner = new SqlScanner();

    @ParameterizedTest
    @CsvSource(delimiterString = " ==> ", quoteCharacter = '`', textBlock = """
            SELECT  a,b FROM t WHERE id=42; ==> select a, b from t where id = ?
            /* who='me' */ select count( * ) from s . "Big" -- why ==> select count(*) from s."Big"
            select 'it''s', E'a\\'b', $x$ c $x$, U&'d', x'1f', $12 ==> select ?, ?, ?, ?, ?, ?
            select 1e5, 0xBEEF, 1_000, 1.5, -7 ==> select ?, ?, ?, ?, ?
            update t set a = a + -5, b = b-1, c = 'x'-d ==> update t set a = a + ?, b = b - ?, c = ? - d
            select j->>'k', p<->q, a>=$1::int ==> select j ->> ?, p <-> q, a >= ?::int
            select 1 where a in (1, -2, 'x', $4) ==> select ? where a in (?)
            select 1 where a not in ($1::int,$2::int) ==> select ? where a not in (?::int)
            select 1 where (a, b) in ((1, 2), (3, 4)) ==> select ? where (a, b) in ((?, ?))
            select array[1, 2, 3], f(1, 2) ==> select array[?], f(?, ?)
            insert into t (a, b) values (1, null), (2, true) ==> insert into t(a, b) values (?, ?)
            select a is not null, b is true, c = false ==> select a is not null, b is true, c = ?
            alter role r password 'secret' ==> alter role r password ?
            do $$ begin perform f('secret'); end $$ ==> do ?
            select 'never closed ==> select ?
            set a.b = secret; SET c TO "x", y; select d ==> set a.b = ?; set c to ?, ?; select d
            begin;commit; ==> begin; commit
            """)
    void keepsTheShapeAndNoConstant(String sql, String normal) {
        long whole = fingerprint(sql);
        assertThat(scanner.normalText()).isEqualTo(normal);
        Scans.scan(scanner, sql.getBytes(UTF_8), true, ClientEncoding.UTF8, 1);
        assertThat(scanner.fingerprint()).isEqualTo(whole);
    }

    @Test
    void theLengthOfAListDoesNotMatter() {
        assertThat(fingerprint("select a from t where b in (1" + ", 22".repeat(50_000) + ") and c = 1"))
                .isEqualTo(fingerprint("SELECT a FROM t WHERE b IN ($1) AND c = $2"));
    }

    @Test
    void namesMatterEvenBeyondWhatIsShown() {
        Set<Long> seen = new HashSet<>();
        for (int i = 0; i < 3000; i++) {
            assertThat(seen.add(fingerprint("select a from t" + i))).isTrue();
            assertThat(seen.add(fingerprint("select " + "abc + ".repeat(i) + "x, " + "d + ".repeat(3000 - i))))
                    .isTrue();
        }
        assertThat(scanner.normalText()).hasSize(NormalText.SHOWN_BYTES + 3).endsWith("...");
    }

    private long fingerprint(String sql) {
        Scans.scan(scanner, (sql + "\0").getBytes(UTF_8), true, ClientEncoding.UTF8, 1 << 30);
        return scanner.fingerprint();
    }
}
