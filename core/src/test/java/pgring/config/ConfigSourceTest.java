package pgring.config;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static pgring.config.Configs.assertRefused;
import static pgring.config.Configs.write;

import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ConfigSourceTest {
    @TempDir
    Path dir;

    @ParameterizedTest
    @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE"})
    void readsAFileAsWindowsSavesIt(String charset) throws IOException {
        String text = "\ufeff[PgBouncer] ; main\r\n\tadmin_users\u00a0=\tzoë \r\n\r\n[ pgring ]\rlisten_port=1";
        Config config = ConfigSource.of(Files.writeString(dir.resolve("a.ini"), text, Charset.forName(charset)))
                .load();

        assertThat(config.get(Keys.ADMIN_USERS)).containsExactly("zoë");
        assertThat(config.get(Keys.LISTEN_PORT)).isEqualTo(1);
    }

    @Test
    void anotherEncodingPassesInCommentsOnly() throws IOException {
        Path ini = Files.writeString(dir.resolve("a.ini"), "; café\n[pgbouncer]\nadmin_users = zoë", ISO_8859_1);

        assertRefused(() -> ConfigSource.of(ini).load())
                .hasMessage(ini + ":3: this line is not UTF-8 text; save the file as UTF-8");
    }

    @Test
    void anIncludedFileIsReadInPlace() {
        Path part = write(dir.resolve("my part.ini"), "listen_port = 2\nmax_client_conn = 2\n[databases]\na =");
        Path users = write(dir.resolve("users"), "\"bob\" \"pw\"");
        Config config = source("listen_port = 1\n%include " + part
                        + "\nb =\n[pgbouncer]\nmax_client_conn = 3\nserver_tls_ca_file = /ca.pem\nauth_file = " + users)
                .load();

        assertThat(config.get(Keys.LISTEN_PORT)).isEqualTo(2);
        assertThat(config.get(Keys.MAX_CLIENT_CONN)).isEqualTo(3);
        assertThat(config.databases()).hasSize(2);
        assertThat(config.secret("bob")).isEqualTo("pw");
        assertThat(config.files()).containsExactly(ini(), part, users);
        assertThat(config.watchedFiles()).containsExactly(ini(), part, users, Path.of("/ca.pem"));
    }

    @Test
    void anEmptyUserlistOrHbaFileGetsANotice() {
        Path empty = write(dir.resolve("empty"), "# nothing yet\n");

        assertThat(source("auth_type = hba\nauth_file = " + empty + "\nauth_hba_file = " + empty)
                        .load()
                        .notices())
                .containsExactly(
                        ini() + ":3: auth_file lists no users",
                        ini() + ":4: auth_hba_file holds no rules, so every client is refused");
    }

    @Test
    void aFaultInAnIncludedFileNamesThatFile() {
        Path part = write(dir.resolve("part.ini"), "\n\nlisten_port = x");

        assertRefused(() -> source("%include " + part).load()).hasMessageStartingWith(part + ":3: listen_port");
        assertRefused(() -> source("%include " + ini()).load()).hasMessageContaining("does one include itself?");
    }

    @Test
    void aFileThatCannotBeReadIsNamed() {
        Path absent = dir.resolve("absent");

        assertRefused(() -> ConfigSource.of(absent).load()).hasMessage("cannot read " + absent + ": no such file");
        assertRefused(() -> ConfigSource.of(dir).load()).hasMessageStartingWith("cannot read " + dir);
        assertRefused(() -> source("auth_file = " + absent).load())
                .hasMessage(ini() + ":2: auth_file: cannot read " + absent + ": no such file");
        assertThat(source("auth_type = any\nauth_file = " + absent).load().userNames())
                .isEmpty();
    }

    @Test
    void aFileWithoutTheMainSectionIsRefused() {
        assertRefused(() -> ConfigSource.of(write(ini(), "")).load())
                .hasMessageContaining("no [pgbouncer] or [pgring] section");
        assertRefused(() -> ConfigSource.of(write(ini(), "listen_port = 1")).load())
                .hasMessageContaining(":1: a section");
    }

    @Test
    void theCommandLineBeatsTheEnvironmentWhichBeatsTheFile() {
        write(ini(), "[pgbouncer]\nlisten_port = 1\nmax_client_conn = 1\nshards = 1");
        Config config = overridden(
                List.of("shards=9", "shards = 3"), Map.of("PGRING_MAX_CLIENT_CONN", "2", "PGRING_SHARDS", "2"));

        assertThat(List.of(Keys.LISTEN_PORT, Keys.MAX_CLIENT_CONN, Keys.SHARDS))
                .map(config::get)
                .containsExactly(1, 2, 3);
        assertRefused(() -> overridden(List.of("shard=1"), Map.of()))
                .hasMessage("--set: unknown key \"shard\"; the nearest is shards");
        assertRefused(() -> overridden(List.of("shards"), Map.of())).hasMessage("--set: expected key=value");
        assertRefused(() -> overridden(List.of(), Map.of("PGRING_SHARDS", "x")))
                .hasMessageStartingWith("PGRING_SHARDS: shards: ");
    }

    @Test
    void otherVariablesAreIgnoredAndOnlyTyposNoted() {
        write(ini(), "[pgbouncer]");
        Config config = overridden(
                List.of(),
                Map.of(
                        "PGRING_JAVA_OPTS",
                        "-Xmx1g",
                        "PGRING_PORT",
                        "tcp://10.0.0.1:6432",
                        "PGRING_",
                        "",
                        "PGRING_POOL_MOD",
                        "x"));

        assertThat(config.notices())
                .containsExactly("PGRING_POOL_MOD names no key and is ignored; the nearest is PGRING_POOL_MODE");
    }

    @Test
    void aReloadKeepsStartupKeysAndResetsDeletedOnes() {
        ConfigSource source = source("listen_port = 1\nunix_socket_dir = /a\nmax_client_conn = 5");
        Config running = source.load().with("pool_mode", "statement");
        write(ini(), "[pgbouncer]\nlisten_port = 2\nunix_socket_dir = /b\nmin_pool_size = 4\n[databases]\napp =");

        Config.Reloaded reloaded = source.reload(running, false, Assertions::fail);

        Config config = reloaded.config();
        assertThat(reloaded.needRestart()).containsExactly(Keys.LISTEN_PORT, Keys.UNIX_SOCKET_DIR);
        assertThat(config.text(Keys.LISTEN_PORT)).isEqualTo("1");
        assertThat(config.database("app").hosts()).containsExactly(new Endpoint("/a", 5432));
        assertThat(config.get(Keys.MIN_POOL_SIZE)).isEqualTo(4);
        assertThat(config.get(Keys.MAX_CLIENT_CONN)).isEqualTo(100);
        assertThat(config.get(Keys.POOL_MODE)).isEqualTo(PoolMode.SESSION);
    }

    @Test
    void aReloadCannotDropTheTokenOfAnApiThatStaysOnTheNetwork() {
        ConfigSource source = source("admin_listen = 0.0.0.0:9930\nadmin_token = t");
        Config running = source.load();
        write(ini(), "[pgbouncer]");

        assertRefused(() -> source.reload(running, false, Assertions::fail)).hasMessageContaining("needs admin_token");
    }

    @Test
    void conffileAndAuthFileCanBeSet() {
        ConfigSource source = source("");
        Config running = source.load();
        Path other = write(dir.resolve("other.ini"), "[pgbouncer]\nmin_pool_size = 7");
        Path users = write(dir.resolve("users"), "\"bob\" \"pw\"");

        assertThat(running.get(Keys.CONFFILE)).isEqualTo(ini().toString());
        assertThat(source.reload(running.with("conffile", other.toString()), false, Assertions::fail)
                        .config()
                        .get(Keys.MIN_POOL_SIZE))
                .isEqualTo(7);
        assertThat(running.with("auth_file", users.toString()).secret("bob")).isEqualTo("pw");
    }

    private Path ini() {
        return dir.resolve("pgring.ini");
    }

    private ConfigSource source(String mainSection) {
        return ConfigSource.of(write(ini(), "[pgbouncer]\n" + mainSection));
    }

    private Config overridden(List<String> assignments, Map<String, String> environment) {
        return ConfigSource.of(ini().toString(), assignments, environment).load();
    }
}
