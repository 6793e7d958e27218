package pgring.boot.os;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.io.OutputStream;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import pgring.boot.logging.LogTargets;
import pgring.boot.logging.QueuedLog;
import pgring.boot.logging.Syslog;
import pgring.log.Log;

class SyslogTest {
    @Test
    void aLineArrivesAsOneDatagramWithItsPriority(@TempDir Path directory) throws IOException {
        String path = directory.resolve("log").toString();
        int daemon = Libc.call("socket", 1, 2, 0);
        try (Arena arena = Arena.ofShared()) {
            MemorySegment address = arena.allocateFrom((Libc.LINUX ? "\1\0" : "\0\1") + path);
            Libc.call("bind", daemon, address, (int) address.byteSize());
            LogTargets targets = LogTargets.open(false, false, true, "", new Syslog(path, "pooler", 3));

            QueuedLog.start(OutputStream.nullOutputStream(), targets).write(Log.Level.WARNING, "two\nlines");

            MemorySegment buffer = arena.allocate(200);
            int length = await().ignoreExceptionsInstanceOf(IOException.class)
                    .until(() -> Libc.call("recv", daemon, buffer, 200L, UnixDatagram.MSG_DONTWAIT), n -> n > 0);
            assertThat(new String(buffer.asSlice(0, length).toArray(JAVA_BYTE), UTF_8))
                    .isEqualTo("<28>pooler[" + ProcessHandle.current().pid() + "]: two\\nlines");
        } finally {
            Libc.call("close", daemon);
        }
    }

    @Test
    void aMissingDaemonIsAFailureWithItsCause(@TempDir Path directory) {
        assertThatThrownBy(() -> UnixDatagram.send(directory.resolve("none").toString(), "x"))
                .hasMessage("sendto: No such file or directory");
    }
}
