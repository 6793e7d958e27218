package pgring.bench.scenario;

import java.io.IOException;
import pgring.bench.load.Crowd;
import pgring.bench.rig.Probe;

/** How busy a load generator's threads have been since this was made. */
final class GeneratorMeter {
    private final long pid;
    private final int threads;
    private final long startNs = System.nanoTime();
    private final long startCpuNs;

    /** Watches this process, whose clients are virtual threads. */
    GeneratorMeter() throws IOException {
        this(ProcessHandle.current().pid(), Crowd.CARRIERS);
    }

    GeneratorMeter(long pid, int threads) throws IOException {
        this.pid = pid;
        this.threads = threads;
        startCpuNs = Probe.cpuNs(pid);
    }

    /** From 0 to about 1. */
    double load() throws IOException {
        return (double) (Probe.cpuNs(pid) - startCpuNs) / (System.nanoTime() - startNs) / threads;
    }
}
