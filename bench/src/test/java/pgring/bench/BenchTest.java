package pgring.bench;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BenchTest {
    private static final Path STORED = Path.of("src/test/resources/format-1.json");

    private final StringWriter printed = new StringWriter();

    @Test
    void compareExitsWithOneOnlyWhenPgringRegressed(@TempDir Path directory) throws IOException {
        String slower = Files.readString(STORED).replace("[1200.0, 1250.0, 1300.0]", "[1000.0, 1050.0, 1100.0]");
        Path after = Files.writeString(directory.resolve("after.json"), slower);
        assertThat(run("compare", after.toString(), STORED.toString())).isZero();
        assertThat(printed.toString()).contains("IMPROVED").doesNotContain("FAIL");
        assertThat(run("compare", STORED.toString(), after.toString())).isOne();
        assertThat(printed.toString()).contains("FAIL");
    }

    @ParameterizedTest
    @CsvSource({
        "compare no.json no.json, there is no report at no.json",
        "throughput --rounds 2, at least 3",
        "throughput --retries -1, must not be negative",
        "throughput --clients 0, not a whole number",
        "throughput -t nio -t nio, the same name",
        "throughput -w script, need each other",
        "throughput --pgbouncer /no/such, is not a program",
        "storm --script pom.xml, applies only to",
        "storm --login tls --transport unix, no TLS on a Unix socket",
        "latency --rate 5 --percent 5, not both",
        "idle -t direct, direct cannot be a target",
        "replicas -t direct, only pgring",
        "scale -t direct, only pgring and PgBouncer",
        "scale --size 0, not a whole number",
        "targets --rows release, --released PROGRAM",
        "targets --rows start -t nio, of the kind io_uring",
        "throughput --pg-doorman /no/such, is not a program",
        "targets, --pgbouncer PROGRAM"
    })
    void aMistakeIsExplainedBeforeAnythingStarts(String arguments, String reason) {
        assertThat(run(arguments.split(" "))).isEqualTo(2);
        assertThat(printed.toString()).contains(reason).doesNotContain("starting PostgreSQL", "\tat ");
    }

    private int run(String... arguments) {
        PrintWriter out = new PrintWriter(printed, true);
        return Bench.commandLine().setOut(out).setErr(out).execute(arguments);
    }
}
