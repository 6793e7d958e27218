package pgring.bench.rig;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.stream.Stream;

/**
 * The time of all cores, as the kernel counts it.
 *
 * @param stolen the time that a virtual machine wanted to run and its host did not let it
 */
public record CpuTicks(long all, long idle, long stolen) {
    public static CpuTicks now() throws IOException {
        return parse(Files.readAllLines(Path.of("/proc/stat")).getFirst());
    }

    /** The line has user, nice, system, idle, iowait, irq, softirq and steal, and then parts of those. */
    static CpuTicks parse(String line) {
        long[] ticks = Stream.of(line.split(" +"))
                .skip(1)
                .limit(8)
                .mapToLong(Long::parseLong)
                .toArray();
        return new CpuTicks(Arrays.stream(ticks).sum(), ticks[3] + ticks[4], ticks[7]);
    }

    public CpuTicks since(CpuTicks earlier) {
        return new CpuTicks(all - earlier.all, idle - earlier.idle, stolen - earlier.stolen);
    }

    public double stolenShare() {
        return (double) stolen / Math.max(1, all);
    }

    double busyShare() {
        return 1 - (double) idle / Math.max(1, all);
    }
}
