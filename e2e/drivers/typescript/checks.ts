// What the scenarios assert with. Nothing here gives up waiting: the runner has the deadline.

import assert from "node:assert/strict";
import { setTimeout } from "node:timers/promises";
import { type Client, plain, poolSize, query, transactionMode } from "./client.js";
import { driver as nodePostgres } from "./node-postgres.js";

interface Failure {
  code?: string;
  /** Prisma has codes of its own, and keeps the server's here. */
  meta?: { driverAdapterError?: { cause?: { originalCode?: string } } };
}

export async function expectError(sqlState: string, outcome: Promise<unknown>): Promise<void> {
  await assert.rejects(outcome, (error: Failure) => {
    return (error.meta?.driverAdapterError?.cause?.originalCode ?? error.code) === sqlState;
  });
}

export async function until(condition: () => boolean | Promise<boolean>): Promise<void> {
  while (!(await condition())) {
    await setTimeout(10);
  }
}

/** Runs the action on all the sessions at once. It also gets a number for each, counted from the first. */
export async function inParallel(
  sessions: Client[],
  first: number,
  action: (session: Client, number: number) => Promise<unknown>,
): Promise<void> {
  await Promise.all(sessions.map((session, index) => action(session, first + index)));
}

export function bystander(): Promise<Client> {
  return nodePostgres.connect(plain);
}

/** Runs the action while, in transaction mode, another client holds the server that this one last had. */
export async function onAnotherServer(client: Client, action: () => Promise<void>): Promise<void> {
  const before = await query(client, "select pg_backend_pid()");
  const holder = transactionMode ? await holderOf(before) : undefined;
  await action();
  assert.equal((await query(client, "select pg_backend_pid()")) !== before, transactionMode);
  if (holder) {
    await release(holder);
  }
}

async function holderOf(backend: string): Promise<Client> {
  const others: Client[] = [];
  while (others.length < poolSize) {
    const candidate = await bystander();
    await candidate.execute("begin");
    if ((await query(candidate, "select pg_backend_pid()")) === backend) {
      await Promise.all(others.map(release));
      return candidate;
    }
    others.push(candidate);
  }
  return assert.fail(`backend ${backend} has left the pool`);
}

async function release(holder: Client): Promise<void> {
  await holder.execute("rollback");
  await holder.close();
}
