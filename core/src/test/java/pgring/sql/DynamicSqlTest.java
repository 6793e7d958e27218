package pgring.sql;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.agrona.concurrent.UnsafeBuffer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import pgring.dynamic.Code;
import pgring.dynamic.Splices;

class DynamicSqlTest {
    /** Two parameters of text and a number, as the catalog spells them, and some variables. */
    private static final String HEAD = """
            declare "$1" text := $1; a alias for $1; "$2" text := $2; b alias for $2; "$3" int := $3; n alias for $3; begin
            declare s text; t text; r record; i integer; rel regclass; begin\s""";

    private static final Reach REACH = new Reach(Map.of(
            "search", routine(Effect.OPAQUE | Splices.of(2)),
            "eval", routine(Effect.OPAQUE | Splices.of(1) | Splices.AS_COMMAND),
            "run", routine(Effect.OPAQUE | Effect.OF_UNKNOWN_SQL),
            "Orders", routine(Effect.UNNAMED_SETTING),
            "sow", routine(Effect.BACKEND_STATE)));

    @ParameterizedTest
    @CsvSource(delimiter = '#', quoteCharacter = '`', textBlock = """
            execute 'select from t where name like ''%s'' and id = $1' into s using new.v || '%s'
            execute pg_catalog.format('select ''%%s'', %L from %I.%2$I', f(a, (b)), 'x%s' || new.v)
            execute 'delete from ' || quote_ident(lower(new.v)) || ' where a = ' || quote_nullable(f(a))
            execute format('select from %I where %s limit %s', new.v, 'true', n)
            execute format('select from %2$I limit %1$-5s', n, new.v)
            execute 'insert into audit.' || tg_table_name || ' select $1.*' using new
            s := 'log_' || to_char(new.at, 'YYYY_MM'); execute 'insert into ' || s || ' (a) values ($1)' using new.a
            execute 'create table part_' || extract(year from new.at) || ' (like t)'
            execute 'delete from t where id = ' || new.id::bigint || ' or id = ' || cast(old.id as int)
            execute 'analyze ' || tg_argv[0]::regclass || ', ' || (new.doc ->> 't')::regclass::text
            select tbl, count(*) into rel, i from jobs; execute 'select from ' || rel || ' limit ' || i
            s := 'select from t where true'; if new.v is null then s := s || ' and a = $1'; end if; execute s using a
            execute 'select from t order by ' || case new.v when 'a' then 'name' else 'id' end
            s := case when new.v > f(1) then 'asc' else 'desc' end; execute 'select from t order by 1 ' || s
            for r in select * from pg_tables where tablename = new.v loop execute 'analyze ' || r.tablename; end loop
            for r in select c.relname from pg_catalog.pg_class c join pg_index x on true, pg_type loop execute 'analyze ' || r.relname; end loop
            select string_agg(column_name, ', ') into s from information_schema.columns; execute 'select ' || s || ' from t'
            with c as (table t) select string_agg(quote_ident(v), ', '), 1 into s, t from c; execute 'select ' || s
            s := s || (select quote_literal(v) from t where a = b union select 'x'); execute s
            for r in select indexdef from pg_indexes loop execute r.indexdef; end loop
            for k in 1..array_length(new.list, 1) loop execute 'analyze part_' || k; end loop
            foreach s in array array['x', 'y'] loop execute 'analyze ' || s; end loop
            execute 'select 1' || chr(13) || chr(10) || 'from t'
            execute 'select count' || '(*) from t where a % b in (1)'
            s := 'SELECT '; s := s || 'count(*) from t where '; s := s || '(id = 1)'; execute s
            execute 'insert into log values ($1)' using 'error, ' || new.v || ' (bad)'
            execute format('insert into %I.%I (a) values (%L)', a, b, new.v)
            execute 'insert into t values (1) on conflict' || ' do nothing'
            execute 'create function f(q text) returns void as ''begin execute q; end'' language plpgsql'
            perform query_to_xml(format('select count(*) from %I', new.v), true, true, a)
            perform search(new.v, tg_table_name)
            perform eval('analyze ' || relname) from pg_class
            s := new.v; s := quote_literal(s); execute 'select ' || s
            s := 'select 1'; execute s; s := new.v
            if true then s := new.v; else execute 'select ' || coalesce(s, '1'); end if
            declare s text := new.v; begin perform s; end; execute 'select ' || coalesce(s, '1')
            if true then s := 'insert into '; else s := 'analyze '; end if; s := s || quote_ident(a); execute s || ' (a)'
            for k in 1..3 loop s := concat(s, 'drop table ', quote_ident(a), '; '); end loop; execute s
            for r in select v, quote_ident(v) as name from t loop execute 'analyze ' || r.name; end loop
            select v, quote_ident(v) into s, t from jobs; execute 'analyze ' || t
            for r in select indexname, indexdef from pg_indexes loop execute r.indexdef; end loop
            select c.relname into s from pg_class c join jobs j on j.v = c.relname; execute 'analyze ' || s
            with c (name) as (select relname from pg_class) select max(name) into s from c; execute 'analyze ' || s
            for r in select x.* from (values ('a', new.v)) x(name, data) loop execute 'analyze ' || r.name; end loop
            declare c cursor (p text) for select relname from pg_class where relname = p; begin for k in c(a) loop execute 'analyze ' || k.relname; end loop; end
            declare l text[] := '{}'; begin l := l || quote_ident(a); l := array_append(l, 'b'); execute 'select ' || array_to_string(l, ', '); end
            foreach s in array '{x, y}'::text[] loop execute 'insert into ' || s || ' (a) values (1)'; end loop
            s := ''; loop s := s || '(' || quote_literal(a) || '), '; end loop; execute 'insert into t values ' || rtrim(s, ', ')
            execute trim(both ' ;' from format('select from %I;', a))
            execute replace(replace('select {c} from {t}', '{c}', quote_ident(a)), '{t}', quote_ident(b))
            execute 'analyze ' || replace(tg_table_name, '_log', '') || substr(md5(a), 1, 8)
            execute format('select %I.known_name(1)', a)
            execute format('create unique index if not exists %I on %I using %I (a)', a, b, a)
            execute format('select from t where %I %s (1)', a, case when true then 'in' else 'not in' end)
            execute 'drop function ' || 1::regprocedure
            execute '/* by ' || tg_name || ' */ select 1'
            s := 'update ' || quote_ident(a); s := s || ' set ' || quote_ident(b) || ' = 1'; execute s
            execute 'select "' || tg_name || '", count(*) from "' || tg_table_name || '"'
            merge into t using u on true when matched then update set loop = 1; execute 'select 1'
            call fill('x' || s); execute s
            execute concat_ws(' ', t, 'analyze', quote_ident(a), s, '(b)')
            declare c cursor for select tablename from pg_tables; begin open c; loop fetch c into s; execute 'analyze ' || s; end loop; end
            declare c refcursor; begin open c for select v, quote_ident(v) q from t; fetch next from c into r; execute 'analyze ' || r.q; end
            execute 'insert into part_' || new.id % 4 || ' select $1, ' || found || ', ' || (now() at time zone 'utc')
            s := ''; loop s := s || format('(%L), ', a); end loop; execute 'insert into t values ' || left(s, -2)
            s := 'select from t where '; loop s := concat(s, quote_ident(a), ' and '); end loop; execute substr(s, 1, length(s) - 5)
            declare x pg_tables%rowtype; begin for x in select * from pg_tables loop execute 'analyze ' || x.tablename; end loop; end
            for r in select q.n from ((select relname n from pg_class) union (select 'a')) q loop execute 'analyze ' || r.n; end loop
            execute 'select from t limit ' || myfn.n
            execute format(format('select %%I from %I', a), b)
            execute replace('select from :name', ':name', quote_ident(a))
            select relname into s from pg_class for no key update; execute 'analyze ' || s
            declare l varchar(9)[]; begin l := l || 'analyze t'; foreach s in array l loop execute s; end loop; end
            for k in reverse tg_nargs..1 by 2 loop execute 'analyze part_' || k; end loop
            select string_agg(quote_ident(v), ',' order by at) into s from t; execute 'select ' || s
            execute 'analyze ' || trim(both from 't'::character varying); insert into log values ('eval done')
            perform 1 from perms where read and execute and true
            grant execute on function search(text, text) to web; create trigger t after insert on t execute function f()
            select execute, p.execute into s, t from perms p where execute = true
            raise notice '%s', 'select ' || new.v
            """)
    void codeThatSplicesOnlyNamesNumbersAndItsOwnStringsIsKnown(String code) {
        assertThat(inRoutine(code)).as(code).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '#', quoteCharacter = '`', textBlock = """
            1   # execute a
            2   # execute $2 into s
            1 2 # execute concat('select ', a, ' from t order by ', lower(b))
            2   # execute format('select from %I where %s', a, b)
            1   # loop t := s; s := coalesce(a, 'id'); execute 'select from t order by ' || t; end loop
            1   # for r in select * from jsonb_each_text(a::jsonb) loop s := concat(s, ', ', r.key); end loop; execute 'select 1' || s
            2   # declare c alias for $2; begin return query execute 'select from ' || c; end
            1   # perform search(b, a)
            1 2 3 4 # if tg_op = 'INSERT' then execute tg_argv[0]; end if
            1   # perform query_to_xml('select ' || a, true, true, b)
            """)
    void argumentsAreLeftToTheCaller(String positions, String code) {
        assertThat(inRoutine(code)).as(code).isEqualTo(positions);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '#', quoteCharacter = '`', textBlock = """
            execute 'select from t where ' || new.v
            execute 'select from t where ' || key
            return query execute (select sql from jobs)
            select sql into strict s from jobs; execute 'select from t where ' || s
            select 1, j.sql into i, s from pg_class c, jobs j; execute s
            select (select v from key) into s from pg_class; execute s
            select new.v into s from pg_class; execute s
            s := relname from pg_class union select v from t; execute s
            select description into s from pg_description; execute s
            loop s := t; execute s; update jobs set done = true returning sql into t; end loop
            execute 'table jobs' into s; execute s
            select * into r from jobs; execute r.sql
            select distinct *, 1 into r from jobs; execute r.sql
            for r in select * from jobs where true loop execute r.sql; end loop
            select r.sql into s from jobs r; execute s
            with j as (table jobs) select sql into s from j; execute s
            with j as (select 1) delete from jobs where true returning * into r; execute r.sql
            for r in select * from rules loop execute 'select ' || r.action || ' from t'; end loop
            <<outer>> for r in execute 'table rules' loop execute r.action; end loop
            declare c cursor for table rules; begin for k in c loop execute k.action; end loop; end
            fetch c into s; execute s
            for u in select sql from jobs loop execute u; end loop
            declare f regprocedure := 1; begin execute 'select ' || f; end
            select oid::regprocedure into s from pg_proc; execute 'select ' || s
            execute format('select distinct %I(v) from t', a)
            perform eval(u) from unnest(new.list) u
            select count(eval(j.sql)) into i from pending() j
            perform eval(sql) from jobs where exists (select from pg_tables)
            s := sql from jobs where v in (select tablename from pg_tables); execute s
            update jobs set v = eval(sql) where v in (select relname from pg_class)
            select p.prosrc into s from pg_proc p; execute s
            if new."case" > 0 then execute new.sql; end if
            execute 'select ' || new.when || new.v
            do $x$ declare u text; begin select sql into u from jobs; execute u; end $x$
            execute 'do language plpgsql ' || quote_literal(new.v)
            call fill(s); execute s
            get stacked diagnostics s = message_text; execute s
            r.action = new.v; execute r.action
            declare c alias for s; begin c := new.v; execute s; end
            declare u text default new.v; begin execute u; end
            declare u date.v%type := new.v; begin execute u; end
            declare n text := new.v; begin execute 'select ' || n; end
            execute build_query(1)
            execute 'select from ' || public.quote_ident(new.v)
            execute 'select from ' || current_setting('app.schema')
            execute 'select ' || reverse(')1(dees')
            execute chr(115) || 'et seed = 0'
            execute format('select from %I where %2$-5s', 't', new.v)
            execute format('select %*s', 1, new.v)
            execute format('select %I' || ', %s', 'a', new.v)
            s := 'select %s'; while true loop s := s || ', %s'; end loop; execute format(s, 1, new.v)
            execute format('select from %I where %s', variadic new.list)
            execute format('select from %I ', 't') || new.v
            execute 'select ' || new.id::int || new.v
            execute 'select ' || case when true then new.v end
            open c for execute 'se' || 't app.x = 1'
            s := 'set_'; t := 'config(''app.x'', ''1'', false)'; execute 'select ' || s || t
            s := 'set_config'; execute 'select ' || s || ' ' || t
            execute format('select %I($1)', new.v) using n
            execute format('select * from %1$I.%2$I (1)', 'a', 'b')
            execute replace('select {f}()', '{f}', quote_ident(a))
            s := 'select ' || quote_ident(new.v); s := s || '(1)'; execute s
            execute 'do ' || quote_literal(new.v)
            execute format('do %L', new.v)
            execute 'select query_to_xml($1, true, true, '''')' using new.v
            execute 'select search(1, $1)' using new.v
            perform search('x', new.v)
            perform search(sort => new.v)
            perform j.eval from jobs j
            perform eval(relname) from pg_class
            execute replace('loXad ''x''  ', 'X', '')
            execute replace('select FN(1)', 'FN', quote_ident(a))
            execute replace('set app.KEY = 1', 'KEY', 'other')
            execute 'select ' || replace('setsXeed', 'X', '') || '(0.5)'
            execute substr('download ''x''  ', 5)
            execute 'loader'::varchar(4) || ' ''x''  '
            execute 'select ' || trim(both '''' from quote_literal(new.v))
            execute 'select ' || left(quote_ident(new.v), -1)
            s := 'lo'; t := 'ad'; execute 'select 1; ' || s || t || ' $$x$$'
            s := 'select set'; s := s || 'seed(0.5)'; execute s
            execute rtrim('lo ') || 'ad $$x$$'
            execute format('%I %L', a, b)
            execute '/* x */ ' || quote_ident(a)
            execute a || b
            execute lower(a) || ' ' || quote_ident(b)
            execute format('select %I/**/(1)', a)
            execute format('select from t join u on %I(1)', a)
            execute format('alter table t alter a set default %I()', a)
            execute 'select "' || tg_name || '", setseed(0.5), "' || tg_name || '"'
            execute 'select "' || tg_name || '", sow(), "' || tg_name || '"'
            execute 'select ''a' || ' -- b'', setseed(0.5)'
            execute format('select %ssetseed(0.5)', '')
            s := 'search'; execute 'select ' || s || '(1, $1)' using new.v
            select zone into s from jobs; execute 'select ' || s
            select at into s from jobs; execute 'select ' || s
            select "null" into s from jobs; execute 'select ' || s
            select tg_op into s from audit; execute 'select ' || s
            select null::timestamp with time zone || v into s from jobs; execute 'select ' || s
            a := new.v; execute $1
            <<top>> declare u text := 'select 1'; begin declare u text; begin top.u := new.v; end; execute u; end
            begin s := new.v; s := 'select 1'; exception when others then execute s; end
            s := new.v; if true then s := 'select 1'; end if; execute s
            s := new.v; case 1 when 1 then s := 'select 1'; else execute s; end case
            s := 'select 1'; while eval(s) loop s := new.v; end loop
            declare u text := 'a'; c cursor for select u as v; begin u := new.v; for k in c loop execute 'select ' || k.v; end loop; end
            declare c cursor (p text) for select p from pg_class; begin for k in c(new.v) loop execute 'select ' || k.p; end loop; end
            declare j jobs%rowtype; begin select new.v as other, 'x' as sql into j; execute 'select ' || j.sql; end
            declare l text[]; begin l[1] := new.v; execute 'select ' || l[2]; end
            select 'x' as v into r union select new.v; execute 'select ' || r.v
            with pg_class as (table jobs) select relname into s from pg_class; execute 'select ' || s
            select (select v from pg_class) into s from jobs; execute 'select ' || s
            select sqlerrm into s from pg_class; execute 'select ' || s
            execute 'select ' || ('{' || quote_ident(new.v) || '}')::text[]
            execute 'select ' || 'a' +!+ 'b'
            execute 'select ' || 'a'::mytype
            perform search(1, 'id; ')
            end if; execute 'select 1'
            declare l jobs.list%type; begin l := l || new.v; foreach s in array l loop execute s; end loop; end
            declare l text[]; begin l := coalesce(l, array[]::text[]) || new.v; execute 'select ' || array_to_string(l, ','); end
            for r in select * from ((select 'select 1' as sql) union all (select sql from jobs)) q loop execute r.sql; end loop
            for r in (select * from jobs) limit 100000 loop execute 'select ' || r.sql; end loop
            for s in explain select 0.5 from jobs loop execute 'select ' || s; end loop
            s := 'select 1'; (select sql into s from jobs) union (select 'x'); execute s
            execute replace(format('select from t where a = %L', '{v}'), '{v}', new.v)
            execute format('select from t where a = ' || quote_literal('%s'), new.v)
            declare u text; c cursor for select query_to_xml(u, true, true, ''); begin u := new.v; open c; end
            declare c refcursor := 'theirs'; begin fetch c into s; execute 'select ' || s; end
            for r in select unnest(proconfig) c from pg_proc loop execute 'select ' || r.c; end loop
            tg_table_name := new.v; execute 'select ' || tg_table_name
            <<top>> declare u text := 'select 1'; begin declare w alias for top.u; begin w := new.v; end; execute u; end
            declare w alias for new; begin w := null; execute 'select ' || w.s; end
            declare j jsonb := '{}'; begin j[new.k] := '1'; execute 'select ' || jsonb_object_keys(j); end
            declare exception text; begin exception := new.v; execute exception; end
            execute left('loader', -2) || ' $$x$$'
            execute 'select ' || left(quote_literal(new.v) || ',', -2)
            execute v from
            declare c refcursor; begin open c for select 'select 1'; close c; perform reopen(c); fetch c into s; execute s; end
            execute format('select %I', a) || concat_ws(', ', t, '(1)')
            <<t>> declare q text := 'select 1'; begin t.q := new.v; execute q; end
            declare c cursor for select s as v; begin s := new.v; declare s text := 'select 1'; begin for k in c loop execute k.v; end loop; end; end
            execute left('select ' || quote_ident(a) || ', →', -3) || '()'
            execute replace(lower('select {F}()'), '{f}', quote_ident(a))
            """)
    void anyOtherPartIsUnknown(String code) {
        assertThat(inRoutine(code)).as(code).isEqualTo("unknown");
        assertThat(inClientsSql("do $body$ " + HEAD.replace("$", "x") + code + "; end $body$"))
                .isEqualTo("unknown");
        assertThat(inClientsSql("create procedure p() as $body$ " + code + " $body$"))
                .isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '#', quoteCharacter = '`', emptyValue = "", textBlock = """
            ``      # select search(f(x), 'name desc') from t
            ``      # select * from public.search($1, 'lower(name) = ''a'' and (b or c in (1))'::text) s
            ``      # select search(1, null), search(sort => 'id'), search(1, quote_ident(name)) from t
            ``      # select search, t.search, eval from t; insert into jobs (id, run) select 1, run from old
            ``      # drop function if exists search(text, text); revoke execute on function public.run(text) from public
            ``      # create or replace function search(a text, b text) returns void return null
            ``      # select query_to_xml('select 1', true, true, ''); select '%s()'
            ``      # select ts_rewrite(query, $1, $2)
            ``      # execute prepared
            3       # select search($1, $3) limit $2
            1       # select query_to_xml($1, true, true, '')
            2       # select ts_rewrite($1, $2)
            unknown # select search(1, sort) from t
            unknown # select search(1, (select v from t))
            unknown # select search(1, 'setseed(0.5)')
            unknown # select search(1, 'x' || 'y' || '(1)')
            unknown # select eval('lo' || 'ad $$x$$')
            unknown # select (search(1, 'id')).a, search(2, key)
            unknown # select ('setseed(0.5)').eval
            unknown # prepare p as select search(1, $1)
            unknown # select ts_stat(sql) from jobs
            unknown # select query_to_xml('select ' || f || '()', true, true, '') from handlers
            unknown # select run('x')
            unknown # select job.run from jobs job
            unknown # select function, rule ilike public."run" (a) from t
            """)
    void aClientsCallShowsItsArguments(String found, String sql) {
        assertThat(inClientsSql(sql)).as(sql).isEqualTo(found);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "orders",
                "name desc, \"Made At\"",
                "lower(name) like 'a%' and (a in (1, 2) or not (b > 3))",
                "update \"T\"\nset a = 1",
                "insert into public.t (a) values (1)",
                "status = 'create' and name = 'chess set'",
                "{\"action\": \"load\"}",
                "{\"sort\": \"na\\\"me\"}",
                "\0\0\0\1\0\0\0\0\0\0\0\31\0\0\0;name"
            })
    void namesAndConditionsAreHarmlessValues(String value) {
        assertThat(isSuspect(value)).isFalse();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SetSeed(0.5)",
                "(0.5).setseed",
                "(1).sow",
                "deallocate all",
                "delete from \"Orders\"",
                "unheard_of (1)",
                "\"unheard of\"(1)",
                "f/**/(1)",
                "t; listen c",
                "set app.x = 1",
                "load 'auto_explain'",
                "[\"LOAD 'auto_explain'\"]",
                "{\"update t set a = 1\",\"SET app.x = 1\"}",
                "U&\"\\0073etseed\"",
                "\0\0\0\1\0\0\0Aload"
            })
    void anyOtherValueIsSuspect(String value) {
        assertThat(isSuspect(value)).isTrue();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '#', quoteCharacter = '`', textBlock = """
            false # (a or b)      # execute 'select from t where ' || a
            true  # (0.5)         # execute 'select ' || quote_ident(b) || ' ' || a
            false # where (x)     # execute 'select from ' || quote_ident(b) || ' ' || a
            true  # lower (x)     # execute 'select my' || a
            false # 2024 where (x) # execute 'select from orders_' || a
            true  # x, lower(x)   # execute 'select ' || replace(a, 'lower', 'other')
            false # x, y          # execute 'select ' || split_part(a, ',', 2)
            """)
    void aValueIsJudgedForWhereItIsSpliced(boolean suspect, String value, String code) {
        Verdict routine = scanRoutine(code);

        assertThat(kindOf(routine)).isEqualTo("1");
        assertThat(SplicedValue.isSuspect(value, routine.effects())).isEqualTo(suspect);
    }

    @Test
    void onlyAComputedFieldOfAGroupMayBeAnUnseenCall() {
        assertThat(scanRoutine("execute format('select ($1).%I', a)").has(Effect.UNSEEN_BUILT_IN))
                .isTrue();
        assertThat(scanRoutine("execute format('select %I from %I.%I', a, a, b)")
                        .has(Effect.UNSEEN_BUILT_IN))
                .isFalse();
    }

    @Test
    void commandBehindAPlaceholderCounts() {
        assertThat(scanRoutine("execute format('%s load %L', '', a)").has(Effect.LOAD))
                .isTrue();
    }

    @Test
    void blockThatBuildsAnUpdatePinsOnlyForABarePartFromRows() {
        String block = "do $$ declare r record; begin for r in table jobs loop execute %s; end loop; end $$";

        assertThat(Scans.scan(block.formatted("format('update t set %I = %L', r.k, r.v)"))
                        .has(Effect.BACKEND_STATE | Effect.UNNAMED_SETTING))
                .isFalse();
        assertThat(inClientsSql(block.formatted("'update t set ' || r.v"))).isEqualTo("unknown");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '#', quoteCharacter = '`', textBlock = """
            true  # if tg_op = 'UPDATE' then execute format('set app.%I = %L', new.k, new.v); end if
            true  # execute 'update t set a = 1'; s := 'set ' || quote_ident(new.k); execute s || ' = 1'
            true  # execute format('%s set app.%I = 1', '', new.k)
            true  # execute 'select "' || tg_name || '"; set app.' || quote_ident(new.k) || ' = 1'
            false # s := 'update t '; execute s || 'set ' || quote_ident(new.k) || ' = 1'
            false # execute 'insert into t values (1) on conflict (a) do update' || format(' set %I = 1', new.k)
            """)
    void computedSetPinsUnlessItIsAnUpdates(boolean pins, String code) {
        assertThat(Scans.scan("do $$ declare s text; begin " + code + "; end $$")
                        .has(Effect.UNNAMED_SETTING))
                .isEqualTo(pins);
    }

    @Test
    void variableThatAColumnMayHideIsUnknown() {
        String code = "declare u text; begin select t into u from jobs; execute u; end";
        assertThat(inRoutine(code)).as(code).isEmpty();
        assertThat(inRoutine("#variable_conflict use_column " + code)).isEqualTo("unknown");
    }

    @Test
    void codePastTheLimitsIsUnknown() {
        String longStatement = "perform " + "1,".repeat(Code.MAX_STATEMENT_PIECES) + "1";
        assertThat(inRoutine(longStatement)).isEmpty();
        assertThat(inRoutine(longStatement + "; execute 'select 1'")).isEqualTo("unknown");
        assertThat(inRoutine("s := t;".repeat(Code.MAX_KEPT_PIECES) + "execute s"))
                .isEqualTo("unknown");
        assertThat(inRoutine("s := ' select 1';" + "s := s || s;".repeat(200) + "execute s"))
                .isEmpty();
        assertThat(inRoutine("s := 'select 1';" + "s := s || ', 1';".repeat(300) + "execute s"))
                .isEmpty();
        assertThat(inRoutine("s := 'select 1';" + "s := s || ', 1';".repeat(5000) + "execute s"))
                .isEqualTo("unknown");
        assertThat(inRoutine("s := 'select 1'; loop s := format(s || ', 1'); end loop; execute s"))
                .isEqualTo("unknown");
        assertThat(inRoutine("execute " + "(".repeat(4000) + "'select 1'" + ")".repeat(4000)))
                .isEqualTo("unknown");
        assertThat(inRoutine("if true then ".repeat(4000) + "execute 'select 1'"))
                .isEqualTo("unknown");
        assertThat(inClientsSql("select " + "search(1, quote_ident(".repeat(9) + "'a'" + "))".repeat(9)))
                .isEqualTo("unknown");
    }

    @Test
    void textThatGrowsFarPastItsSizeIsJudgedWithinTheLimits() {
        String template = "s := 'select " + "%I, ".repeat(10_000) + "';";
        String chain = IntStream.range(1, 60)
                .mapToObj(i -> ", c%d as (select %sv%s v from c%d)".formatted(i, "(".repeat(60), ")".repeat(60), i - 1))
                .collect(Collectors.joining("", "with c0 as (select 'a' v)", " select v into s from c59;"));

        assertThat(inRoutine(template + "t := format(s);".repeat(2000) + "execute t"))
                .isEmpty();
        assertThat(inRoutine(template + "execute format(s);".repeat(2000))).isEqualTo("unknown");
        assertThat(inRoutine("t := nullif(' a', ''); execute trim(t" + "||t".repeat(2500) + ")"))
                .isEqualTo("unknown");
        assertThat(inRoutine(chain + "execute 'select ' || s")).isEqualTo("unknown");
        assertThat(inRoutine("s := 'select 1';" + "s := trim(s);".repeat(5000) + "execute s"))
                .isEqualTo("unknown");
    }

    private static Reach.Entry routine(long effects) {
        return Reach.Entry.ofRoutine(new Reach.Touch(effects, Set.of(), Set.of()));
    }

    private static boolean isSuspect(String value) {
        return new SplicedValue().isSuspect(REACH, 0, new UnsafeBuffer(value.getBytes(UTF_8)), 0, value.length());
    }

    private static String inRoutine(String code) {
        return kindOf(scanRoutine(code));
    }

    private static Verdict scanRoutine(String code) {
        return new SqlScanner().scanRoutine(new UnsafeBuffer((HEAD + code + "; end").getBytes(UTF_8)), REACH, null);
    }

    private static String inClientsSql(String sql) {
        SqlScanner scanner = new SqlScanner();
        scanner.begin(true, ClientEncoding.UTF8, REACH);
        scanner.scan(new UnsafeBuffer(sql.getBytes(UTF_8)), 0, sql.length());
        return kindOf(scanner.finish());
    }

    private static String kindOf(Verdict verdict) {
        return verdict.has(Effect.UNKNOWN_SQL | Effect.BACKEND_STATE)
                ? "unknown"
                : IntStream.rangeClosed(1, 4)
                        .filter(n -> Splices.include(verdict.effects(), n))
                        .mapToObj(Integer::toString)
                        .collect(Collectors.joining(" "));
    }
}
