package pgring.sql;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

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
            """)
    void alsoInAQuery(String kind, String sql) {
        assertThat(kindOf(Scans.scan(sql))).isEqualTo(kind);
    }

    private static String kindOf(Verdict verdict) {
        return verdict.has(Effect.UNNAMED_SETTING) ? "given" : verdict.has(Effect.ANY_ROUTINE) ? "call" : null;
    }
}
