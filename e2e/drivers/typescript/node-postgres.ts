// node-postgres, with pg-copy-streams for COPY. A client is one connection.

import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import pg from "pg";
import copyStreams from "pg-copy-streams";
import { bracket, type Client, type Driver, inTurn, type Querier, type Target, withSavepoints } from "./client.js";

/** The way to cancel, which the type declarations leave out. */
interface Canceller {
  cancel(client: pg.Client, query: pg.Query): void;
}

async function connect(target: Target): Promise<Client> {
  const client = new pg.Client(target);
  await client.connect();
  const names = new Map<string, string>();
  const querier: Querier = {
    rows: async (sql, ...values) => (await client.query(sql, values)).rows,
    execute: async (sql, ...values) => (await client.query(sql, values)).rowCount ?? 0,
    executeMany: (sql, rows) => inTurn(rows, (row) => client.query(sql, row)),
  };
  return {
    ...querier,
    transaction: (body) => bracket(querier, ["begin", "commit", "rollback"], () => body(withSavepoints(querier))),
    async prepared(sql, ...values) {
      const name = names.get(sql) ?? `s${names.size}`;
      names.set(sql, name);
      return (await client.query({ name, text: sql, values })).rows;
    },
    cancellable(sql) {
      const query = client.query(new pg.Query(sql));
      return {
        outcome: new Promise((resolve, reject) => query.on("end", resolve).on("error", reject)),
        cancel: () => (new pg.Client(target) as unknown as Canceller).cancel(client, query),
      };
    },
    copyIn: (table, data) =>
      pipeline(Readable.from([data]), client.query(copyStreams.from(`copy ${table} from stdin`))),
    copyOut: (query) => text(client.query(copyStreams.to(`copy (${query}) to stdout`))),
    async listen(channel, receive) {
      client.on("notification", (message) => message.channel === channel && receive(message.payload ?? ""));
      await client.query(`listen ${channel}`);
      return () => client.query(`unlisten ${channel}`);
    },
    close: () => client.end(),
  };
}

export const driver: Driver = { connect, sharedPool: false, staleError: "0A000" };
