package pgring.queries;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import pgring.config.Config;
import pgring.control.QueryInfo;
import pgring.io.Clock;

class QueryRecorderTest {
    private static final long MILLISECOND_NS = 1_000_000;

    private record Client(String poolDatabase, String poolUser, String application, String logName)
            implements Requester {}

    private final Client client = new Client("app", "alice", "web", "C-0x1");
    private final QueryRecorder recorder = new QueryRecorder(config(50), Clock.SYSTEM, null);
    private final QueryCall call = new QueryCall();

    @Test
    void aFloodOfDistinctStatementsPushesOutNeitherTheSlowNorTheFrequentAndLosesNoCall() {
        run(2, "slow", 500 * MILLISECOND_NS);
        for (int i = 0; i < 10_000; i++) {
            run(100 + i, "once", MILLISECOND_NS);
            run(3, "frequent", MILLISECOND_NS);
        }

        assertThat(rows()).hasSize(51).map(QueryInfo::sql).contains("slow", "frequent", "(further statements)");
        assertThat(rows().stream().mapToLong(QueryInfo::calls).sum()).isEqualTo(20_001);
        assertThat(rows().stream().mapToLong(QueryInfo::serverNs).sum()).isEqualTo(20_500 * MILLISECOND_NS);
        assertThat(rows())
                .allMatch(row -> row.isRest() || recorder.find(client, row.fingerprint()) != null, "can be found");
    }

    @Test
    void whatWasCostlyLongAgoGivesWay() {
        for (int i = 0; i < 50; i++) {
            run(100 + i, "old", 1000 * MILLISECOND_NS);
        }
        recorder.setTime(86_400_000 * MILLISECOND_NS);
        for (int i = 0; i < 500; i++) {
            run(200 + i % 10, "new", MILLISECOND_NS);
        }

        assertThat(rows()).filteredOn(row -> row.sql().equals("new")).hasSize(10);
    }

    @Test
    void aLimitOfZeroTurnsItOff() {
        run(2, "before", 1);
        recorder.configure(config(0));
        run(2, "after", 1);

        assertThat(recorder.isOn()).isFalse();
        assertThat(rows()).isEmpty();
    }

    private void run(long fingerprint, String text, long durationNs) {
        call.begin(Sql.of(fingerprint, text));
        call.onData();
        call.addServerTime(durationNs);
        recorder.record(client, call);
    }

    private List<QueryInfo> rows() {
        return recorder.rows().stream().map(Supplier::get).toList();
    }

    private static Config config(int rows) {
        return Config.parse("[pgbouncer]\nauth_type = any\nmax_tracked_queries = " + rows, "");
    }
}
