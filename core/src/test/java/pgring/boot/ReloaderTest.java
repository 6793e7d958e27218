package pgring.boot;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import pgring.config.AuthMethod;
import pgring.config.AuthRule;
import pgring.config.ConfigSource;
import pgring.config.Keys;
import pgring.log.Log;

class ReloaderTest {
    @TempDir
    Path directory;

    private Reloader reloader;
    private int writes;

    @BeforeEach
    void start() throws IOException {
        write("users", "\"alice\" \"a\"\n\"bob\" \"b\"\n");
        write("ident", "staff root alice\n");
        write("hba", "local all all peer map=staff\n");
        writeIni("default_pool_size = 1");
        reloader = new Reloader(ConfigSource.of(directory.resolve("ini")), new Logging(true, false));
    }

    @AfterEach
    void forgetTheLog() {
        Log.install(null);
    }

    @Test
    void aTypoInTheIniFileHoldsBackNoOtherFile() throws IOException {
        writeIni("default_pool_size = 2\npool_mod = session");
        write("users", "\"alice\" \"a\"\n");
        write("hba", "local all all reject\n");
        notice();

        assertThat(reloader.config().secret("bob")).isNull();
        assertThat(rule().method()).isEqualTo(AuthMethod.REJECT);
        assertThat(poolSize()).isEqualTo(1);

        write("users", "");
        assertThatThrownBy(reloader::reload).hasMessageContaining("pool_mod");
        assertThat(reloader.config().secret("alice")).isNull();
    }

    @Test
    void brokenUsersAndRulesKeepTheirOldContentsAndHoldBackNothing() throws IOException {
        writeIni("default_pool_size = 2");
        write("users", "alice");
        write("hba", "local all all pear\n");
        write("ident", "staff root bob\n");
        notice();

        assertThat(poolSize()).isEqualTo(2);
        assertThat(reloader.config().secret("bob")).isEqualTo("b");
        assertThat(reloader.config().permits(rule(), "root", "alice")).isFalse();
        assertThat(reloader.config().permits(rule(), "root", "bob")).isTrue();

        write("ident", "staff");
        write("hba", "local all all reject\n");
        assertThatThrownBy(reloader::reload).hasMessageContainingAll("users:1", "ident:1");
        assertThat(rule().method()).isEqualTo(AuthMethod.REJECT);
    }

    @Test
    void anIniFileWaitsForAFileThatItNamesForTheFirstTime() throws IOException {
        writeIni("default_pool_size = 2\nauth_file = " + directory.resolve("later"));
        notice();
        assertThat(poolSize()).isEqualTo(1);

        write("later", "\"carol\" \"c\"\n");
        for (int look = 0; look < 10; look++) {
            reloader.reloadIfChanged();
        }
        assertThat(poolSize()).isEqualTo(2);
        assertThat(reloader.config().userNames()).containsExactly("carol");
    }

    @Test
    void aSetLastsUntilAReloadIsAskedForOrTheFileChangesItsKey() throws IOException {
        reloader.set("default_pool_size", "8");
        reloader.set("default_pool_size", "9");
        reloader.set("min_pool_size", "5");
        write("users", "");
        writeIni("default_pool_size = 1");
        notice();
        assertThat(reloader.config().secret("bob")).isNull();
        assertThat(poolSize()).isEqualTo(9);

        writeIni("default_pool_size = 2");
        notice();
        assertThat(poolSize()).isEqualTo(2);
        assertThat(reloader.config().get(Keys.MIN_POOL_SIZE)).isEqualTo(5);

        reloader.reload();
        assertThat(reloader.config().get(Keys.MIN_POOL_SIZE)).isZero();
    }

    /** A change counts once it has been seen twice. */
    private void notice() {
        reloader.reloadIfChanged();
        reloader.reloadIfChanged();
    }

    private int poolSize() {
        return reloader.config().get(Keys.DEFAULT_POOL_SIZE);
    }

    private AuthRule rule() {
        return reloader.config().authRule("app", "alice", null, false, false);
    }

    private void writeIni(String more) throws IOException {
        write("ini", """
                [pgbouncer]
                auth_type = hba
                auth_file = %1$s/users
                auth_hba_file = %1$s/hba
                auth_ident_file = %1$s/ident
                %2$s
                """.formatted(directory, more));
    }

    private void write(String name, String text) throws IOException {
        Files.setLastModifiedTime(
                Files.writeString(directory.resolve(name), text), FileTime.fromMillis(++writes * 1000L));
    }
}
