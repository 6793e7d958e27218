package pgring.sql;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** However a block cuts up SQL and puts it together again, what that SQL leaves is found or pins. */
class SplitSqlTest {
    private static final long PINS = Effect.BACKEND_STATE | Effect.LOAD | Effect.UNNAMED_SETTING;

    /** Each gives the string back. */
    private static final List<String> DISGUISES = List.of(
            "%s",
            "%s",
            "%s",
            "%s::text",
            "format('%%s', %s)",
            "format(%s)",
            "coalesce(null, %s)",
            "concat(null, %s)",
            "case when true then %s end",
            "(select v from (values (%s)) t(v))",
            "(array[%s])[1]",
            "rtrim(%s || ',,', ',')",
            "left(%s || 'zz', -2)",
            "substr('z' || %s, 2)",
            "replace('{x}', '{x}', %s)",
            "replace(%s || '~', '~', '')");

    @ParameterizedTest
    @ValueSource(
            strings = {
                "select setseed(0.5)",
                "select 1 as \"a b\", 'it''s -- no comment', pg_catalog.setseed (0.5) as \"c\"",
                "select 1; load 'auto_explain'",
                "/* first */ load 'auto_explain'",
                "-- first\nset seed = 0.5",
                "select '/*'; set session app.tenant to 7",
                "select set_config('app.tenant', '7', false)",
                "select query_to_xml('select setseed(0.5)', true, true, '')",
                "do 'begin perform setseed(0.5); end'",
                "update t set a = 1 returning pg_backup_start('b')"
            })
    void whatItLeavesIsFound(String sql) {
        Random random = new Random(1);
        for (int i = 0; i < 2000; i++) {
            String block = blockThatRuns(sql, random);
            Verdict verdict = Scans.scan(block);

            assertThat(verdict.has(PINS) || verdict.customSettings().contains("app.tenant"))
                    .as(block)
                    .isTrue();
        }
    }

    private static String blockThatRuns(String sql, Random random) {
        List<Integer> cuts = new ArrayList<>(random.ints(1 + random.nextInt(4), 0, sql.length())
                .sorted()
                .boxed()
                .toList());
        cuts.add(sql.length());
        StringBuilder code = new StringBuilder("do $b$ declare s text := ''; begin s := s");
        int from = 0;
        for (int to : cuts) {
            String part = "'" + sql.substring(from, to).replace("'", "''") + "'";
            code.append(random.nextBoolean() ? "; s := s || " : " || ")
                    .append(DISGUISES.get(random.nextInt(DISGUISES.size())).formatted(part));
            from = to;
        }
        return code + "; execute s; end $b$";
    }
}
