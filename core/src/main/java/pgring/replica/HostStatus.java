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
        long replayAgeNs) {
    static final String SQL = """
            SELECT standby, current_setting('transaction_read_only'), (SELECT system_identifier FROM pg_control_system()),
              CASE WHEN standby THEN greatest((SELECT timeline_id FROM pg_control_checkpoint()),
                  (SELECT min_recovery_end_timeline FROM pg_control_recovery()), (SELECT received_tli FROM pg_stat_wal_receiver))
                ELSE ('x' || left(pg_walfile_name(pg_current_wal_lsn()), 8))::bit(32)::int END,
              coalesce(CASE WHEN standby THEN pg_last_wal_replay_lsn() ELSE pg_current_wal_insert_lsn() END - '0/0', 0),
              CASE WHEN standby THEN 0 ELSE pg_current_wal_flush_lsn() - '0/0' END,
              coalesce(extract(epoch FROM now() - pg_last_xact_replay_timestamp()) * 1000, 0)::bigint
            FROM pg_is_in_recovery() standby""";

    private static final int PAGE_BYTES = 8192;

    /** No record is shorter than 24 bytes, so a position up to here within a page lies right behind its header. */
    private static final int LONGEST_PAGE_HEADER = 40;

    static HostStatus read(long askedNs, List<@Nullable String> row) {
        boolean standby = "t".equals(row.get(0));
        long position = number(row, 4);
        long flushed = number(row, 5);
        // An insert position skips the next page's header, which a standby only passes with the next record.
        boolean behindHeader = !standby && flushed % PAGE_BYTES == 0 && position - flushed <= LONGEST_PAGE_HEADER;
        return new HostStatus(
                askedNs,
                standby,
                !standby && "off".equals(row.get(1)),
                requireNonNull(row.get(2)),
                number(row, 3),
                behindHeader ? flushed : position,
                flushed,
                MILLISECONDS.toNanos(number(row, 6)));
    }

    private static long number(List<@Nullable String> row, int column) {
        return Long.parseLong(requireNonNull(row.get(column)));
    }
}
