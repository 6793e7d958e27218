package pgring.sql;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import java.util.Set;
import org.agrona.concurrent.UnsafeBuffer;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ResetOrderTest {
    private static final Reach.Touch RESETS = new Reach.Touch(Effect.SETTINGS, Set.of(), Set.of("work_mem"));
    private static final Reach REACH = new Reach(Map.of("forget", new Reach.Entry(RESETS, RESETS)));

    @ParameterizedTest
    @ValueSource(
            strings = {
                "select forget()",
                "select public.forget(1, f(2))",
                "call forget(); select 1",
                "do $$ begin insert into t values (1); reset work_mem; reset role; end $$",
                "do $$ begin if x then set work_mem to default; end if; return; end $$",
                "do $$ begin perform set_config('work_mem', null, false); end $$",
                "do $$ begin execute 'reset ' || x; end $$",
                "do $$ begin perform forget(); end $$; do $$ begin perform f(); end $$"
            })
    void resetIsTheLastThingThatItsStatementDoes(String sql) {
        assertThat(resetsOf(sql))
                .contains(sql.contains("||") ? "*" : "work_mem")
                .doesNotContain("!");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "select forget(), current_user",
                "select f(forget())",
                "select forget() from t",
                "select a from forget()",
                "select * from forget",
                "insert into forget values (1)",
                "select set_config('work_mem', null, false)",
                "do $$ begin reset role; insert into t values (1); end $$",
                "do $$ begin reset role; return current_user; end $$",
                "do $$ begin loop perform f(); reset role; end loop; end $$",
                "do $$ begin set role none; if x then reset role; end if; end $$",
                "do $$ begin if forget() then x := 1; end if; end $$",
                "do $$ begin execute 'reset role; select f()'; end $$",
                "do $$ begin execute 'reset role'; perform f(); end $$"
            })
    void codeGoesOnAfterItsReset(String sql) {
        assertThat(resetsOf(sql)).contains(Verdict.PossibleReset.GOES_ON);
    }

    private static List<String> resetsOf(String sql) {
        SqlScanner scanner = new SqlScanner();
        UnsafeBuffer text = new UnsafeBuffer(sql.getBytes(UTF_8));
        scanner.begin(true, ClientEncoding.UTF8, REACH);
        scanner.scan(text, 0, text.capacity());
        return scanner.finish().sureResets();
    }
}
