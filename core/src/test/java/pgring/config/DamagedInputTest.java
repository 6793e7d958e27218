package pgring.config;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Supplier;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class DamagedInputTest {
    private static final String INI = """
            [databases]
            "a b" = host=[::1]:5,/run port=1,2 user=u password='p''q' server_lifetime=1.5min ; note
            [users]
            u = pool_size=2
            [peers]
            1 = host=h
            [pgbouncer]
            admin_users = a, "b c"
            admin_listen = localhost:1
            proxy_protocol_networks = 10.0.0.0/8, ::1
            max_buffered_bytes = 1MB
            unix_socket_mode = 0770
            """;
    private static final String HBA =
            "hostssl a,\"b c\" all 10.0.0.0 255.0.0.0 cert map=m\nhost all u ::1/128 md5 # note";
    private static final String URL = "postgres://u:p%41@[::1]:5,h/d?sslmode=require&port=1";
    private static final String MARKS = "\"'=,;#[]:/@%?&-+.0e9 \t\n\0é";

    @Property(tries = 500)
    void typosEndInAConfigOrAConfigException(@ForAll Random random) {
        assertLoadsOrIsRefused(() -> Config.parse(damage(INI, random), damage("\"u\" \"p\"\"q\" \"\"", random)));
        assertLoadsOrIsRefused(() -> ConfigSource.of(
                        "postgres://" + damage(URL.substring(11), random), List.of(), Map.of())
                .load());
        assertLoadsOrIsRefused(() -> new HbaReader(new Reading(), Ident.parse(Line.split("ident", "m a b")))
                .read(Line.split("hba", damage(HBA, random))));
    }

    private static void assertLoadsOrIsRefused(Supplier<?> load) {
        try {
            assertThat(load.get()).isNotNull();
        } catch (ConfigException e) {
            assertThat(e).hasMessageMatching("(?s)((ini|userlist|hba):[0-9]+|the URL): .+");
        }
    }

    private static String damage(String text, Random random) {
        StringBuilder damaged = new StringBuilder(text);
        for (int edits = random.nextInt(3); edits > 0; edits--) {
            int at = random.nextInt(damaged.length());
            int mark = random.nextInt(MARKS.length());
            damaged.replace(at, at + random.nextInt(4), MARKS.substring(mark, mark + random.nextInt(2)));
        }
        return damaged.toString();
    }
}
