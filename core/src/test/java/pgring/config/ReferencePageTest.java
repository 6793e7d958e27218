package pgring.config;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

class ReferencePageTest {
    private static final Path PAGE = Path.of("../docs/configuration.md");
    private static final Path EXAMPLE = Path.of("../dist/examples/pgring.ini");

    @Test
    void thePageMatchesTheDeclarations() throws IOException {
        String expected = ReferencePage.refresh(Files.readString(PAGE));
        if (Boolean.getBoolean("regenerate")) {
            Files.writeString(PAGE, expected);
        }

        assertThat(Files.readString(PAGE))
                .as("run: bin/verify -pl core -Dtest=ReferencePageTest -Dregenerate")
                .isEqualTo(expected);
        assertThat(Keys.all()).allSatisfy(key -> assertThat(expected).contains("| `" + key.name() + "`"));
    }

    @Test
    void everyIniSampleOnThePageLoads() throws IOException {
        List<String> samples = Pattern.compile("(?s)```ini\n(.*?)```")
                .matcher(Files.readString(PAGE))
                .results()
                .map(sample -> sample.group(1))
                .toList();

        assertThat(samples)
                .isNotEmpty()
                .allSatisfy(ini -> assertThat(Config.parse(ini, "").notices()).isEmpty());
    }

    @Test
    void theExampleLoadsAsShippedAndListensOnlyOnLoopback() {
        Config config = ConfigSource.of(EXAMPLE).load();

        assertThat(config.get(Keys.LISTEN_ADDR)).containsExactly("127.0.0.1");
        assertThat(config.notices()).isEmpty();
    }

    @Test
    void everyCommentedOutLineOfTheExampleIsValid() throws IOException {
        Config config = Config.parse(Files.readString(EXAMPLE).replaceAll("(?m)^;(?=\\w)", ""), "");

        assertThat(config.databases()).hasSize(2);
        assertThat(config.peers()).hasSize(2);
        assertThat(config.notices()).isEmpty();
    }
}
