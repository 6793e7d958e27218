package pgring.replica;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One host's answer to a probe.
 *
 * @param askedNs when the question was sent, so the answer is at least that new
 * @param position how far a primary has inserted WAL, or a standby has replayed it
 * @param flushed how far a primary has flushed WAL, which is all that a standby can have
 * @param horizon a transaction id: on a primary none from here on has ended, on a standby all before it have
 * @param replayAgeNs how long ago the last transaction that a standby replayed had committed
 */
record HostStatus(
        long askedNs,
        boolean standby,
        boolean writable,
        String cluster,
        long timeline,
        long position,
        long flushed,
        long horizon,
        long replayAgeNs) {
    /** Any role may run it. Only those with pg_read_all_stats see received_tli, which is the first to show a switch. */
    static final String SQL = """
            SELECT standby, current_setting('transaction_read_only'), (SELECT system_identifier FROM pg_control_system()),
              CASE WHEN standby THEN greatest((SELECT timeline_id FROM pg_control_checkpoint()),
                  (SELECT min_recovery_end_timeline FROM pg_control_recovery()), (SELECT received_tli FROM pg_stat_wal_receiver))
                ELSE ('x' || left(pg_walfile_name(pg_current_wal_lsn()), 8))::bit(32)::int END,
              coalesce(CASE WHEN standby THEN pg_last_wal_replay_lsn() ELSE pg_current_wal_insert_lsn() END - '0/0', 0),
              CASE WHEN standby THEN 0 ELSE pg_current_wal_flush_lsn() - '0/0' END,
              CASE WHEN standby THEN pg_snapshot_xmin(pg_current_snapshot()) ELSE pg_snapshot_xmax(pg_current_snapshot()) END,
              coalesce(extract(epoch FROM now() - pg_last_xact_replay_timestamp()) * 1000, 0)::bigint
            FROM pg_is_in_recovery() standby""";

    /** What changes from one moment to the next, for a fraction of the cost. */
    private static final String PRIMARY_PROGRESS_SQL = """
            SELECT pg_current_wal_insert_lsn() - '0/0', pg_current_wal_flush_lsn() - '0/0',
              pg_snapshot_xmax(pg_current_snapshot())""";

    private static final String STANDBY_PROGRESS_SQL = "SELECT coalesce(pg_last_wal_replay_lsn() - '0/0', 0)";

    private static final int PAGE_BYTES = 8192;

    /** No record is shorter than 24 bytes, so a position up to here within a page lies right behind its header. */
    private static final int LONGEST_PAGE_HEADER = 40;

    static HostStatus read(long askedNs, List<@Nullable String> row) {
        boolean standby = "t".equals(row.get(0));
        long position = number(row, 4);
        long flushed = number(row, 5);
        return new HostStatus(
                askedNs,
                standby,
                !standby && "off".equals(row.get(1)),
                requireNonNull(row.get(2)),
                number(row, 3),
                standby ? position : endOfWal(position, flushed),
                flushed,
                number(row, 6),
                MILLISECONDS.toNanos(number(row, 7)));
    }

    /** Asks the same host only how far it has got. */
    String progressSql() {
        return standby ? STANDBY_PROGRESS_SQL : PRIMARY_PROGRESS_SQL;
    }

    /**
     * This status, brought up to date by the answer to {@link #progressSql}. A standby that has been promoted meanwhile
     * only seems to stand still.
     */
    HostStatus advanced(long newAskedNs, List<@Nullable String> row) {
        long newFlushed = standby ? flushed : number(row, 1);
        return new HostStatus(
                newAskedNs,
                standby,
                writable,
                cluster,
                timeline,
                standby ? number(row, 0) : endOfWal(number(row, 0), newFlushed),
                newFlushed,
                standby ? horizon : number(row, 2),
                replayAgeNs);
    }

    /** Whether the two can be compared by position. */
    boolean sharesHistoryWith(HostStatus other) {
        return cluster.equals(other.cluster) && timeline == other.timeline;
    }

    /** Whether this standby shows every transaction that had committed when the primary gave that answer. */
    boolean hasReplayed(HostStatus primary) {
        // WAL that is no commit, such as a read's pruning, can stay unflushed for 15 s. Ids tell that it does not
        // matter.
        return position >= primary.position || horizon >= primary.horizon;
    }

    /**
     * A standby's snapshots show a commit a moment before its catalog caches hear of it, so its horizon counts from the
     * next answer on.
     */
    HostStatus after(@Nullable HostStatus previous) {
        if (!standby) {
            return this;
        }
        long settled = previous != null && previous.standby ? Math.min(horizon, previous.horizon) : 0;
        return new HostStatus(askedNs, true, false, cluster, timeline, position, flushed, settled, replayAgeNs);
    }

    /** A standby that loses its primary no longer shows which timeline it had received, but has not left that. */
    HostStatus keepingTimelineOf(@Nullable HostStatus previous) {
        if (previous == null || previous.timeline <= timeline || !standby) {
            return this;
        }
        return new HostStatus(
                askedNs, true, false, cluster, previous.timeline, position, flushed, horizon, replayAgeNs);
    }

    /** An insert position skips the next page's header, which a standby only passes with the next record. */
    private static long endOfWal(long inserted, long flushed) {
        return flushed % PAGE_BYTES == 0 && inserted - flushed <= LONGEST_PAGE_HEADER ? flushed : inserted;
    }

    private static long number(List<@Nullable String> row, int column) {
        return Long.parseLong(requireNonNull(row.get(column)));
    }
}
