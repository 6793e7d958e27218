package pgring;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class TroubleshootingPageTest {
    private static final Path ROOT = Path.of(System.getProperty("pgring.root"));

    /** PostgreSQL's own, and one that is put together around a name. */
    private static final Set<String> NOT_LITERAL =
            Set.of("sorry, too many clients already", "database \"app\" is disabled");

    @Test
    void everyErrorThatThePageExplainsIsOneThatPgringWrites() throws IOException {
        StringBuilder sources = new StringBuilder();
        try (Stream<Path> files = Files.walk(ROOT.resolve("core/src/main/java"))) {
            for (Path file : files.filter(Files::isRegularFile).toList()) {
                sources.append(Files.readString(file).replace("\\\"", "\""));
            }
        }
        Pattern quoted = Pattern.compile("`([^`]+)`");
        List<String> errors = Files.readAllLines(ROOT.resolve("docs/troubleshooting.md")).stream()
                .filter(line -> line.startsWith("| "))
                .flatMap(row ->
                        quoted.matcher(row.substring(0, row.indexOf(" | "))).results())
                .map(match -> match.group(1))
                .toList();

        assertThat(errors)
                .hasSizeGreaterThan(40)
                .filteredOn(error -> !NOT_LITERAL.contains(error) && sources.indexOf(error) < 0)
                .isEmpty();
    }
}
