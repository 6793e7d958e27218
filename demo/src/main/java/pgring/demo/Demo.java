package pgring.demo;

import java.io.Console;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import pgring.testkit.Io;
import pgring.testkit.Pgring;
import pgring.testkit.Postgres;
import pgring.testkit.wire.Login;
import pgring.testkit.wire.Secrets;

/** Starts a throwaway PostgreSQL with pgring in front, shows a burst of traffic, and keeps a light load going. */
public final class Demo {
    private static final String NAME = "demo";
    private static final String REPORTS = "reports";
    private static final int CLIENTS = 500;
    private static final int SERVERS = 5;
    private static final Duration BURST = Duration.ofSeconds(3);

    private static volatile boolean stopping;

    private Demo() {}

    public static void main(String[] flags) {
        if (List.of(flags).contains("--help") || List.of(flags).contains("-h")) {
            System.out.println("""
                    Usage: bin/pgring demo [OPTIONS]
                    Starts a throwaway PostgreSQL with pgring in front of it, runs a burst of transfers, and then a light load
                    until Ctrl-C. The options are pgring's own, such as --engine nio or --set default_pool_size=2.""");
            return;
        }
        // The test kit ends both servers and removes their files when this JVM ends, however it does.
        Runtime.getRuntime().addShutdownHook(new Thread(() -> stopping = true));
        try {
            run(flags);
        } catch (RuntimeException e) {
            if (!stopping) {
                System.err.println("pgring demo: " + e.getMessage());
                System.exit(1);
            }
        }
    }

    private static void run(String[] flags) {
        System.out.println("Starting a throwaway PostgreSQL " + Postgres.defaultVersion() + " ...");
        Postgres postgres =
                Postgres.builder().hba("host demo demo all scram-sha-256").start();
        String verifier = Secrets.scram(NAME);
        postgres.sql("create role demo login password '" + verifier + "'", "create database demo owner demo");
        postgres.sqlIn(NAME, "set role demo", Bank.SCHEMA);

        int httpPort = portNear(9930);
        Pgring pgring = Pgring.builder()
                .port(portNear(6432))
                .database(NAME, postgres.target(NAME))
                .database(REPORTS, postgres.target(NAME) + " pool_size=4")
                .user(NAME, verifier)
                .set("auth_type", "scram-sha-256")
                .set("admin_users", "")
                .set("stats_users", NAME)
                .set("admin_listen", Io.LOOPBACK + ":" + httpPort)
                .set("default_pool_size", SERVERS)
                .set("max_client_conn", 2000)
                // The attach socket is in /tmp, and would outlive a JVM that is killed.
                .jvmOptions("-XX:+DisableAttachMechanism")
                .flags(flags)
                .start();
        pgring.awaitLog("process up: ");
        System.out.println("Started " + pgring.log().replaceFirst("(?s).*process up: ([^\n]*).*", "$1"));

        System.out.println("Connecting " + CLIENTS + " clients to move money for " + BURST.toSeconds() + " s ...\n");
        Login login = pgring.login(NAME).user(NAME).password(NAME);
        System.out.println(new Bank(login).burst(CLIENTS, BURST));
        Workday.begin(login, login.database(REPORTS));

        String url = "postgres://demo:demo@" + Io.LOOPBACK + ":" + pgring.port();
        System.out.printf("""
                Connect    psql %1$s/demo
                Console    psql %1$s/pgbouncer -c 'SHOW POOLS'
                Dashboard  %2$s

                A light load goes on. Who is sitting on a server, and who fills the pool twice a minute?
                Serving until Ctrl-C, which removes everything.
                """, url, dashboardLink(pgring, httpPort));

        ProcessHandle.of(pgring.pid()).ifPresent(process -> process.onExit().join());
        var end = pgring.awaitExit();
        if (end.status() != 0) {
            throw new IllegalStateException("pgring ended with status " + end.status() + ":\n" + end.output());
        }
    }

    /** Output that is not a terminal may be kept as a log, so it gets the private page that leads on with the token. */
    private static String dashboardLink(Pgring pgring, int httpPort) {
        String plain = "http://" + Io.LOOPBACK + ":" + httpPort + "/";
        Path token = pgring.directory().resolve("pgring." + httpPort + ".token");
        if (!Files.exists(token)) {
            return plain;
        }
        return Optional.ofNullable(System.console()).filter(Console::isTerminal).isPresent()
                ? plain + "#token=" + Io.get(() -> Files.readString(token)).strip()
                : token.resolveSibling("pgring." + httpPort + ".html").toUri() + " (or, only to look, " + plain + ")";
    }

    /** The usual port if it is free, and otherwise any. */
    private static int portNear(int usual) {
        try (var probe = new ServerSocket(usual, 1, InetAddress.ofLiteral(Io.LOOPBACK))) {
            return probe.getLocalPort();
        } catch (IOException taken) {
            return Io.freePort();
        }
    }
}
