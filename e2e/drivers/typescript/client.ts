// Where to connect, and what the scenarios ask of a driver.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";

function variable(name: string): string {
  return process.env[name] ?? assert.fail(`${name} is not set`);
}

/** What a target leaves out comes from libpq's variables, which all these drivers read. */
export interface Target {
  port?: number;
  ssl?: { ca: string };
}

function verifiedBy(authority: string): Target {
  return { port: Number(variable("DRIVERS_TLS_PORT")), ssl: { ca: readFileSync(variable(authority), "utf8") } };
}

export const plain: Target = {};
export const trusted = verifiedBy("DRIVERS_CA");
export const untrusted = verifiedBy("DRIVERS_OTHER_CA");
export const transactionMode = variable("DRIVERS_MODE") === "transaction";
export const poolSize = Number(variable("DRIVERS_POOL_SIZE"));

export type Value = string | number | null;

/** Runs statements, inside or outside a transaction. */
export interface Querier {
  rows(sql: string, ...values: Value[]): Promise<object[]>;
  /** The number of rows changed. */
  execute(sql: string, ...values: Value[]): Promise<number>;
  executeMany(sql: string, rows: Value[][]): Promise<void>;
}

export interface Transaction extends Querier {
  /** Undoes what the body did if it throws. */
  savepoint(body: (tx: Querier) => Promise<unknown>): Promise<unknown>;
}

/** The optional methods are those that some driver has no API for. */
export interface Client extends Querier {
  /** Commits what the body did, or rolls it back if the body throws. */
  transaction(body: (tx: Transaction) => Promise<unknown>): Promise<unknown>;
  /** As `rows`, through a named statement. */
  prepared?(sql: string, ...values: Value[]): Promise<object[]>;
  cancellable?(sql: string): { outcome: Promise<unknown>; cancel(): void };
  copyIn?(table: string, data: string): Promise<void>;
  copyOut?(query: string): Promise<string>;
  /** Resolves to the way to stop listening. */
  listen?(channel: string, receive: (payload: string) => void): Promise<() => Promise<unknown>>;
  crudThroughModels?(): Promise<void>;
  close(): Promise<void>;
}

export interface Driver {
  connect(target: Target): Promise<Client>;
  /** Whether a client is a pool, which all workers then share. */
  sharedPool: boolean;
  /** What a caller sees of a statement whose table has changed, unless that is the new rows. */
  staleError?: string;
}

/** One row a line, with | between values. */
export function asText(rows: object[]): string {
  return rows.map((row) => Object.values(row).map(String).join("|")).join("\n");
}

export async function query(on: Querier, sql: string, ...values: Value[]): Promise<string> {
  return asText(await on.rows(sql, ...values));
}

/** For drivers that leave these to SQL. */
export function withSavepoints(tx: Querier): Transaction {
  return {
    ...tx,
    savepoint: (body) => bracket(tx, ["savepoint nested", "release nested", "rollback to nested"], () => body(tx)),
  };
}

export async function bracket(
  on: Querier,
  [begin, keep, undo]: [string, string, string],
  body: () => Promise<unknown>,
): Promise<void> {
  await on.execute(begin);
  try {
    await body();
  } catch (error) {
    await on.execute(undo);
    throw error;
  }
  await on.execute(keep);
}

export async function inTurn(rows: Value[][], execute: (row: Value[]) => Promise<unknown>): Promise<void> {
  for (const row of rows) {
    await execute(row);
  }
}
