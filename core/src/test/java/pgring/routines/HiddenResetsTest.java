package pgring.routines;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import org.agrona.concurrent.UnsafeBuffer;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import pgring.sql.Reach;
import pgring.sql.SqlScanner;
import pgring.sql.Vocabulary;

class HiddenResetsTest {
    private final HiddenResets resets = new HiddenResets();

    @ParameterizedTest
    @CsvSource(delimiter = '#', quoteCharacter = '`', textBlock = """
            *     # begin execute sql; end
            *     # begin EXECUTE $1; end
            *     # begin execute (select sql from jobs); end
            *     # begin for job in table jobs loop execute job.sql; end loop; end
            *     # begin execute format('%s', sql); end
            *     # begin execute '' || sql; end
            *     # declare q text := 'select 1'; begin execute q; execute other; end
            *     # begin if q = 'noop' then return; end if; execute q; end
            *     # begin if q like '%/*%' or q = $x$--$x$ then return; end if; execute q; end
            *     # declare s text := 'select 1'; begin s := q; execute s; end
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
                  # begin execute 'truncate ' || name; end
                  # begin execute format($q$ insert into %I values ($1) $q$, name) using n; end
                  # declare q text := 'select 1'; begin execute q || ' limit 1'; end
                  # begin Q := format('select %I', name); return query execute q; end
                  # begin q = 'select 1'; if few then q := q || ' limit 1'; end if; execute q; end
                  # begin execute E'select 1'; end
                  # begin /* execute this */ execute 'select 1'; end
                  # begin raise notice 'execute this'; end
            """)
    void findsWhatARoutineMayResetByWhatItIsGiven(String expected, String body) {
        Vocabulary scanned = new Vocabulary();
        var _ = new SqlScanner().scanRoutine(new UnsafeBuffer(body.getBytes(UTF_8)), Reach.NONE, scanned);
        resets.addThoseOf(body, scanned);

        assertThat(resets.names().stream().findAny().orElse(null)).isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '#', quoteCharacter = '`', textBlock = """
            true  # plpython3u # plpy.execute(sql)
            true  # plpython3u # plpy.execute("RESET ROLE")
            true  # plperl     # spi_exec_query($_[0]);
            true  # pltcl      # spi_exec "set work_mem to default"
            false # plpython3u # return plpy.execute("select 1")[0]
            false # c          # $libdir/jobs execute
            """)
    void judgesOtherLanguagesByTheirWords(boolean mayReset, String language, String body) {
        resets.addThoseOf(new ForeignRoutine(language, true, body));

        assertThat(resets.names().contains("*")).isEqualTo(mayReset);
    }
}
