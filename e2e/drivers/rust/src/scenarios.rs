//! The scenarios for sqlx. docs/drivers.md says what each one shows.

use futures_util::TryStreamExt;
use futures_util::future::try_join_all;
use sqlx::postgres::{PgListener, PgPoolOptions};
use sqlx::{Connection, PgConnection, PgPool, Result, Row, query};

use crate::checks::{expect_error, in_parallel, on_another_server};
use crate::client::{Statement, connect, execute, plain, pool_size, rows, transaction, transaction_mode, verified_by};

const AWKWARD: &str = r#"Zoë's "quoted" \ ; -- 雪"#;
const WORKERS: i32 = 200;
const ROUNDS: i32 = 3;
const LISTENERS: u32 = 8;
const SESSIONS: i32 = 12;

pub async fn run(scenario: &str) -> Result<()> {
    let target = if scenario == "tls" { verified_by("DRIVERS_CA") } else { plain() };
    let mut client = PgConnection::connect_with(&target).await?;
    let mut other = PgConnection::connect_with(&target).await?;
    match scenario {
        "crud" => crud(&mut client).await,
        "transactions" => transactions(&mut client, &mut other).await,
        "prepared" => prepared(&mut client, &mut other).await,
        "concurrent" => concurrent(&mut client).await,
        "tenants" => tenants(&mut client).await,
        "lastid" => last_id(&mut client).await,
        "copy" => copy(&mut client).await,
        "million" => million(&mut client).await,
        "listen" => listen(&mut client).await,
        "tls" => tls(&mut client).await,
        _ => panic!("no scenario is called {scenario}"),
    }?;
    client.close().await?;
    other.close().await
}

fn insert_item(id: i32, name: &str) -> Statement {
    query("insert into items (id, name) values ($1, $2)").bind(id).bind(name)
}

fn add(amount: i32, account: i32) -> Statement {
    query("update accounts set balance = balance + $1 where id = $2").bind(amount).bind(account)
}

fn announce(channel: &str, payload: &str) -> Statement {
    query("select announce($1, $2)").bind(channel).bind(payload)
}

async fn crud(client: &mut PgConnection) -> Result<()> {
    let insert = query("insert into items values ($1, $2, $3)").bind(1).bind(AWKWARD).bind(None::<String>);
    assert_eq!(execute(client, insert).await?, 1);
    assert_eq!(rows(client, query("select * from items where id = $1").bind(1)).await?, format!("1|{AWKWARD}|null"));
    for id in 2..=100 {
        execute(client, insert_item(id, &format!("item {id}"))).await?;
    }
    assert_eq!(execute(client, query("update items set note = $1 where id > $2").bind("high").bind(90)).await?, 10);
    assert_eq!(execute(client, query("delete from items where id between $1 and $2").bind(2).bind(98)).await?, 97);
    expect_error("23505", execute(client, insert_item(1, "again")).await);
    let clashing = transaction(client, async |tx| {
        for id in [200, 1, 201] {
            execute(tx, insert_item(id, "more")).await?;
        }
        Ok(())
    });
    expect_error("23505", clashing.await);
    let left = rows(client, query("select * from items where id > $1 order by id").bind(1)).await?;
    assert_eq!(left, "99|item 99|high\n100|item 100|high");
    Ok(())
}

async fn transactions(client: &mut PgConnection, other: &mut PgConnection) -> Result<()> {
    let balances = || query("select * from balances");
    transaction(client, async |tx| {
        execute(tx, add(-30, 1)).await?;
        let nested = transaction(tx, async |inner| {
            expect_error("23514", execute(inner, add(-500, 1)).await);
            rows(inner, balances()).await.map(drop)
        });
        expect_error("25P02", nested.await);
        execute(tx, add(30, 2)).await?;
        assert_eq!(rows(tx, balances()).await?, "70 30");
        assert_eq!(rows(other, balances()).await?, "100 0");
        execute(tx, query("set app.tenant = 'kept'")).await.map(drop)
    })
    .await?;
    let undone = transaction(client, async |tx| {
        execute(tx, query("set app.tenant = 'undone'")).await?;
        execute(tx, add(500, 2)).await?;
        execute(tx, add(-500, 1)).await.map(drop)
    });
    expect_error("23514", undone.await);
    assert_eq!(rows(other, query("select * from balances, tenant")).await?, "70 30|");
    // sqlx asks for the second in its startup packet.
    let settings = query("select tenant, current_setting('extra_float_digits') from tenant");
    assert_eq!(on_another_server(client, async |moved| rows(moved, settings).await).await?, "kept|2");
    Ok(())
}

async fn prepared(client: &mut PgConnection, other: &mut PgConnection) -> Result<()> {
    let doubled = |n: i32| query("select $1 * 2, is_named()").bind(n);
    let shape = || query("select * from shapes where id = $1").bind(1);
    for n in 0..8 {
        assert_eq!(rows(client, doubled(n)).await?, format!("{}|1", n * 2));
        assert_eq!(rows(other, query("select $1 || '!'").bind(format!("n{n}"))).await?, format!("n{n}!"));
        assert_eq!(rows(client, shape()).await?, "1|square");
    }
    assert_eq!(on_another_server(client, async |moved| rows(moved, doubled(21)).await).await?, "42|1");
    execute(other, query("alter table shapes add sides int default 4")).await?;
    assert_eq!(rows(other, shape()).await?, "1|square|4");
    // sqlx prepares again if the 0A000 names the routine RevalidateCachedQuery.
    assert_eq!(rows(client, shape()).await?, "1|square|4");
    Ok(())
}

async fn concurrent(observer: &mut PgConnection) -> Result<()> {
    let pool = PgPool::connect_with(plain()).await?;
    try_join_all((0..WORKERS).map(|worker| work(&pool, worker))).await?;
    pool.close().await;
    assert_eq!(rows(observer, query("select * from ledger_totals")).await?, "1200|600|600");
    let backends = rows(observer, query("select * from ledger_backends")).await?;
    assert!(backends.parse().is_ok_and(|count: usize| count <= pool_size()), "{backends} backends wrote");
    Ok(())
}

async fn work(pool: &PgPool, worker: i32) -> Result<()> {
    for round in 0..ROUNDS {
        let mut client = pool.acquire().await?;
        let echo = query("select $1, $2").bind(worker).bind(round);
        assert_eq!(rows(&mut client, echo).await?, format!("{worker}|{round}"));
        transaction(&mut client, async |tx| {
            for entry in [2 * round, 2 * round + 1] {
                execute(tx, query("insert into ledger values ($1, $2)").bind(worker).bind(entry)).await?;
            }
            let count = rows(tx, query("select count(*) from ledger where worker = $1").bind(worker)).await?;
            assert_eq!(count, (2 * round + 2).to_string());
            Ok(())
        })
        .await?;
    }
    Ok(())
}

async fn tenants(outsider: &mut PgConnection) -> Result<()> {
    let titles = || query("select title from documents");
    execute(outsider, query("alter table documents force row level security")).await?;
    let mut sessions = try_join_all((0..SESSIONS).map(|_| connect())).await?;
    for round in 0..ROUNDS {
        in_parallel(&mut sessions, round * SESSIONS, async |session, tenant| {
            rows(session, query("select set_tenant($1)").bind(tenant)).await.map(drop)
        })
        .await?;
        in_parallel(&mut sessions, round * SESSIONS, async |session, tenant| {
            assert_eq!(rows(session, titles()).await?, format!("for {tenant}"));
            Ok(())
        })
        .await?;
    }
    assert_eq!(rows(outsider, titles()).await?, "");
    try_join_all(sessions.into_iter().map(Connection::close)).await.map(drop)
}

async fn last_id(outsider: &mut PgConnection) -> Result<()> {
    let mut sessions = try_join_all((0..SESSIONS).map(|_| connect())).await?;
    in_parallel(&mut sessions, 0, async |session, ticket| {
        execute(session, query("insert into orders (ticket) values ($1)").bind(ticket)).await.map(drop)
    })
    .await?;
    in_parallel(&mut sessions, 0, async |session, ticket| {
        let question = if ticket % 2 == 0 { "select lastval()" } else { "select currval('orders_id_seq')" };
        match rows(session, query(question)).await {
            failure @ Err(_) if transaction_mode() => expect_error("55000", failure),
            id => assert_eq!(id?, rows(session, query("select id from orders where ticket = $1").bind(ticket)).await?),
        }
        Ok(())
    })
    .await?;
    expect_error("55000", rows(outsider, query("select lastval()")).await);
    try_join_all(sessions.into_iter().map(Connection::close)).await.map(drop)
}

async fn copy(client: &mut PgConnection) -> Result<()> {
    let data: String = (1..=20_000).map(|n| format!("{n}\trow {n}\n")).collect();
    expect_error("22P02", copy_in(client, &format!("1\tgood\nbad\trow\n{data}")).await);
    assert_eq!(copy_in(client, &data).await?, 20_000);
    let out = client.copy_out_raw("copy (select * from copied order by id) to stdout").await?;
    let chunks: Vec<_> = out.try_collect().await?;
    assert!(chunks.concat() == data.as_bytes(), "the rows came back changed");
    Ok(())
}

async fn copy_in(client: &mut PgConnection, data: &str) -> Result<u64> {
    let mut copy = client.copy_in_raw("copy copied from stdin").await?;
    copy.send(data.as_bytes()).await?;
    copy.finish().await
}

async fn million(client: &mut PgConnection) -> Result<()> {
    let mut stream = query("select * from million").fetch(client);
    let mut count = 0;
    while let Some(row) = stream.try_next().await? {
        count += 1;
        assert_eq!((row.get::<i32, _>(0), row.get::<String, _>(1)), (count, format!("row {count}")));
    }
    assert_eq!(count, 1_000_000);
    Ok(())
}

async fn listen(sender: &mut PgConnection) -> Result<()> {
    let pool = PgPoolOptions::new().max_connections(LISTENERS).connect_with(plain()).await?;
    let mut listeners = try_join_all((0..LISTENERS).map(|_| PgListener::connect_with(&pool))).await?;
    for listener in &mut listeners {
        listener.listen("news").await?;
    }
    let undone = transaction(sender, async |tx| {
        rows(tx, announce("news", "undone")).await?;
        execute(tx, add(-500, 1)).await.map(drop)
    });
    expect_error("23514", undone.await);
    rows(sender, announce("news", "first")).await?;
    rows(sender, announce("news", AWKWARD)).await?;
    for listener in &mut listeners {
        assert_eq!(next_notification(listener).await?, "news first");
        assert_eq!(next_notification(listener).await?, format!("news {AWKWARD}"));
        listener.listen("sport").await?;
        listener.unlisten("news").await?;
    }
    rows(sender, announce("news", "unheard")).await?;
    rows(sender, announce("sport", "last")).await?;
    for mut listener in listeners {
        assert_eq!(next_notification(&mut listener).await?, "sport last");
        assert_eq!(query("select 1").fetch_one(&mut listener).await?.get::<i32, _>(0), 1);
    }
    pool.close().await;
    Ok(())
}

/// Its channel, a space and its payload. `recv` would hide a lost connection by making another.
async fn next_notification(listener: &mut PgListener) -> Result<String> {
    let notification = listener.try_recv().await?.expect("the listener lost its connection");
    Ok(format!("{} {}", notification.channel(), notification.payload()))
}

async fn tls(client: &mut PgConnection) -> Result<()> {
    assert_eq!(rows(client, query("select * from encrypted")).await?, "1");
    let large = AWKWARD.repeat(40_000);
    assert!(rows(client, query("select $1").bind(&large)).await? == large, "the large value came back changed");
    let refusal = PgConnection::connect_with(&verified_by("DRIVERS_OTHER_CA")).await.expect_err("an untrusted server");
    assert!(refusal.to_string().contains("invalid peer certificate"), "{refusal}");
    Ok(())
}
