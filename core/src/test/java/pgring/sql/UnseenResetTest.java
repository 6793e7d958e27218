package pgring.sql;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.agrona.concurrent.UnsafeBuffer;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class UnseenResetTest {
    @ParameterizedTest
    @CsvSource(delimiter = '#', quoteCharacter = '`', textBlock = """
            *     # begin execute sql; end
            *     # begin execute 'truncate ' || name; end
            *     # begin return query execute format('select %s', columns); end
            *     # select query_to_xml(sql, true, true, '')
            *     # select set_config(name, value, false)
            app.x # select set_config('App.X', n::text, false)
            app.x # select set_config('app.x', $1, true)
            app.x # select set_config('app.x', 'tenant ' || n, true)
            app.x # select set_config('app.x', coalesce(a, b), true)
            app.x # select set_config('app.x', coalesce(a, '') || b, true)
            app.x # select set_config('app.x', coalesce(replace(a, 'b', 'c'), d), true)
            role  # select set_config(is_local => true, new_value => who, setting_name => 'role')
                  # select set_config('app.x', 'one'::text, false)
                  # select set_config(name, 'on', false)
                  # select set_config('app.x', coalesce(n::text, ''), false)
                  # select set_config(setting_name => 'role', new_value => 'visitor', is_local => true)
                  # begin /* execute this */ perform 1; end
                  # begin raise notice 'execute this'; end
            """)
    void findsWhatARoutineMayResetWithoutSayingSo(String setting, String body) {
        Verdict verdict = new SqlScanner().scanRoutine(new UnsafeBuffer(body.getBytes(UTF_8)), Reach.NONE, null);

        assertThat(verdict.sureResets())
                .isEqualTo(setting == null ? List.of() : List.of(Verdict.PossibleReset.unseen(setting)));
    }
}
