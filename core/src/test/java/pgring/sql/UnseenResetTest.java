package pgring.sql;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.agrona.concurrent.UnsafeBuffer;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import pgring.sql.Verdict.PossibleReset;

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

        String reset = body.contains("set_config") ? PossibleReset.undone(setting) : PossibleReset.unseen(setting);
        assertThat(verdict.sureResets()).isEqualTo(setting == null ? List.of() : List.of(reset));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '#', quoteCharacter = '`', textBlock = """
                     # select set_config('work_mem', $1 || 'MB', true)
                     # select pg_catalog.set_config('search_path', current_setting('search_path') || ', x', true)
                     # select set_config('timezone', (select max(zone) from users where id = 1), true)
                     # do $$ begin execute format('set work_mem = 100; analyze %I', 't'); end $$
                     # select set_config('search_path', quote_ident($1), true)
                     # select set_config('timezone', cast('UTC' as text), true), set_config('work_mem', (900)::text, true)
                     # do $$ declare v text; begin perform set_config('search_path', format('%I, public', v), true); end $$
                     # do $$ declare v text; begin perform set_config('work_mem', concat(v, 'MB'), true); end $$
                     # do $$ begin execute format('set local search_path = %I; set extra_float_digits = -1', 'a'); end $$
                     # do $$ begin execute 'set local time zone ' || quote_literal('UTC'); end $$
                     # do $$ begin execute 'update t ' || 'set timezone = ' || 'default'; end $$
            work_mem # do $$ declare v text; begin perform set_config('work_mem', concat('1') || v, true); end $$
            work_mem # do $$ declare v text; begin perform set_config('work_mem', format('1' || v), true); end $$
            timezone # select set_config('timezone', concat, true) from users
            timezone # select set_config('timezone', zone, true) from users
            timezone # select set_config('timezone', unnest($1), true)
            timezone # select set_config('timezone', $1 || '', true), now()::text, set_config('timezone', 'UTC', true)
            work_mem # do $$ declare v text; begin perform set_config('work_mem', v, true); end $$
            work_mem # do $$ declare v text; begin execute 'select set_config(''work_mem'', $1, true)' using v; end $$
            work_mem # do $$ begin execute 'set work_mem to ' || 'default'; end $$
            timezone # do $$ begin execute format('set time zone %s', 'local'); end $$
            *        # do $$ spi_exec {select 1} $$ language pltcl
            """)
    void findsWhatAStatementMayResetAndSetAgain(String setting, String sql) {
        assertThat(Scans.scan(sql).sureResets())
                .filteredOn(PossibleReset::isUndone)
                .isEqualTo(setting == null ? List.of() : List.of(PossibleReset.undone(setting)));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '#', quoteCharacter = '`', textBlock = """
            true  # create function f() returns int as 'return 1' language 'plperl'
            true  # create procedure p() language c as 'library'
            true  # create extension if not exists unheard_of
            false # create extension if not exists "uuid-ossp"
            false # create function f(int) returns int as 'int4abs' language internal immutable
            false # create function f() returns setof language as 'table language' language sql
            false # create rule r as on insert to language do nothing
            """)
    void findsDefinitionsOfCodeThatCannotBeRead(boolean unreadable, String sql) {
        SqlScanner scanner = new SqlScanner();
        scanner.begin(true, ClientEncoding.UTF8, Reach.NONE);
        scanner.findEveryReset();
        scanner.scan(new UnsafeBuffer(sql.getBytes(UTF_8)), 0, sql.length());

        assertThat(scanner.finish().sureResets().contains(PossibleReset.UNREADABLE))
                .isEqualTo(unreadable);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '#', textBlock = """
            timezone        # set time zone default
            timezone        # set session time zone local
            local timezone  # set local time zone default
            client_encoding # set names default
            """)
    void findsTheResetsThatHaveNoEqualsSign(String reset, String statement) {
        assertThat(Scans.scan("do $$ begin " + statement + "; end $$").sureResets())
                .containsExactly(reset);
    }
}
