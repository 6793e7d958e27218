package pgring.sql;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import java.util.Set;
import org.agrona.concurrent.UnsafeBuffer;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DynamicSqlTest {
    @ParameterizedTest
    @CsvSource(delimiter = '#', quoteCharacter = '`', textBlock = """
            given # execute sql
            given # execute $1 into result
            given # execute 'set local role visitor'; execute job.sql
            given # if tg_op = 'INSERT' then execute tg_argv[0]; end if
            given # return query execute (select sql from jobs)
            given # for r in execute format('%s limit 1', sql) loop end loop
            given # open c for execute 'se' || 't app.x = 1'
            given # perform query_to_xml(sql, true, true, '')
            given # execute q; insert into log values ('update done')
            given # for rule in select * from rules loop execute rule.action; end loop
            given # sql := 'select 1'; execute sql; select job into strict other from jobs; execute other using 'select'
            given # execute 'select ' || formula into result
            given # execute format('SELECT (%s)::text', formula) into result
            given # sql := 'select (' || formula || ')'; execute sql
            given # execute 'select ' || formula into v; insert into log values ('from a rule'); execute format('call %I()', f)
            given # execute 'select (' || formula || ') as valid_from' using 'from'
                  # execute 'select ' || quote_literal(a) || '::' || type
                  # execute 'select ' || quote_literal(a); execute 'analyze ' || t
                  # execute 'select ' || columns || ' FROM t'
                  # sql := 'select ' || columns; sql := sql || ' from t'; execute sql
                  # execute 'select ' || quote_literal(a)
                  # execute format('select %L::%s', a, type)
                  # if has_table_privilege(t, 'select') then execute 'analyze ' || t; end if
            call  # execute concat('select ', handler, '()')
            call  # execute replace('select {f}()', '{f}', handler)
            call  # sql := sql || 'where ' || check || '(id)'; execute 'select from t ' || sql
            call  # execute format('select %I($1)', handler) using n
            call  # execute format('select * from %1$I.%2$I (1)', a, b)
            call  # execute format('call on_%s_event()', kind)
            call  # execute 'select ' || quote_ident(handler) || '(1)'
            call  # sql := 'select "on_' || kind || '"()'; execute sql
            call  # execute format('insert into log values (%s())', handler)
            call  # execute format('insert into log select %s()', handler)
                  # execute format('insert into %I.%I (a) values (%L)', s, t, v)
                  # execute 'insert into log_' || month || ' (a) values ' || list || '(1)'
                  # execute format('create table if not exists part_%s (a int)', n)
                  # execute format('create index on %I(a)', t)
                  # execute 'select count' || '(*) from t where a % b in (1)'
                  # sql := format('(%s)', a); execute 'select f(1) from ' || t
                  # sql := '/* purge */ delete from ' || t; execute sql
                  # for r in select 'drop table ' || name as sql from old loop execute r.sql; end loop
                  # execute 'create function f(q text) returns void as ''begin execute q; end'' language plpgsql'
                  # s := 'SELECT'; s := s || 'count(*) from t where '; s := s || '(id = 1)'; execute s
                  # execute 'insert into log values ($1)' using tg_table_name || '(' || new.id || ')', 'done ' || s || ' (ok)'
                  # execute format('alter table t add %I %s(%s); analyze %I (id); select id % (2)', a, b, c, d)
                  # execute format('%s select on t to web', case when a then 'grant' else 'revoke' end)
                  # s := case when a then 'delete from t' else b end; t := s || ' limit 1'; execute t
                  # execute '/* ' || job || ' */ select 1'
                  # for r in select indexdef from pg_indexes loop execute r.indexdef; end loop
                  # select 'truncate ' || name into strict s from old; execute s
                  # declare s text := build_query(filter); begin return query execute s; end
                  # perform 1 from perms where read and execute and true
                  # grant execute on function f to web; create trigger t after insert on t execute function f()
                  # select execute, p.execute into a, b from perms p where execute = true
                  # perform query_to_xml(format('select count(*) from %I', t), true, true, '')
            """)
    void tellsWhatCannotBeRead(String kind, String statements) {
        String body = "begin " + statements + "; end";
        Verdict routine = new SqlScanner().scanRoutine(new UnsafeBuffer(body.getBytes(UTF_8)), Reach.NONE, null);

        assertThat(kindOf(routine)).isEqualTo(kind);
        assertThat(kindOf(Scans.scan("do $$" + body + "$$"))).isEqualTo(kind);
        assertThat(kindOf(Scans.scan("create procedure p() as $$" + body + "$$")))
                .isNull();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '#', quoteCharacter = '`', textBlock = """
            given # select query_to_xml($1, true, true, '')
            given # select ts_stat(sql) from jobs
            call  # select pg_catalog.query_to_xml('select ' || f || '()', true, true, '') from handlers
                  # select query_to_xml('select 1', true, true, ''); select '%s()'
                  # select ts_rewrite(query, 'a', 'b')
                  # execute prepared
                  # select ts_stat.word from ts_stat('select v from t') where word <> 'set ' || x and word <> 'load %'
            """)
    void alsoInAQuery(String kind, String sql) {
        assertThat(kindOf(Scans.scan(sql))).isEqualTo(kind);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '#', quoteCharacter = '`', textBlock = """
            given # select run('x')
            given # select job.run from jobs job
            given # select function, rule ilike public."run" (a) from t
            given # do $$ begin execute format('select %s(1)', 'run'); end $$
                  # insert into jobs (id, run) select 1, run from old
                  # revoke execute on function public.run(text) from public
                  # do $$ begin drop function if exists run(text); end $$
                  # create or replace function run(text) returns void return null
            """)
    void onlyACallOfSuchARoutinePins(String kind, String sql) {
        Reach.Touch given = new Reach.Touch(Effect.OPAQUE | Effect.UNNAMED_SETTING, Set.of(), Set.of());
        SqlScanner scanner = new SqlScanner();
        scanner.begin(true, ClientEncoding.UTF8, new Reach(Map.of("run", Reach.Entry.ofRoutine(given))));
        scanner.scan(new UnsafeBuffer(sql.getBytes(UTF_8)), 0, sql.length());

        assertThat(kindOf(scanner.finish())).isEqualTo(kind);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '#', quoteCharacter = '`', textBlock = """
            true  # execute 'select ' || part
            true  # execute ('select ' || $1 || ' from t')
            true  # execute format('select from %I where %2$-5s', t, filter)
            true  # execute format('select ' || part || ' from %I', t)
            true  # execute format('select from %I ', t) || rest
            true  # execute concat('select ', part)
            true  # execute 'select ' || format
            true  # execute build_query(filter)
            true  # s := 'select 1'; execute s
            true  # perform query_to_xml('select ' || part, true, true, '')
            false # execute 'select from t where name like ''%s'' and id = $1' into a using part || '%s'
            false # execute pg_catalog.format('select ''%%s'', %L from %I.%2$I', f(a, (b)), 'x%s' || t)
            false # execute 'delete from ' || quote_ident(lower(t)) || ' where a = ' || quote_nullable(a)
            false # perform query_to_xml(format('select from %I', t), nulls, true, target)
            false # raise notice '%s', 'select ' || part
            """)
    void onlyWhatIsQuotedIsNoFragment(boolean isFragment, String code) {
        assertThat(Scans.scan("do $$ begin " + code + "; end $$").has(Effect.FRAGMENT))
                .isEqualTo(isFragment);
    }

    private static String kindOf(Verdict verdict) {
        return verdict.has(Effect.UNNAMED_SETTING) ? "given" : verdict.has(Effect.ANY_ROUTINE) ? "call" : null;
    }
}
