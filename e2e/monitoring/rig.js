// A real PostgreSQL and its replica with pgring in front, and clients for it.

import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { chromium } from "playwright-core";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const PATIENCE_MS = 60_000;
export const run = promisify(execFile);

/** Repeats a check until it stops throwing, and returns its result. */
export async function eventually(check) {
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await sleep(100);
    }
  }
}

export function launchBrowser() {
  return chromium.launch({ executablePath: process.env.CHROMIUM, args: ["--disable-gpu", "--disable-quic"] });
}

export class Rig {
  directory = mkdtempSync("/tmp/pgring-monitoring-");
  #children = [];

  /** Each database is a name and its options, in which {replica} is a standby. All lead to one database that has pgbench's tables. */
  async start(databases, settings = "") {
    const kit = ["-XX:TieredStopAtLevel=1", `-Dpgring.root=${ROOT}`, "-cp", `${ROOT}/testkit/target/classes`];
    const postgres = this.spawn("java", [...kit, `${ROOT}/e2e/monitoring/Cluster.java`]);
    const [primary, replica] = await postgres.says(/primary (\d+), replica (\d+)\./);
    const direct = `postgres://postgres@127.0.0.1:${primary}/postgres`;
    await run("psql", ["-X", direct, "-c", "create role app login superuser"]);
    await run("pgbench", ["--initialize", "--quiet", direct]);

    const target = `host=127.0.0.1 port=${primary} dbname=postgres`;
    const lines = Object.entries(databases).map(([name, options]) => `${name} = ${target} ${options}`);
    const ini = `[databases]
      ${lines.join("\n").replaceAll("{replica}", `127.0.0.1:${replica}`)}
      [pgbouncer]
      listen_addr = 127.0.0.1
      listen_port = 0
      unix_socket_dir = ${this.directory}
      admin_listen = 127.0.0.1:0
      auth_type = trust
      auth_file = ${this.write("users", '"app" ""\n')}
      admin_users = app
      pool_mode = transaction
      max_client_conn = 2000
      ${settings}`;
    this.pgring = this.spawn(`${ROOT}/bin/pgring`, ["--shards=2", this.write("pgring.ini", ini)]);
    [this.origin, this.port] = await this.pgring.says(/API on (http:[^ ]+)\/\n[^]*listening on 127.0.0.1:(\d+)[^]*process up/);
    [this.link] = await this.pgring.says(/visit (file:\S+)/);
  }

  write(name, text) {
    writeFileSync(`${this.directory}/${name}`, text);
    return `${this.directory}/${name}`;
  }

  /** Starts a program that ends with the rig at the latest. */
  spawn(program, words) {
    const child = spawn(program, words);
    const exited = once(child, "exit");
    let output = "";
    for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (output += text));
    const handle = {
      process: child,
      output: () => output,
      /** Waits for a pattern in its output, and returns the groups. */
      says: (pattern) =>
        eventually(() => {
          if (!pattern.test(output)) throw new Error(`${program} has not said ${pattern}:\n${output}`);
          return output.match(pattern).slice(1);
        }),
      async stop() {
        child.kill("SIGCONT");
        // The test kit clears up after itself on TERM.
        child.kill(program === "java" ? "SIGTERM" : "SIGKILL");
        await exited;
      },
    };
    this.#children.push(handle);
    return handle;
  }

  url(database, application) {
    return `postgres://app@127.0.0.1:${this.port}/${database}?application_name=${encodeURIComponent(application)}`;
  }

  pgbench(database, application, ...options) {
    return this.spawn("pgbench", ["--no-vacuum", "--time=300", ...options, this.url(database, application)]);
  }

  /** A client that runs the statements and stays connected. */
  async session(database, application, statements) {
    const psql = this.spawn("psql", ["-XAt", "-v", "ON_ERROR_STOP=1", this.url(database, application)]);
    psql.process.stdin.write(`${statements};\n\\echo done\n`);
    await psql.says(/done/);
    return psql;
  }

  admin(command) {
    return run("psql", ["-XAt", this.url("pgbouncer", "test"), "-c", command]);
  }

  async stop() {
    for (const child of this.#children.reverse()) await child.stop();
    rmSync(this.directory, { recursive: true });
  }
}
