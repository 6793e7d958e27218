package pgring.bench.rig;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import pgring.testkit.Command;
import pgring.testkit.Io;

/** Looks into pgring's JVM: its pauses, its live heap, and where it spends its time. */
public final class Jvm {
    private static final Pattern PAUSE = Pattern.compile(" Pause .* (\\d+[.,]\\d+)ms$", Pattern.MULTILINE);
    private static final Pattern HISTOGRAM_TOTAL = Pattern.compile("^Total +\\d+ +(\\d+)", Pattern.MULTILINE);

    private final long pid;
    private final Path directory;

    Jvm(long pid, Path directory) {
        this.pid = pid;
        this.directory = directory;
    }

    static String flags(Path directory, boolean forProfiler) {
        // Without a listener, attaching would send SIGQUIT, which ends pgring.
        String flags = "-Xlog:gc:file=" + directory.resolve("gc.log") + "::filecount=0 -XX:+StartAttachListener";
        return forProfiler
                ? flags + " -XX:+EnableDynamicAgentLoading -XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints"
                : flags;
    }

    /** Every GC pause so far. */
    public List<Double> pausesMs() {
        return pausesMs(Io.read(directory.resolve("gc.log")));
    }

    static List<Double> pausesMs(String log) {
        return PAUSE.matcher(log)
                .results()
                .map(pause -> Double.valueOf(pause.group(1).replace(',', '.')))
                .toList();
    }

    /** Forces a full collection to find out. */
    public long liveHeapBytes() throws IOException {
        Matcher total = HISTOGRAM_TOTAL.matcher(jcmd("GC.class_histogram"));
        if (!total.find()) {
            throw new IOException("jcmd printed no class histogram");
        }
        return Long.parseLong(total.group(1));
    }

    public void startProfiling() throws IOException {
        String platform = System.getProperty("os.arch").equals("aarch64") ? "linux-arm64" : "linux-x64";
        if (!Files.exists(profiler())) {
            try (InputStream library = Jvm.class.getResourceAsStream("/" + platform + "/libasyncProfiler.so")) {
                Files.copy(requireNonNull(library, "async-profiler is not on the class path"), profiler());
            }
        }
        profile("start,event=cpu,interval=1ms");
    }

    /** Writes {@code stem.html}, and {@code stem.collapsed} with the same stacks as text. */
    public void stopProfiling(Path stem) throws IOException {
        profile("stop,file=" + directory.resolve("profile.html"));
        profile("dump,file=" + directory.resolve("profile.collapsed"));
        for (String extension : List.of(".html", ".collapsed")) {
            Files.move(directory.resolve("profile" + extension), Path.of(stem + extension));
        }
    }

    private void profile(String options) throws IOException {
        String reply = jcmd("JVMTI.agent_load", profiler().toString(), '"' + options + '"');
        if (!reply.contains("return code: 0")) {
            throw new IOException("async-profiler refused \"" + options + "\": " + reply.strip());
        }
    }

    private Path profiler() {
        return directory.resolve("libasyncProfiler.so");
    }

    private String jcmd(String... arguments) {
        Path jcmd = Path.of(System.getProperty("java.home"), "bin", "jcmd");
        List<String> words = new ArrayList<>(List.of(jcmd.toString(), Long.toString(pid)));
        words.addAll(List.of(arguments));
        return Command.run(words);
    }
}
