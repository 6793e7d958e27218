package pgring.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class ScratchTest {
    @Test
    void noProcessIsStartedOnceTheReaperHasBegun() {
        String output = Command.run(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-cp",
                System.getProperty("java.class.path"),
                LateSpawner.class.getName());

        assertThat(output).contains("the JVM is ending");
    }

    static final class LateSpawner {
        public static void main(String[] arguments) {
            Path directory = Scratch.directory("late");
            Runtime.getRuntime().addShutdownHook(new Thread(() -> {
                while (directory.toFile().exists()) {
                    Thread.onSpinWait();
                }
                Scratch.spawn(new ProcessBuilder("true"), "KILL");
            }));
        }

        private LateSpawner() {}
    }
}
