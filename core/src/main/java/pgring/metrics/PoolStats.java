package pgring.metrics;

import java.util.HashMap;
import java.util.Map;

/**
 * A copy of {@link PoolCounters}, or a sum or difference of such copies.
 *
 * @param errors counts by SQLSTATE
 */
public record PoolStats(
        Counts<Tally> tallies,
        Latency waits,
        Latency queries,
        Latency transactions,
        Counts<PinReason> pins,
        Counts<ShedLimit> shed,
        Counts<ReplicaDecision> routed,
        Map<String, Long> errors) {

    public static final PoolStats ZERO = new PoolStats(
            Counts.zero(Tally.class),
            Latency.NONE,
            Latency.NONE,
            Latency.NONE,
            Counts.zero(PinReason.class),
            Counts.zero(ShedLimit.class),
            Counts.zero(ReplicaDecision.class),
            Map.of());

    /** The same in about a sixth of the memory, for what is kept of each of many pools. */
    public byte[] pack() {
        Varints.Writer out = new Varints.Writer();
        tallies.writeTo(out);
        waits.writeTo(out);
        queries.writeTo(out);
        transactions.writeTo(out);
        pins.writeTo(out);
        shed.writeTo(out);
        routed.writeTo(out);
        errors.forEach((state, count) -> {
            out.write(state.length());
            state.chars().forEach(out::write);
            out.write(count);
        });
        return out.toBytes();
    }

    public static PoolStats unpack(byte[] packed) {
        Varints.Reader in = new Varints.Reader(packed);
        return new PoolStats(
                ZERO.tallies.plus(in),
                Latency.readFrom(in),
                Latency.readFrom(in),
                Latency.readFrom(in),
                ZERO.pins.plus(in),
                ZERO.shed.plus(in),
                ZERO.routed.plus(in),
                readErrors(in));
    }

    private static Map<String, Long> readErrors(Varints.Reader in) {
        Map<String, Long> errors = new HashMap<>();
        while (in.hasMore()) {
            StringBuilder state = new StringBuilder();
            for (long left = in.read(); left > 0; left--) {
                state.append((char) in.read());
            }
            errors.put(state.toString(), in.read());
        }
        return Map.copyOf(errors);
    }

    public long get(Tally tally) {
        return tallies.get(tally);
    }

    public long errorCount() {
        return errors.values().stream().mapToLong(Long::longValue).sum();
    }

    public PoolStats plus(PoolStats other) {
        if (equals(ZERO) || other.equals(ZERO)) {
            return equals(ZERO) ? other : this;
        }
        Map<String, Long> allErrors = new HashMap<>(errors);
        other.errors.forEach((state, count) -> allErrors.merge(state, count, Long::sum));
        return new PoolStats(
                tallies.plus(other.tallies),
                waits.plus(other.waits),
                queries.plus(other.queries),
                transactions.plus(other.transactions),
                pins.plus(other.pins),
                shed.plus(other.shed),
                routed.plus(other.routed),
                Map.copyOf(allErrors));
    }

    /** What the same pool did after the earlier copy was taken. */
    public PoolStats since(PoolStats earlier) {
        if (equals(earlier)) {
            return ZERO;
        }
        Map<String, Long> newErrors = new HashMap<>(errors);
        newErrors.replaceAll((state, count) -> Counts.increase(earlier.errors.getOrDefault(state, 0L), count));
        return new PoolStats(
                tallies.since(earlier.tallies),
                waits.since(earlier.waits),
                queries.since(earlier.queries),
                transactions.since(earlier.transactions),
                pins.since(earlier.pins),
                shed.since(earlier.shed),
                routed.since(earlier.routed),
                Map.copyOf(newErrors));
    }
}
