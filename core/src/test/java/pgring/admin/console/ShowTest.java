package pgring.admin.console;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import pgring.admin.FakePooler;
import pgring.admin.console.ConsoleClient.Answer;

class ShowTest {
    private static final Map<Integer, String> TYPE_LETTERS = Map.of(25, "s", 23, "i", 20, "q", 1700, "N");
    private static final String SOCKET = "type user database replication state addr port local_addr local_port"
            + " connect_time request_time wait wait_us close_needed ptr link remote_pid tls application_name"
            + " prepared_statements id";

    private final FakePooler pooler =
            new FakePooler("admin_token = hush-hush-hush-hush", "peer_id = 1", "[peers]", "2 = host=127.0.0.1").busy();
    private final ConsoleClient client = new ConsoleClient(pooler, "watcher");

    /** The types are PgBouncer's, except that a connection's id is int8. */
    @ParameterizedTest(name = "{0}")
    @CsvSource({
        "POOLS, ssiiiiiiiiiiiiiss, database user cl_active cl_waiting cl_active_cancel_req cl_waiting_cancel_req"
                + " sv_active sv_active_cancel sv_being_canceled sv_idle sv_used sv_tested sv_login maxwait maxwait_us"
                + " pool_mode load_balance_hosts",
        "STATS, sNNNNNNNNNNNNNNNNNNNNNN, database total_server_assignment_count total_xact_count total_query_count"
                + " total_received total_sent total_xact_time total_query_time total_wait_time total_client_parse_count"
                + " total_server_parse_count total_bind_count avg_server_assignment_count avg_xact_count avg_query_count"
                + " avg_recv avg_sent avg_xact_time avg_query_time avg_wait_time avg_client_parse_count"
                + " avg_server_parse_count avg_bind_count",
        "STATS_TOTALS, sNNNNNNNNNNN, database server_assignment_count xact_count query_count bytes_received bytes_sent"
                + " xact_time query_time wait_time client_parse_count server_parse_count bind_count",
        "STATS_AVERAGES, sNNNNNNNNNNN, database server_assignment_count xact_count query_count bytes_received bytes_sent"
                + " xact_time query_time wait_time avg_client_parse_count avg_server_parse_count avg_bind_count",
        "TOTALS, sN, name value",
        "CLIENTS, ssssssisissiiississiq, " + SOCKET,
        "SERVERS, ssssssisissiiississiq, " + SOCKET,
        "SOCKETS, ssssssisissiiississiqiiiiiii, " + SOCKET
                + " recv_pos pkt_pos pkt_remain send_pos send_remain pkt_avail send_avail",
        "DATABASES, ssissiiiissiiiiii, name host port database force_user pool_size min_pool_size reserve_pool_size"
                + " server_lifetime pool_mode load_balance_hosts max_connections current_connections"
                + " max_client_connections current_client_connections paused disabled",
        "USERS, ssssiiii, name pool_size reserve_pool_size pool_mode max_user_connections current_connections"
                + " max_user_client_connections current_client_connections",
        "PEERS, isii, peer_id host port pool_size",
        "PEER_POOLS, iiiii, peer_id cl_active_cancel_req cl_waiting_cancel_req sv_active_cancel sv_login",
        "LISTS, si, list items",
        "CONFIG, ssss, key value default changeable",
        "MEM, siiii, name size used free memtotal",
        "DNS_HOSTS, sqs, hostname ttl addrs",
        "STATE, ss, key value",
        "VERSION, s, version"
    })
    void aViewHasPgBouncersColumns(String view, String types, String columns) {
        Answer answer = client.query("SHOW " + view);

        assertThat(String.join(" ", answer.columns)).isEqualTo(columns);
        assertThat(answer.oids.stream().map(TYPE_LETTERS::get).collect(Collectors.joining()))
                .isEqualTo(types);
        assertThat(answer.types).matches("TD+CZ");
        assertThat(answer.tag).isEqualTo("SHOW");
    }

    @ParameterizedTest(name = "{0}: {1}")
    @CsvSource({
        "POOLS, app|alice|6|3|0|0|2|0|0|0|0|0|0|2|500000|transaction|NULL",
        "POOLS, pgbouncer|pgbouncer|0|0|0|0|0|0|0|0|0|0|0|0|0|statement|NULL",
        "DATABASES, app|127.0.0.1|1|real|NULL|7|0|0|3600|transaction|NULL|0|2|0|9|0|0",
        "USERS, alice|3||NULL|9|2|0|9",
        "STATS_TOTALS, app|1|1|1|123450006|0|3000|2000|4000|0|0|0",
        "TOTALS, total_client_bytes|123450006",
        "TOTALS, total_ps_bind_count|0",
        "LISTS, used_clients|10",
        "PEERS, 2|127.0.0.1|6432|20",
        "DNS_HOSTS, 'r1|9|127.0.0.1,::1'",
        "PINNING, app|alice|temp_object|1|1",
        "PREPARED, app|alice|5|2|SELECT $1",
        "LATENCY, app|alice|query|1|2000|2047|2047|2047|2047|2047",
        "BACKPRESSURE, app|alice|web|2|3|2500000|1",
        "ROUTES, app|alice|primary|read_your_writes|1",
        "REPLICAS, app|r1|5432|healthy|7000|1",
        "REPLICAS, app|r2|5432|down|NULL|0",
        "SHARDS, 0|9|2|0|0.0|0|0|0|64|1|0|0|0|0|0",
        "MEMORY, input|3000|8000|dropping_caches",
        "MEMORY, total|4500|8000|dropping_caches",
        "RUNTIME, engine|fake",
        "VERSION, pgring 9.9",
        "DateStyle, ISO"
    })
    void aViewShowsWhatThePoolerReports(String view, String row) {
        assertThat(client.query("SHOW " + view).lines()).contains(row);
    }

    @Test
    void aClientThatIsLoggingInIsOnlyAmongTheSockets() {
        assertThat(client.query("SHOW CLIENTS").lines())
                .singleElement()
                .asString()
                .startsWith("C|alice|app|none|waiting|127.0.0.1|40000|unix|0|19")
                .endsWith("|1|500000|0|0x1||0||web|0|1");
        assertThat(client.query("SHOW SOCKETS").lines())
                .map(line -> line.split("\\|", -1)[4])
                .containsExactly("cl_waiting", "sv_active", "cl_login");
    }

    @Test
    void theTokenIsNotShown() {
        assertThat(client.query("SHOW CONFIG").lines())
                .anyMatch(line -> line.startsWith("admin_token|"))
                .noneMatch(line -> line.contains("hush"));
    }

    @Test
    void helpIsANotice() {
        assertThat(client.query("SHOW HELP").types).hasToString("NCZ");
    }
}
