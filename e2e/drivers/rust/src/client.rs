//! Where to connect, and how the scenarios run statements. sqlx prepares and caches each one under a name.

use sqlx::postgres::{PgArguments, PgConnectOptions, PgRow, PgSslMode};
use sqlx::query::Query;
use sqlx::{Column, Connection, PgConnection, Postgres, Result, Row, TypeInfo};

pub type Statement = Query<'static, Postgres, PgArguments>;

fn variable(name: &str) -> String {
    std::env::var(name).expect(name)
}

pub fn transaction_mode() -> bool {
    variable("DRIVERS_MODE") == "transaction"
}

pub fn pool_size() -> usize {
    variable("DRIVERS_POOL_SIZE").parse().expect("a pool size")
}

/// sqlx reads libpq's variables.
pub fn plain() -> PgConnectOptions {
    PgConnectOptions::new()
}

/// `authority` is the variable that names a certificate file.
pub fn verified_by(authority: &str) -> PgConnectOptions {
    let port = variable("DRIVERS_TLS_PORT").parse().expect("a port");
    plain().port(port).ssl_mode(PgSslMode::VerifyFull).ssl_root_cert(variable(authority))
}

pub async fn connect() -> Result<PgConnection> {
    PgConnection::connect_with(&plain()).await
}

/// The rows, one a line, with | between values.
pub async fn rows(client: &mut PgConnection, statement: Statement) -> Result<String> {
    let lines: Result<Vec<_>> = statement.fetch_all(client).await?.iter().map(as_text).collect();
    Ok(lines?.join("\n"))
}

/// Returns the number of rows changed.
pub async fn execute(client: &mut PgConnection, statement: Statement) -> Result<u64> {
    Ok(statement.execute(client).await?.rows_affected())
}

/// Commits what the body did, or rolls it back if the body fails. Inside another transaction it is a savepoint.
pub async fn transaction(
    client: &mut PgConnection,
    body: impl AsyncFnOnce(&mut PgConnection) -> Result<()>,
) -> Result<()> {
    let mut transaction = client.begin().await?;
    match body(&mut transaction).await {
        Ok(()) => transaction.commit().await,
        Err(failure) => transaction.rollback().await.and(Err(failure)),
    }
}

fn as_text(row: &PgRow) -> Result<String> {
    let mut values = Vec::new();
    for column in row.columns() {
        let index = column.ordinal();
        let value = match column.type_info().name() {
            "INT4" => row.try_get::<Option<i32>, _>(index)?.map(|number| number.to_string()),
            "INT8" => row.try_get::<Option<i64>, _>(index)?.map(|number| number.to_string()),
            _ => row.try_get(index)?,
        };
        values.push(value.unwrap_or_else(|| "null".into()));
    }
    Ok(values.join("|"))
}
