package pgring.e2e.process;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import pgring.testkit.Command;
import pgring.testkit.Io;
import pgring.testkit.Pgring;
import pgring.testkit.Postgres;
import pgring.testkit.Tools;
import pgring.testkit.wire.WireClient;

/** A URL and the PG variables mean to pgring what they mean to psql. */
class UrlTest {
    private static final Postgres POSTGRES =
            Postgres.builder().hba("host all app all scram-sha-256").start();

    @AfterAll
    static void stop() {
        POSTGRES.close();
    }

    @Test
    void pgsslmodeForbidsAServerWithoutTls() {
        String url = "postgres://postgres@" + Io.LOOPBACK + ":" + POSTGRES.port() + "/postgres";
        var psql = new ProcessBuilder(List.of(Tools.postgres("psql").toString(), "-Xw", url, "-c", ""));
        psql.environment().put("PGSSLMODE", "require");
        try (Command direct = Command.start(psql)) {
            assertThat(direct.await().output()).contains("server does not support SSL");
        }

        Command.Result result = Launcher.run(Map.of("PGSSLMODE", "require"), "check", url);

        assertThat(result.status()).isEqualTo(1);
        assertThat(result.output()).contains("server refused SSL");
    }

    @Test
    void portOptionsAndAPasswordBeyondAsciiReachTheServerWithoutALocale() {
        POSTGRES.sql("create role app login password 'zo\u00eb'");
        // The shell makes the bytes, since this JVM may have no locale either.
        String noLocale = "unset LANG LC_ALL LC_CTYPE; PGPASSWORD=$(printf 'zo\\303\\253') exec \"$0\" \"$@\"";
        try (Pgring pgring = Pgring.builder()
                        .wrapper("sh", "-c", noLocale)
                        .flags("--set=listen_port={port}", "--set=unix_socket_dir={dir}", "--set=admin_listen=")
                        .target("postgres://app@" + Io.LOOPBACK + ":1/postgres?options=-c%20work_mem%3D7MB&port="
                                + POSTGRES.port())
                        .start();
                WireClient client = pgring.login("postgres")
                        .user("app")
                        .password("zo\u00eb")
                        .connect()) {
            assertThat(client.value("show work_mem")).isEqualTo("7MB");
            client.query("set work_mem = '8MB'").orThrow();
            assertThat(client.value("show work_mem")).isEqualTo("8MB");
            client.query("reset all").orThrow();
            assertThat(client.value("show work_mem")).isEqualTo("7MB");
        }
    }
}
