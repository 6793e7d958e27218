-- What every driver's database starts with.

-- crud
create table items (id int primary key, name text not null, note text);

-- transactions
create table accounts (id int primary key, balance int not null check (balance >= 0));
insert into accounts values (1, 100), (2, 0);
create view balances as select string_agg(balance::text, ' ' order by id) as balances from accounts;
create view tenant as select coalesce(current_setting('app.tenant', true), '') as tenant;

-- prepared
create table shapes (id int primary key, name text not null);
insert into shapes values (1, 'square');
-- 1 if the statement that calls it is a named one on the server.
create function is_named() returns int language sql as
$$ select least(count(*), 1)::int from pg_prepared_statements where statement = current_query() $$;

-- concurrent
create table ledger (
    worker int not null,
    entry int not null,
    backend int not null default pg_backend_pid(),
    xid bigint not null default txid_current(),
    primary key (worker, entry)
);
create view ledger_totals as
select count(*)::int as entries, count(distinct xid)::int as transactions, count(distinct (xid, worker))::int as owners
from ledger;
create view ledger_backends as select count(distinct backend)::int as backends from ledger;

-- tenants: the scenario forces the policy on the table's owner. Done here, that would keep pg_dump from reading it.
create table documents as select tenant, 'for ' || tenant as title from generate_series(0, 99) as tenant;
alter table documents enable row level security;
create policy own on documents using (tenant::text = current_setting('app.reader', true));
create function set_tenant(tenant int) returns text language sql as
$$ select set_config('app.reader', tenant::text, false) $$;

-- lastid
create table orders (id serial primary key, ticket int not null unique);

-- cancel: await_gate(n) runs until n is in gates. A sequence notes which was cancelled, since no rollback undoes that.
create table gates (id int primary key);
create sequence cancels;
create function await_gate(gate int) returns int language plpgsql as $$
begin
    begin
        while not exists (select from gates where id = gate) loop
            perform pg_sleep(0.02);
        end loop;
        return gate;
    exception when query_canceled then
        perform setval('cancels', gate);
        raise;
    end;
-- PostgreSQL signals both the backend and its process group, so one cancel can also hit the handler above.
exception when query_canceled then
    perform setval('cancels', gate);
    raise;
end $$;
create view gate_state as
select (select count(*)::int from pg_stat_activity where datname = current_database() and wait_event = 'PgSleep') as waiting,
       (select case when is_called then last_value::int else 0 end from cancels) as cancelled;
create function reset_gates() returns int language sql as
$$ delete from gates; select setval('cancels', 1, false)::int $$;

-- copy
create table copied (id int primary key, name text not null);

-- million
create view million as select n, 'row ' || n as label from (select generate_series(1, 1000000) as n) numbers;

-- listen
create function announce(channel text, payload text) returns int language sql as
$$ select pg_notify(channel, payload); select 1 $$;

-- tls
create view encrypted as select ssl::int from pg_stat_ssl where pid = pg_backend_pid();
