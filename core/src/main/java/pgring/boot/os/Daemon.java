package pgring.boot.os;

import java.io.File;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * Going into the background. A JVM cannot fork, so the process starts a copy of itself and ends once the copy listens.
 * The copy's start-up errors still reach the terminal and the exit status.
 */
public final class Daemon {
    private static final String CHILD_PROPERTY = "pgring.daemon";
    private static final int READY = 'R';
    private static final int STANDARD_STREAMS = 3;

    private Daemon() {}

    public static boolean isChild() {
        return Boolean.getBoolean(CHILD_PROPERTY);
    }

    /** Starts the copy, and returns 0 when it listens or its exit status if it fails. */
    public static int spawn(Class<?> main, List<String> arguments) throws IOException, InterruptedException {
        List<String> command = sameJvm(main, List.of("-D" + CHILD_PROPERTY + "=true"), arguments);
        Process child = new ProcessBuilder(command)
                .redirectInput(new File("/dev/null"))
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        // The JVM's own options may print here too, so only the last byte before the end counts.
        int last = -1;
        for (int next; (next = child.getInputStream().read()) >= 0; ) {
            last = next;
        }
        return last == READY ? 0 : Math.max(1, child.waitFor());
    }

    /** The command that starts this program again, through its launcher if it has one. */
    public static List<String> restartCommand(Class<?> main, List<String> arguments) {
        String launcher = System.getProperty("pgring.launcher");
        return launcher == null
                ? sameJvm(main, List.of(), arguments)
                : Stream.concat(Stream.of(launcher), arguments.stream()).toList();
    }

    /** In the copy: leaves the terminal's session, releases the parent, and points the standard streams nowhere. */
    public static void detach() throws IOException {
        Libc.call("setsid");
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment nowhere = Libc.pointer("fopen", arena.allocateFrom("/dev/null"), arena.allocateFrom("r+"));
            if (nowhere.equals(MemorySegment.NULL)) {
                throw new IOException("cannot open /dev/null");
            }
            System.out.write(READY);
            System.out.flush();
            for (int stream = 0; stream < STANDARD_STREAMS; stream++) {
                Libc.call("dup2", Libc.call("fileno", nowhere), stream);
            }
            Libc.call("fclose", nowhere);
        }
    }

    private static List<String> sameJvm(Class<?> main, List<String> jvmOptions, List<String> arguments) {
        List<String> command = new ArrayList<>(Signals.commandPrefix());
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(ManagementFactory.getRuntimeMXBean().getInputArguments());
        command.addAll(jvmOptions);
        String classPath = System.getProperty("java.class.path", "");
        // Only -jar applies the manifest's grants.
        boolean oneJar = classPath.endsWith(".jar") && !classPath.contains(File.pathSeparator);
        command.addAll(oneJar ? List.of("-jar", classPath) : List.of("-cp", classPath, main.getName()));
        command.addAll(arguments);
        return command;
    }
}
