package pgring.external;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import pgring.auth.Secret;
import pgring.config.Endpoint;
import pgring.config.PasswordSource;
import pgring.config.PasswordSource.Kind;

class PasswordReaderTest {
    @Test
    void aCommandIsToldTheHostAndUserAsData() throws Unavailable {
        assertThat(read(Kind.COMMAND, "echo \"$PGUSER@$PGHOST:$PGPORT\""))
                .isEqualTo(Secret.parse("$(exit 1)@db.test:5433"));
    }

    @Test
    void aFileLosesOnlyItsLineEnd(@TempDir Path dir) throws Exception {
        Path file = Files.writeString(dir.resolve("password"), " sécret \r\n");
        assertThat(read(Kind.FILE, file.toString())).isEqualTo(Secret.parse(" sécret "));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            COMMAND | echo hunter2; echo hunter2 >&2; exit 3 | password_command ended with status 3
            COMMAND | echo hunter2; echo hunter2             | password_command gave more than one line of text
            COMMAND | echo                                   | password_command gave an empty password
            COMMAND | yes hunter2                            | password_command gave more than 65530 bytes
            FILE    | /nonexistent/password                  | password_file /nonexistent/password does not exist
            ENV     | PGRING_UNSET                           | password_env: the variable PGRING_UNSET is not set
            """)
    void aFailureNamesItsCauseAndNoOutput(Kind kind, String text, String cause) {
        assertThatThrownBy(() -> read(kind, text)).hasMessage(cause);
    }

    @Test
    void aCommandThatHangsIsKilled() {
        PasswordSource hangs = new PasswordSource(Kind.COMMAND, "exec sleep 987");
        assertThatThrownBy(() -> PasswordReader.read(hangs, new Endpoint("h", 1), "u", Duration.ofMillis(100)))
                .hasMessage("password_command did not answer within 100 ms");
        ProcessHandle.current()
                .children()
                .filter(child -> child.info().commandLine().orElse("").endsWith("sleep 987"))
                .forEach(child -> assertThat(child.onExit()).succeedsWithin(Duration.ofSeconds(30)));
    }

    private static Secret read(Kind kind, String text) throws Unavailable {
        return PasswordReader.read(
                new PasswordSource(kind, text), new Endpoint("db.test", 5433), "$(exit 1)", Duration.ofSeconds(30));
    }
}
