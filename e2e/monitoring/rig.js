// A real PostgreSQL and its replica with pgring in front, and clients for it.

import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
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

/** A port that leads to another while it is open, so that one database can have an outage. */
class Relay {
  #sockets = new Set();
  #server;
  port = 0;

  constructor(target) {
    this.#server = createServer((near) => {
      const far = connect(target, "127.0.0.1");
      for (const [from, to] of [[near, far], [far, near]]) {
        this.#sockets.add(from.on("error", () => to.destroy()));
        from.pipe(to);
      }
    });
  }

  async open() {
    await once(this.#server.listen(this.port, "127.0.0.1"), "listening");
    this.port = this.#server.address().port;
  }

  stop() {
    this.#server.close();
    this.#sockets.forEach((socket) => socket.destroy());
  }
}

export class Rig {
  directory = mkdtempSync("/tmp/pgring-monitoring-");
  #children = [];

  /** Each database is a name and its options, in which {replica} is a standby and {relay} the relay's port. All lead to one database that has pgbench's tables. */
  async start(databases, settings = "") {
    const postgres = this.java(`${ROOT}/e2e/monitoring/Cluster.java`);
    const [primary, replica] = await postgres.says(/primary (\d+), replica (\d+)\./);
    const direct = `postgres://postgres@127.0.0.1:${primary}/postgres`;
    await run("psql", ["-X", direct, "-c", "create role app login superuser"]);
    await run("pgbench", ["--initialize", "--quiet", direct]);

    const target = `host=127.0.0.1 port=${primary} dbname=postgres`;
    this.relay = new Relay(primary);
    await this.relay.open();
    this.#children.push(this.relay);
    const lines = Object.entries(databases).map(([name, options]) => `${name} = ${target} ${options.replace("{relay}", this.relay.port)}`);
    this.ini = `[databases]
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
    this.pgring = this.spawn(`${ROOT}/bin/pgring`, ["--shards=2", this.write("pgring.ini", this.ini)]);
    [this.origin, this.port] = await this.pgring.says(/API on (http:[^ ]+)\/\n[^]*listening on 127.0.0.1:(\d+)[^]*process up/);
    [this.link] = await this.pgring.says(/visit (file:\S+)/);
  }

  /** Runs a class or a source file with the test kit and the demo at hand. */
  java(main) {
    const classes = `${ROOT}/testkit/target/classes:${ROOT}/demo/target/classes`;
    return this.spawn("java", ["-XX:TieredStopAtLevel=1", `-Dpgring.root=${ROOT}`, "-cp", classes, main]);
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

  /** A client that costs no process. It runs the query, if there is one, and stays connected if it was admitted. */
  async visit(database, query) {
    const message = (type, body) => {
      const length = Buffer.alloc(4);
      length.writeInt32BE(Buffer.byteLength(body) + 4);
      return Buffer.concat([Buffer.from(type), length, Buffer.from(body)]);
    };
    const socket = connect(this.port, "127.0.0.1").on("error", () => {});
    const handle = { stop: () => socket.destroy() };
    this.#children.push(handle);
    const ready = () =>
      new Promise((resolve) => {
        socket.on("data", (bytes) => bytes.includes("Z\0\0\0\x05") && resolve(true));
        socket.on("close", () => resolve(false));
      });
    socket.write(message("", `\0\x03\0\0user\0app\0database\0${database}\0\0`));
    const admitted = await ready();
    if (admitted && query) await Promise.all([ready(), socket.write(message("Q", `${query}\0`))]);
    return { ...handle, admitted };
  }

  admin(command) {
    return run("psql", ["-XAt", this.url("pgbouncer", "test"), "-c", command]);
  }

  async stop() {
    for (const child of this.#children.reverse()) await child.stop();
    rmSync(this.directory, { recursive: true });
  }
}
