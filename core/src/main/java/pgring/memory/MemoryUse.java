package pgring.memory;

import java.util.Map;

/**
 * The budget at about one moment.
 *
 * @param closedClients how many have ever been closed for holding most
 */
public record MemoryUse(long limitBytes, Map<MemoryKind, Long> byKind, Pressure pressure, long closedClients) {
    public long usedBytes() {
        return byKind.values().stream().mapToLong(Long::longValue).sum();
    }
}
