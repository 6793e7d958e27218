package pgring.e2e.process;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import pgring.testkit.Io;
import pgring.testkit.Pgring;
import pgring.testkit.Scratch;

/** When the JVM ends the process, the log file says why. */
class LastWordsTest {
    private final Path directory = Scratch.directory("last-words");
    private final Path log = directory.resolve("log");
    private final Pgring.Builder builder = Pgring.builder().set("logfile", log).set("auto_reload", 0);

    @Test
    void aFullHeap() throws IOException {
        Path huge = directory.resolve("huge.ini");
        try (Writer out = Files.newBufferedWriter(huge)) {
            for (int i = 0; i < 4000; i++) {
                out.write("d" + i + " = host=db connect_query=" + "x".repeat(10_000) + "\n");
            }
        }
        try (Pgring pgring = builder.jvmOptions("-Xmx24m").start()) {
            pgring.console().close();
            Io.write(pgring.iniFile(), Io.read(pgring.iniFile()) + "\n[databases]\n%include " + huge + "\n");
            pgring.signal("HUP");

            assertThat(pgring.awaitExit().status()).isNotZero();
            assertThat(Io.read(log)).contains("OutOfMemoryError: Java heap space");
        }
    }

    @Test
    void aCrashAfterTheLogWasRotated() throws IOException {
        try (Pgring pgring = builder.jvmOptions("-XX:-CreateCoredumpOnCrash").start();
                var console = pgring.console()) {
            Files.move(log, directory.resolve("log.1"));
            console.query("RELOAD").orThrow();
            pgring.signal("SEGV");

            assertThat(pgring.awaitExit().status()).isNotZero();
            assertThat(Io.read(log)).contains("A fatal error has been detected", "SIGSEGV");
        }
    }
}
