// postgres.js, which prepares every statement and pipelines whatever is asked at once. A client is its default pool.

import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import postgres from "postgres";
import type { Client, Driver, Querier, Target, Value } from "./client.js";

type Connection = postgres.Sql | postgres.TransactionSql;

/** Makes the call that a tagged template with these values in place of $1, $2 and so on would make. */
function tagged(on: Connection, sql: string, values: Value[] = []) {
  const parts = sql.split(/\$\d/);
  return on(Object.assign(parts, { raw: parts }), ...values);
}

function querier(on: Connection): Querier {
  return {
    rows: async (sql, ...values) => await tagged(on, sql, values),
    execute: async (sql, ...values) => (await tagged(on, sql, values)).count ?? 0,
    async executeMany(sql, rows) {
      await Promise.all(rows.map((row) => tagged(on, sql, row)));
    },
  };
}

async function connect(target: Target): Promise<Client> {
  const pool = postgres(target);
  return {
    ...querier(pool),
    transaction: (body) =>
      pool.begin((tx) => body({ ...querier(tx), savepoint: (nested) => tx.savepoint((on) => nested(querier(on))) })),
    prepared: querier(pool).rows,
    cancellable(sql) {
      const query = tagged(pool, sql).execute();
      return { outcome: query, cancel: () => query.cancel() };
    },
    copyIn: async (table, data) =>
      pipeline(Readable.from([data]), await pool`copy ${pool(table)} from stdin`.writable()),
    copyOut: async (query) => text(await tagged(pool, `copy (${query}) to stdout`).readable()),
    async listen(channel, receive) {
      const subscription = await pool.listen(channel, receive);
      return () => subscription.unlisten();
    },
    close: () => pool.end(),
  };
}

export const driver: Driver = { connect, sharedPool: true };
