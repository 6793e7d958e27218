package pgring.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static pgring.sql.Scans.scan;

import java.io.IOException;
import java.io.InputStream;
import java.lang.management.ManagementFactory;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.StringTokenizer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.agrona.concurrent.UnsafeBuffer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import pgring.sql.Verdict.BoundSetting;
import pgring.sql.Verdict.StatementUse;
import pgring.sql.Verdict.StatementUse.Kind;

class SqlScannerTest {
    static Stream<Arguments> cases() throws IOException {
        Stream.Builder<Arguments> cases = Stream.builder();
        try (InputStream in = SqlScannerTest.class.getResourceAsStream("effects.txt")) {
            String expected = "";
            for (String line : new String(in.readAllBytes(), StandardCharsets.UTF_8)
                    .lines()
                    .toList()) {
                if (line.startsWith("[")) {
                    expected = line.substring(1, line.length() - 1);
                } else if (!line.isBlank() && !line.startsWith("#")) {
                    cases.add(Arguments.of(line.replace("<NL>", "\n"), expected));
                }
            }
        }
        return cases.build();
    }

    @ParameterizedTest
    @MethodSource("cases")
    void findsExactlyTheListedEffects(String sql, String expected) throws IllegalAccessException {
        Verdict verdict = scan(sql);
        byte[] bytes = sql.getBytes(StandardCharsets.UTF_8);
        assertThat(scan(new SqlScanner(), bytes, true, ClientEncoding.UTF8, 1)).isEqualTo(verdict);
        if (expected.equals("anything")) {
            assertThat(verdict.effects() & Findings.ANYTHING).isEqualTo(Findings.ANYTHING);
        } else if (expected.equals("plain read") || expected.equals("not a plain read")) {
            assertThat(verdict.has(Effect.NOT_PLAIN_READ)).isEqualTo(expected.startsWith("not"));
        } else {
            assertThat(Scans.summary(verdict))
                    .containsExactlyInAnyOrder(expected.isEmpty() ? new String[0] : expected.split(" ", -1));
        }
    }

    @Test
    void leavesBoundArgumentsToTheBind() {
        Verdict verdict = scan("select set_config($1, $2, true), set_config($3::text, 'v', $12),"
                + " set_config('App.X', $2, ($4)), set_config($1, $2, false), set_config('app.y', $1, true)");
        assertThat(verdict.has(Effect.SETTINGS | Effect.LOCAL_PARSE_SETTINGS)).isFalse();
        assertThat(verdict.boundSettings())
                .containsExactly(
                        new BoundSetting(null, 1, BoundSetting.ALWAYS_LOCAL),
                        new BoundSetting(null, 3, 12),
                        new BoundSetting("app.x", 0, 4),
                        new BoundSetting(null, 1, BoundSetting.MAYBE_SESSION));
    }

    @Test
    void listsUsesOfPreparedStatementsInOrder() {
        Verdict verdict = scan("""
                PREPARE Foo(int) AS SELECT 1 AS execute; EXECUTE "B""ar"(1); explain (costs off) execute c;
                create table t as execute d; deallocate prepare e; deallocate prepare; deallocate all;
                prepare transaction as select 1; prepare transaction 'x'; grant execute on function f to u;
                create trigger g after insert on t execute function f(); do $$begin execute h; end$$; deallocate "all"
                """);
        assertThat(verdict.statementUses())
                .containsExactly(
                        new StatementUse(Kind.PREPARE, "foo"),
                        new StatementUse(Kind.EXECUTE, "B\"ar"),
                        new StatementUse(Kind.EXECUTE, "c"),
                        new StatementUse(Kind.EXECUTE, "d"),
                        new StatementUse(Kind.DEALLOCATE, "e"),
                        new StatementUse(Kind.DEALLOCATE, "prepare"),
                        new StatementUse(Kind.PREPARE, "transaction"),
                        new StatementUse(Kind.DEALLOCATE, "all"));
    }

    @Test
    void cutsNamesAtACharacterBoundary() {
        assertThat(scan("unlisten " + "A".repeat(200) + "; unlisten " + "a".repeat(62) + "é; unlisten *")
                        .unlistened())
                .containsExactly("a".repeat(63), "a".repeat(62), "");
    }

    @Test
    void tellsTextsThatOnlyListen() {
        assertThat(scan("listen a; unlisten b;;").has(Effect.NOT_ONLY_LISTEN)).isFalse();
        assertThat(scan("listen a; select 1").has(Effect.NOT_ONLY_LISTEN)).isTrue();
        assertThat(scan("begin; listen a").has(Effect.NOT_ONLY_LISTEN)).isTrue();
    }

    @Test
    void marksWhatCreates() {
        assertThat(scan("create table t()").has(Effect.CREATE)).isTrue();
        assertThat(scan("select 1 into t").has(Effect.CREATE)).isTrue();
        assertThat(scan("insert into t values (1)").has(Effect.CREATE)).isFalse();
    }

    @Test
    void followsStandardConformingStrings() {
        byte[] sql = "select 'a\\'; set x = 1; --'".getBytes(StandardCharsets.UTF_8);
        assertThat(scan(new SqlScanner(), sql, true, ClientEncoding.UTF8, 5).has(Effect.SETTINGS))
                .isTrue();
        assertThat(scan(new SqlScanner(), sql, false, ClientEncoding.UTF8, 5).has(Effect.SETTINGS))
                .isFalse();
    }

    @ParameterizedTest
    @ValueSource(strings = {"SJIS:表", "SJIS:ｱ", "SJIS:ｱ表", "BIG5:功", "GBK:乗", "GB18030:乗\u0080"})
    void aSecondByteIsNeverABackslash(String example) {
        String name = example.substring(0, example.indexOf(':'));
        String sql = "select E'" + example.substring(name.length() + 1) + "'; set x = 1; --'";
        Verdict verdict =
                scan(new SqlScanner(), sql.getBytes(Charset.forName(name)), true, ClientEncoding.named(name), 1);
        assertThat(verdict.has(Effect.SETTINGS)).isTrue();
    }

    @Test
    void stopsCollectingNamesAtTheLimit() {
        Verdict verdict = scan(IntStream.rangeClosed(0, Findings.MAX_NAMES)
                .mapToObj(i -> "set app.s" + i + " = 1")
                .collect(Collectors.joining(";")));
        assertThat(verdict.customSettings()).hasSize(Findings.MAX_NAMES);
        assertThat(verdict.has(Effect.UNNAMED_SETTING)).isTrue();
    }

    @Test
    void everySpellingHasOneToken() {
        for (Token token : Token.values()) {
            for (StringTokenizer words = new StringTokenizer(token.spellings); words.hasMoreTokens(); ) {
                Text word = new Text();
                words.nextToken().chars().forEach(word::add);
                assertThat(Words.find(word)).as("%s", word).isEqualTo(token);
            }
        }
    }

    @Test
    void findsWhatChangesTheMeaningOfABareName() {
        assertThat(List.of(
                        "set local search_path = a",
                        "set schema 'a'",
                        "set role a",
                        "set session authorization a",
                        "reset session authorization",
                        "reset all",
                        "select set_config('Role', $1, true)",
                        "select set_config(name, 'a', true) from t"))
                .allMatch(sql -> scan(sql).has(Effect.PATH));
        assertThat(List.of("set time zone 'UTC'", "set local jit = off", "select set_config('app.role', 'a', false)"))
                .noneMatch(sql -> scan(sql).has(Effect.PATH));
    }

    @Test
    void onlyListedSettingsLeavePlansAlone() {
        assertThat(SettingNames.effectsOf("Lock_Timeout", true)).isZero();
        assertThat(SettingNames.effectsOf("xLock_Timeou", false)).isEqualTo(Effect.OWN_PLANS);
        assertThat(SettingNames.effectsOf("search_path", true)).isEqualTo(Effect.LOCAL_PARSE_SETTINGS | Effect.PATH);
        assertThat(SettingNames.effectsOf("quote_all_identifiers", true))
                .isEqualTo(Effect.LOCAL_PARSE_SETTINGS | Effect.OWN_PLANS);
        assertThat(SettingNames.effectsOf("log_statement", true)).isZero();
        assertThat(SettingNames.effectsOf("app.tenant", true)).isZero();
    }

    @Test
    void allocatesNothingWithoutNames() {
        SqlScanner scanner = new SqlScanner();
        UnsafeBuffer[] texts = List.of(
                        "BEGIN",
                        "SET LOCAL app.tenant = 'a'",
                        "select set_config('app.tenant', $1, true), $tag$ x $tag$",
                        "UPDATE pgbench_accounts SET abalance = abalance + -12 WHERE aid = 7;",
                        "COMMIT")
                .stream()
                .map(sql -> new UnsafeBuffer(sql.getBytes(StandardCharsets.UTF_8)))
                .toArray(UnsafeBuffer[]::new);
        var threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
        int rounds = 10_000;
        long before = 0;
        for (int round = -1; round < rounds; round++) {
            if (round == 0) {
                before = threads.getCurrentThreadAllocatedBytes();
            }
            for (UnsafeBuffer text : texts) {
                scanner.begin(true, ClientEncoding.UTF8, Reach.NONE);
                scanner.scan(text, 0, text.capacity());
                scanner.finish();
            }
        }
        // Under a byte a round, since the JVM may allocate once for itself while it compiles.
        assertThat(threads.getCurrentThreadAllocatedBytes() - before).isLessThan(rounds);
    }
}
