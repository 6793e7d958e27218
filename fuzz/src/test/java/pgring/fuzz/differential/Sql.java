package pgring.fuzz.differential;

import java.util.List;

/** The SQL of which conversations are made, by topic. It avoids only what docs/transaction-pooling.md lists. */
final class Sql {
    static final String SCHEMA = """
            drop schema if exists public, other cascade; create schema public; create schema other;
            create table t(a int); insert into t values (1), (2), (3);
            create table other.t(a text); insert into other.t values ('other');
            create table deferred(a int unique deferrable initially deferred); create table copied(a int);
            create procedure stepwise() language plpgsql as
              'begin insert into public.copied values (8); commit; insert into public.copied values (9); end';
            create function put(v text) returns text language sql as $$ select set_config('app.x', v, false) $$;
            create function changing() returns text language sql as $$ select 'harmless' $$;
            create function claim() returns bool language sql as 'select pg_try_advisory_lock(1)';
            create function stash() returns void language plpgsql as 'begin create temp table scratch(a int); end';
            create function quit() returns void language plpgsql as 'begin unlisten a; end';
            create function forget() returns void language plpgsql as 'begin reset app.y; reset work_mem; end';
            create function peek() returns text language plpgsql as $$ begin reset app.y; reset work_mem;
              return concat(current_setting('app.y', true), current_setting('work_mem')); end $$;
            create function stamp() returns trigger language plpgsql as $$ begin set work_mem = '6MB'; return new; end $$;
            create table watched(a int); create view front as select changing() as a;
            create table guarded as select 1 as a; alter table guarded enable row level security;
            grant select on guarded to visitor;
            grant usage on schema public to visitor; grant select on t to visitor
            """;

    /** A custom setting that was never set is null on a new connection, and may be empty on a used one. */
    static final String SESSION_STATE = "select current_user, session_user, current_setting('work_mem'),"
            + " current_setting('search_path'), current_setting('TimeZone'), current_setting('DateStyle'),"
            + " current_setting('application_name'), current_setting('statement_timeout'),"
            + " current_setting('default_transaction_read_only'), current_setting('default_transaction_isolation'),"
            + " current_setting('client_encoding'), current_setting('standard_conforming_strings'),"
            + " current_setting('client_min_messages'), current_setting('log_min_duration_statement'),"
            + " coalesce(current_setting('app.x', true), ''), coalesce(current_setting('app.y', true), ''),"
            + " to_regclass('pg_temp.scratch') is null, to_regtype('pg_temp.mood') is null,"
            + " (select count(*) from pg_cursors where is_holdable),"
            + " (select count(*) from pg_prepared_statements where from_sql),"
            + " (select count(*) from pg_locks where locktype = 'advisory' and pid = pg_backend_pid())";

    static final String CONTENTS =
            "select (select count(*) from public.copied), (select count(*) from public.deferred)";

    static final List<String> QUERIES = lines("""
            select 1
            select 2, 'two'
            select * from t order by 1
            select * from t order by 1
            select generate_series(1, 5)
            select 1/0
            select 6/(3 - g) from generate_series(1, 5) g
            selec
            select * from missing
            insert into t values (4)
            insert into deferred values (1)
            insert into copied values (5) returning a
            copy (select generate_series(1, 3)) to stdout
            do $$ begin raise notice 'hello'; end $$
            call stepwise()
            select 'set app.x = 1; listen a' -- pg_advisory_lock(1)
            select repeat('y', 90000)
            select length('{70000}')
            ;
            """);

    static final List<String> TRANSACTIONS = lines("""
            begin
            begin
            begin read only
            commit
            commit
            rollback
            rollback
            savepoint p
            rollback to p
            release p
            commit and chain
            """);

    static final List<String> SCHEMA_CHANGES = lines("""
            alter table t add column b text
            alter table t drop column b
            alter table t alter column a type bigint using 7
            create table missing(a int)
            drop table missing
            set search_path = other, public
            set local search_path = other, public
            reset search_path
            select * from t order by 1
            select * from missing
            """);

    static final List<String> DEALLOCATIONS = lines("""
            deallocate a
            deallocate prepare b
            deallocate all
            discard all
            discard plans
            execute b
            deallocate pgring_2
            execute pgring_3
            """);

    static final List<String> SETTINGS = lines("""
            set work_mem = '5MB'
            set work_mem = 'nonsense'
            set local work_mem = '6MB'
            set work_mem to default
            reset work_mem
            reset all
            discard all
            set app.x = 'one'
            set "App".y to 'it''s \\ é'
            set app.x = ''
            set local app.x = 'local'
            reset app.x
            select forget()
            select set_config('app.x', 'two', false)
            select set_config('app.y', 'three', true)
            select set_config('app.' || 'y', 'computed', false)
            select set_config('search_path', '', false)
            do $$ begin execute 'set app.y = ''dynamic'''; end $$
            do $$ begin set work_mem = '7MB'; commit; raise 'late'; end $$
            update pg_settings set setting = '9s' where name = 'statement_timeout'
            set time zone 'Asia/Tokyo'
            set local time zone 'America/Lima'
            reset timezone
            set datestyle = 'German'
            set plpgsql.print_strict_params = on
            reset plpgsql.print_strict_params
            set application_name = 'changed'
            set search_path = other, "$user", public
            set role visitor
            set local role visitor
            reset role
            set session authorization visitor
            reset session authorization
            set log_min_duration_statement = '1h'
            set session characteristics as transaction read only
            set default_transaction_isolation = 'repeatable read'
            set names 'LATIN1'
            set standard_conforming_strings = off
            set client_min_messages = error
            select timestamptz '2020-01-02 03:04:05+00'
            show work_mem
            load 'plpgsql'
            """);

    static final List<String> PINS = lines("""
            create temp table scratch as select 1 as a
            create temp table scratch(a int) on commit drop
            select 2 as a into temp scratch
            do $$ begin set local search_path = pg_temp; create table scratch(a int); end $$
            prepare c as select 4
            create type pg_temp.mood as enum ('fine')
            select * from scratch
            drop table scratch
            discard temp
            discard all
            select pg_try_advisory_lock(1)
            select pg_try_advisory_lock(1), 1/(g - 1) from generate_series(1, 1) g
            select pg_try_advisory_xact_lock(1)
            select pg_advisory_unlock(1)
            select pg_advisory_unlock_all()
            declare held cursor with hold for select generate_series(1, 9)
            fetch 2 from held
            close held
            close all
            prepare q as select 'prepared in SQL'
            prepare q as select set_config('app.x', 'executed', false)
            execute q
            deallocate q
            deallocate all
            """);

    /** Routines that touch the session, the ways to reach them, and DDL that opens and closes those ways. */
    static final List<String> ROUTINES = lines("""
            select put('direct')
            select changing()
            select * from front
            insert into watched values (1)
            select a from guarded
            set role visitor
            reset role
            select claim()
            select pg_advisory_unlock_all()
            select stash()
            do $$ begin execute format('select %I(%L)', reverse('tup'), 'dispatched'); end $$
            do $$ begin execute reverse('1 = y.ppa tes'); end $$
            do $$ begin execute replace('set app.KEY = 2', 'KEY', 'z'); end $$
            do $$ begin execute 'select 1 as "' || 'a' || '", set_config(''app.z'', ''quoted'', false) as "b' || '"'; end $$
            do $$ declare s text := 'select '; begin for i in 1..2 loop s := s || format('put(%L), ', i); end loop; execute left(s, -2); end $$
            do $$ begin execute 'select ' || reverse(')eslaf ,''nevig'' ,''y.ppa''(gifnoc_tes'); end $$
            do $$ begin execute 'select ' || reverse(')''decilps''(tup') || ' from generate_series(1, 1)'; end $$
            create or replace function splice(part text) returns void language plpgsql as $$ begin execute 'select ' || part || ' from generate_series(1, 1)'; end $$
            select splice('1')
            select splice($$set_config('app.z', 'argument', false)$$)
            do $$ begin execute 'select ' || reverse(')eslaf ,''neesnu'' ,''z.ppa''(gifnoc_tes') || ' from generate_series(1, 1)'; end $$
            select coalesce(current_setting('app.z', true), '')
            select set_config(lower('APP.X'), 'computed', true)
            select query_to_xml('select set_config(''app.y'', ''xml'', false)', true, true, '') is null
            discard temp
            create or replace function changing() returns text language sql as $$ select put('nested') $$
            create or replace function changing() returns text language sql as $$ select 'harmless' $$
            create or replace view front as select set_config('app.y', 'view', false) as a
            create trigger stamp before insert on watched for each row execute function stamp()
            drop trigger stamp on watched
            create policy open on guarded using (put('policy') <> '')
            alter table watched add column b text default put('default')
            """);

    /** Code that resets what a client may have logged in with, and what that code finds next. */
    static final List<String> RESETS = lines("""
            select forget()
            select peek()
            select put(null)
            select changing()
            select * from front
            set work_mem = '7MB'
            set app.y = ''
            set app.x = 'own'
            set role none
            set search_path = public
            reset all
            insert into copied values (1)
            select set_config('search_path', null, true)
            do $$ begin reset app.x; reset role; end $$
            do $$ begin execute 'select 1; ' || reverse('teser') || ' all'; end $$
            do $$ begin execute format('select %s from generate_series(1, 1)', 1); end $$
            select set_config('work_mem', max(a)::text, true) is null from other.t where false
            create or replace function changing() returns text language plpgsql as $$ begin execute 'select 1; ' || reverse('teser') || ' work_mem'; return 'hidden'; end $$
            do $$ begin reset timezone; raise notice '%', current_setting('timezone'); end $$
            create or replace function changing() returns text language sql as 'reset role; select current_user'
            create or replace function changing() returns text language sql as $$ reset all; select concat(current_setting('app.x', true), current_setting('datestyle')) $$
            """);

    static final List<String> NOTIFICATIONS = lines("""
            listen a
            listen a
            listen "B"
            unlisten a
            unlisten *
            select quit()
            discard all
            notify a
            notify a, 'payload'
            select pg_notify('B', 'by function')
            """);

    /** Statements with one parameter. */
    static final List<String> WITH_PARAMETER = lines("""
            select $1
            select $1::int + 1
            select 6 / $1
            select * from t where a = $1
            insert into copied values ($1)
            select set_config('app.x', $1, false)
            select set_config($1, '8000', false)
            select set_config($1, '9000', true)
            select set_config('app.y', 'bound', $1)
            """);

    static final List<String> VALUES = List.of("1", "1", "0", "NULL", "app.y", "work_mem", "false", "{40000}");

    static final List<String> STARTUP = lines("""
            application_name=given
            TimeZone=Europe/Oslo
            datestyle=SQL,+DMY
            datestyle=ISO
            client_encoding=LATIN1
            search_path=other
            app.x=startup
            options=-c+work_mem=3MB+--app.y=option
            options=-c+role=visitor
            """);

    private Sql() {}

    private static List<String> lines(String text) {
        return text.lines().toList();
    }
}
