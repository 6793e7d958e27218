package pgring.e2e.process;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import pgring.testkit.Certificates;
import pgring.testkit.Command;
import pgring.testkit.Io;
import pgring.testkit.Postgres;
import pgring.testkit.Scratch;
import pgring.testkit.wire.Secrets;

class CheckTest {
    private static final Certificates AUTHORITY = new Certificates();
    private static final Postgres POSTGRES = Postgres.builder()
            .tls(AUTHORITY)
            .set("max_connections", "33")
            .hba("host all app all scram-sha-256")
            .start();

    private final Path directory = Scratch.directory("check");

    @BeforeAll
    static void createRole() {
        POSTGRES.sql("create role app login password 'hunter2'");
    }

    @AfterAll
    static void stop() {
        POSTGRES.close();
    }

    @Test
    void aSoundSetUpPassesAfterARealLoginOverVerifiedTls() throws IOException {
        Path ini = ini(
                "hunter2",
                "app = " + POSTGRES.target("postgres"),
                "server_tls_sslmode = verify-full\nserver_tls_ca_file = " + AUTHORITY.ca());

        Command.Result result = Launcher.run("check", ini);

        assertThat(result.status()).as(result.output()).isZero();
        assertThat(result.output())
                .containsPattern("ok +database +app at .* logged in as app to PostgreSQL \\d+.* over TLSv1")
                .contains("allows 30 connections, and the pools can open 20", "errors: 0");
    }

    @Test
    void routinesThatTouchTheSessionAreListed() throws IOException {
        POSTGRES.sql(
                "create function enter() returns text language sql as $$ select set_config('app.tenant', '1', false) $$");
        POSTGRES.sql(
                "create function apart(point, point) returns float8 language c as 'earthdistance', 'geo_distance'");
        POSTGRES.sql("create procedure obey() language plpgsql as 'begin execute (select sql from jobs); end'");
        Path ini = ini("hunter2", "app = " + POSTGRES.target("postgres"), "pool_mode = transaction");

        assertThat(Launcher.run("check", ini).output())
                .contains("app: the C library earthdistance may keep values", "add it to stateless_libraries")
                .containsPattern("warning +routines +app: obey: pgring pins its client")
                .contains("add the routine to stateless_routines")
                .contains("app: enter: pgring carries its settings with its client");
    }

    @Test
    void eachFaultOfADatabaseComesWithItsFix() throws IOException {
        try (var mute = new ServerSocket(0, 1, InetAddress.ofLiteral(Io.LOOPBACK))) {
            Path ini = ini(
                    "hunter2",
                    """
                    big = %1$s pool_size=31
                    wrong = %1$s user=app password=hunter3
                    missing = %2$s
                    lookup = %1$s auth_user=app
                    mute = host=127.0.0.1 port=%3$d
                    """.formatted(POSTGRES.target("postgres"), POSTGRES.target("nope"), mute.getLocalPort()),
                    "server_connect_timeout = 5");

            Command.Result result = Launcher.run("check", "--json", ini);

            assertThat(result.status()).isEqualTo(1);
            assertThat(result.output()).doesNotContain("hunter");
            Path json = Io.write(directory.resolve("findings"), result.output());
            assertThat(Command.run("python3", "-c", """
                            import json, sys
                            for f in json.load(open(sys.argv[1]))["findings"]:
                                print(f["status"], f["check"], f["message"], "=>", f["fix"])
                            """, json.toString()))
                    .containsPattern("error database wrong .* password authentication failed.* => correct the password")
                    .containsPattern("error database missing .* does not exist => correct dbname")
                    .containsPattern("error auth_query lookup: permission denied.* => let app run it")
                    .containsPattern("error database mute .* server_connect_timeout => check host")
                    .containsPattern(
                            "warning max_connections .* allows 30 connections, and the pools can open 91 => lower");
        }
    }

    @Test
    void authQueryIsRunInTheDatabaseThatAuthDbnameNames() throws IOException {
        Path ini = ini(
                "hunter2",
                """
                broken = %1$s auth_dbname=template1 auth_query='select * from nowhere($1)'
                narrow = %1$s auth_dbname=postgres auth_query='select $1::text'
                elsewhere = %1$s auth_dbname=nope
                * = host=127.0.0.1 port=%2$d
                """.formatted(POSTGRES.target("postgres"), POSTGRES.port()),
                "auth_user = app\nauth_query = select $1::text, current_database()::text");

        Command.Result result = Launcher.run("check", ini);

        assertThat(result.status()).isEqualTo(1);
        assertThat(result.output())
                .containsPattern("error +auth_query +template1: function nowhere")
                .containsPattern("error +auth_query +postgres: .* 2 columns")
                .containsPattern("error +auth_query +nope: app cannot log in: .* does not exist")
                .containsPattern("ok +auth_query +\\*: app can run it")
                .contains("errors: 3");
    }

    @Test
    void aVerifierNeedsAPasswordFromTheCaller() throws IOException {
        Path ini = ini(Secrets.scram("hunter2"), "* = host=127.0.0.1 port=" + POSTGRES.port(), "");

        Command.Result without = Launcher.run("check", "--strict", ini);
        assertThat(without.status()).isEqualTo(1);
        assertThat(without.output()).contains("pgring check --login app", "errors: 0");
        assertThat(Launcher.run(Map.of("PGPASSWORD", "hunter2"), "check", "--login", "app", ini)
                        .output())
                .contains("logged in as app");
    }

    private Path ini(String secret, String databases, String settings) throws IOException {
        Path users = Io.write(directory.resolve("users"), "\"app\" \"" + secret + "\"\n");
        Files.setPosixFilePermissions(users, PosixFilePermissions.fromString("rw-------"));
        return Io.write(directory.resolve("pgring.ini"), """
                [databases]
                %s
                [pgbouncer]
                unix_socket_dir = %s
                auth_file = %s
                %s
                """.formatted(databases, directory, users, settings));
    }
}
