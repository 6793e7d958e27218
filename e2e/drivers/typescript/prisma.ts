// Prisma on its node-postgres adapter. A client is its default pool.

import assert from "node:assert/strict";
import { PrismaPg } from "@prisma/adapter-pg";
import { expectError } from "./checks.js";
import { type Client, type Driver, inTurn, type Querier, type Target, withSavepoints } from "./client.js";
import { type Prisma, PrismaClient } from "./generated/client.js";

// By default a transaction waits 2 s for one of Prisma's ten connections, which 200 workers exceed without any pooler.
const transactionOptions = { maxWait: 60_000, timeout: 60_000 };

function querier(on: Prisma.TransactionClient): Querier {
  return {
    rows: async (sql, ...values) => await on.$queryRawUnsafe<object[]>(sql, ...values),
    execute: async (sql, ...values) => await on.$executeRawUnsafe(sql, ...values),
    executeMany: (sql, rows) => inTurn(rows, (row) => on.$executeRawUnsafe(sql, ...row)),
  };
}

async function crudThroughModels(prisma: PrismaClient): Promise<void> {
  const { item } = prisma;
  const data = [301, 302, 303].map((id) => ({ id, name: `model ${id}` }));
  assert.deepEqual(await item.createMany({ data }), { count: 3 });
  await prisma.$transaction([
    item.update({ where: { id: 301 }, data: { note: "changed" } }),
    item.delete({ where: { id: 302 } }),
  ]);
  await expectError("23505", item.create({ data: { id: 1, name: "again" } }).then());
  assert.deepEqual(await item.findMany({ where: { id: { gt: 300 } }, orderBy: { id: "asc" } }), [
    { id: 301, name: "model 301", note: "changed" },
    { id: 303, name: "model 303", note: null },
  ]);
}

async function connect(target: Target): Promise<Client> {
  const prisma = new PrismaClient({ adapter: new PrismaPg(target), transactionOptions });
  return {
    ...querier(prisma),
    transaction: (body) => prisma.$transaction((tx) => body(withSavepoints(querier(tx)))),
    crudThroughModels: () => crudThroughModels(prisma),
    close: () => prisma.$disconnect(),
  };
}

export const driver: Driver = { connect, sharedPool: true };
