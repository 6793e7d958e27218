//! What the scenarios assert with. Nothing here gives up waiting: the runner has the deadline.

use std::fmt::Debug;

use futures_util::future::try_join_all;
use sqlx::{Connection, PgConnection, Result, query};

use crate::client::{connect, execute, pool_size, rows, transaction_mode};

#[track_caller]
pub fn expect_error(sql_state: &str, outcome: Result<impl Debug>) {
    let failure = outcome.expect_err(sql_state);
    let code = failure.as_database_error().and_then(|error| error.code());
    assert_eq!(code.as_deref(), Some(sql_state), "{failure}");
}

/// Runs the action on all the sessions at once. It also gets a number for each, counted from `first`.
pub async fn in_parallel(
    sessions: &mut [PgConnection],
    first: i32,
    action: impl AsyncFn(&mut PgConnection, i32) -> Result<()>,
) -> Result<()> {
    try_join_all(sessions.iter_mut().zip(first..).map(|(session, number)| action(session, number))).await.map(drop)
}

/// Runs the action while, in transaction mode, another client holds the server that this one last had.
pub async fn on_another_server<T>(
    client: &mut PgConnection,
    action: impl AsyncFnOnce(&mut PgConnection) -> Result<T>,
) -> Result<T> {
    let before = backend(client).await?;
    let holder = if transaction_mode() { Some(holder_of(&before).await?) } else { None };
    let outcome = action(client).await?;
    assert_eq!(backend(client).await? != before, transaction_mode());
    release(holder).await?;
    Ok(outcome)
}

async fn backend(client: &mut PgConnection) -> Result<String> {
    rows(client, query("select pg_backend_pid()")).await
}

async fn holder_of(wanted: &str) -> Result<PgConnection> {
    let mut others = Vec::new();
    while others.len() < pool_size() {
        let mut candidate = connect().await?;
        execute(&mut candidate, query("begin")).await?;
        if backend(&mut candidate).await? == wanted {
            release(others).await?;
            return Ok(candidate);
        }
        others.push(candidate);
    }
    panic!("backend {wanted} has left the pool");
}

async fn release(holders: impl IntoIterator<Item = PgConnection>) -> Result<()> {
    for mut holder in holders {
        execute(&mut holder, query("rollback")).await?;
        holder.close().await?;
    }
    Ok(())
}
