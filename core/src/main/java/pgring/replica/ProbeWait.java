package pgring.replica;

import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import pgring.collect.Chain;
import pgring.context.Alarms.Alarm;
import pgring.context.ShardContext;
import pgring.pool.Topology;

/**
 * Wakes one client as soon as probes have found what its request is waiting for, or it is time to stop waiting. It belongs
 * to the client's shard, and must be ended before the client moves or closes.
 */
final class ProbeWait {
    static final long NO_DEADLINE = Long.MAX_VALUE;

    private final Chain.Node<Runnable> listener = new Chain.Node<>(this::onNews);
    private final Alarm alarm = new Alarm(this::wake);
    private final Runnable askAgain;
    private @Nullable Topology topology;
    private @Nullable AtomicBoolean other;
    private long asOfNs;
    private boolean needsPromptReplica;

    ProbeWait(Runnable askAgain) {
        this.askAgain = askAgain;
    }

    /** Returns whether the request must wait, since a promotion may have gone unseen. */
    boolean awaitsPrimary(ShardContext context, Topology watched) {
        long edition = watched.news().edition();
        if (!watched.isPrimaryInDoubt()) {
            return false;
        }
        begin(context, watched, edition, 0, NO_DEADLINE);
        return true;
    }

    /**
     * Waits for a replica that is current as of that time. With a deadline it also ends once no replica is prompt.
     *
     * @param edition that of the news before the caller looked at the topology
     */
    void begin(ShardContext context, Topology watched, long edition, long currentAsOfNs, long deadlineNs) {
        end();
        topology = watched;
        asOfNs = currentAsOfNs;
        needsPromptReplica = deadlineNs != NO_DEADLINE;
        watched.news().listen(context.index, listener);
        if (watched.news().edition() != edition) {
            context.alarms.set(alarm, context.nowNs());
        } else if (deadlineNs != NO_DEADLINE) {
            context.alarms.set(alarm, deadlineNs);
        }
    }

    /** Waits for something else than probes, which runs the result on this shard. After {@link #end} that does nothing. */
    Runnable beginOther() {
        end();
        // Not a field: by then the client may belong to another shard's thread.
        AtomicBoolean waits = new AtomicBoolean(true);
        other = waits;
        return () -> {
            if (waits.get()) {
                wake();
            }
        };
    }

    void end() {
        if (other != null) {
            other.set(false);
            other = null;
        }
        topology = null;
        listener.unlink();
        alarm.cancel();
    }

    private void onNews() {
        if (topology != null && isOver(topology)) {
            wake();
        }
    }

    private boolean isOver(Topology watched) {
        boolean anyPrompt = false;
        for (int i = 0; i < watched.replicas().size(); i++) {
            Topology.Reading reading = watched.reading(i);
            if (reading.qualifies(asOfNs)) {
                return true;
            }
            anyPrompt |= reading.health() == Topology.Health.HEALTHY && reading.prompt();
        }
        return asOfNs == 0 || (needsPromptReplica && !anyPrompt);
    }

    private void wake() {
        end();
        askAgain.run();
    }
}
