package pgring.boot.host;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import pgring.config.Config;

class CapacityTest {
    @Test
    void everyNamedUserCountsWithItsOwnSizes() {
        Config config = Config.parse("""
                [databases]
                plain = host=h
                small = host=h pool_size=2 reserve_pool_size=1
                capped = host=h max_db_connections=7
                forced = host=h user=big
                [users]
                big = pool_size=50
                large = pool_size=50
                limited = max_user_connections=4
                [pgbouncer]
                default_pool_size = 10
                """, "\"big\" \"\"\n\"ann\" \"\"\n\"bob\" \"\"");
        Capacity capacity = new Capacity(config);

        assertThat(capacity.servers(config.database("plain"))).isEqualTo(2 * 50 + 4 + 2 * 10);
        assertThat(capacity.servers(config.database("small"))).isEqualTo(2 * 51 + 3 + 2 * 3);
        assertThat(capacity.servers(config.database("capped"))).isEqualTo(7);
        assertThat(capacity.servers(config.database("forced"))).isEqualTo(50);
    }

    @Test
    void aConfigurationWithoutUsersCountsOnePool() {
        Config config = Config.parse("[databases]\napp = host=h", "");

        assertThat(new Capacity(config).servers(config.database("app"))).isEqualTo(20);
    }

    /** Each step of reading and sizing allocates, so bytes stand for steps. */
    @Test
    void tenTimesTheDatabasesAndUsersCostAboutTenTimesAsMuch() {
        bytesToLoad(1);

        assertThat(bytesToLoad(2000)).isLessThan(15 * bytesToLoad(200));
    }

    private static long bytesToLoad(int size) {
        String ini = "[pgbouncer]\nmax_client_conn = 2000000000\n[databases]\n" + lines(size, "d%d = host=h")
                + "[users]\n" + lines(size, "u%d = pool_size=3");
        String userlist = lines(2 * size, "\"u%d\" \"secret\"");
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        long before = threads.getCurrentThreadAllocatedBytes();
        assertThat(Capacity.descriptors(Config.parse(ini, userlist))).isEqualTo(2_000_000_064L + 23L * size * size);
        return threads.getCurrentThreadAllocatedBytes() - before;
    }

    private static String lines(int count, String form) {
        return IntStream.range(0, count).mapToObj(form::formatted).collect(joining("\n", "", "\n"));
    }
}
