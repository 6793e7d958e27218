package pgring.boot.logging;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.TimeZone;
import java.util.concurrent.Semaphore;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import pgring.log.Log.Level;

class QueuedLogTest {
    private final ByteArrayOutputStream console = new ByteArrayOutputStream();

    @Test
    void textLinesLookLikePgBouncers() {
        assertThat(text("UTC", Level.INFO, "hello")).isEqualTo("2026-07-01 02:03:04.005 UTC [42] LOG hello\n");
        assertThat(text("Europe/Berlin", Level.WARNING, "hello"))
                .isEqualTo("2026-07-01 04:03:04.005 CEST [42] WARNING hello\n");
    }

    @Test
    void usersTextCannotForgeALineOrSteerATerminal() {
        assertThat(text("UTC", Level.INFO, "a\r\nFATAL \033[2J" + (char) 0x202e + (char) 0x85 + "é"))
                .endsWith("LOG a\\r\\nFATAL \\u001b[2J\\u202e\\u0085é\n");
    }

    @Test
    void jsonLinesKeepUsersTextInsideTheString() {
        StringBuilder out = new StringBuilder();
        new LineFormatter(42, TimeZone.getTimeZone("Asia/Tokyo")).appendJson(out, line(Level.ERROR, "\",\"x\":\\\n"));
        assertThat(out).hasToString("""
                {"time":"2026-07-01T02:03:04.005Z","pid":42,"level":"ERROR","message":"\\",\\"x\\":\\\\\\n"}
                """);
    }

    @Test
    void aStuckOutputDropsAndCountsLinesInsteadOfBlocking() {
        Semaphore gate = new Semaphore(0);
        OutputStream stuck = new ByteArrayOutputStream() {
            @Override
            public void write(byte[] bytes) {
                gate.acquireUninterruptibly();
                gate.release();
                console.writeBytes(bytes);
            }
        };
        QueuedLog log = QueuedLog.start(stuck, LogTargets.console(false, false));
        log.write(Level.INFO, "first");
        await().until(gate::hasQueuedThreads);

        IntStream.range(0, QueuedLog.MAX_QUEUED_LINES + 7).parallel().forEach(n -> log.write(Level.INFO, "line " + n));
        gate.release();

        await().untilAsserted(() -> assertThat(console.toString(UTF_8))
                .contains("WARNING 7 log lines were dropped")
                .hasLineCount(QueuedLog.MAX_QUEUED_LINES + 2));
        assertThat(log.droppedLines()).isEqualTo(7);
    }

    @Test
    void quietKeepsAllButFatalErrorsOffTheConsole(@TempDir Path directory) throws IOException {
        Path file = directory.resolve("log");
        QueuedLog log = QueuedLog.start(console, LogTargets.open(false, false, true, file.toString(), null));
        log.write(Level.ERROR, "x".repeat(100_000));
        log.write(Level.FATAL, "the end");

        await().untilAsserted(() ->
                assertThat(console.toString(UTF_8)).endsWith("FATAL the end\n").hasLineCount(1));
        assertThat(Files.readString(file)).contains("x...\n").hasLineCount(2).hasSizeLessThan(5000);
        assertThat(log.accepts(Level.DEBUG)).isFalse();
    }

    @Test
    void facilitiesHaveTheirStandardCodes() {
        assertThat(List.of("user", "daemon", "auth", "authpriv", "local0", "local7"))
                .map(Syslog::facilityCode)
                .containsExactly(1, 3, 4, 10, 16, 23);
    }

    private static String text(String zone, Level level, String message) {
        StringBuilder out = new StringBuilder();
        new LineFormatter(42, TimeZone.getTimeZone(zone)).appendText(out, line(level, message));
        return out.toString();
    }

    private static LogLine line(Level level, String message) {
        return new LogLine(Instant.parse("2026-07-01T02:03:04.005Z").toEpochMilli(), level, message);
    }
}
