package pgring.config;

import static org.assertj.core.api.Assertions.assertThat;
import static pgring.config.Configs.assertRefused;
import static pgring.config.Configs.global;

import java.lang.reflect.Field;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class GlobalKeysTest {
    @Test
    void eachConstantIsNamedAfterItsKeyAndListed() throws IllegalAccessException {
        List<Key<?>> constants = new ArrayList<>();
        for (Field field : Keys.class.getFields()) {
            if (field.get(null) instanceof Key<?> key) {
                assertThat(field.getName()).isEqualTo(key.name().toUpperCase(Locale.ROOT));
                constants.add(key);
            }
        }
        assertThat(Keys.all())
                .containsExactlyInAnyOrderElementsOf(constants)
                .isSortedAccordingTo(Comparator.comparing(Key::name));
    }

    @Test
    void whatShowConfigPrintsCanBeWrittenBack() {
        Config defaults = global("");
        for (Key<?> key : Keys.all()) {
            assertThat(global(key + " = " + defaults.text(key)).text(key)).isEqualTo(defaults.text(key));
        }
    }

    @ParameterizedTest
    @CsvSource({"0, 0", "4096, 65536", "262144, 262144"})
    void socketBufferIsNeverTooSmallForTwoSegments(String written, int used) {
        Config config = global("tcp_socket_buffer = " + written);

        assertThat(config.get(Keys.TCP_SOCKET_BUFFER)).isEqualTo(used);
        assertThat(config.text(Keys.TCP_SOCKET_BUFFER)).isEqualTo(Integer.toString(used));
    }

    @Test
    void valuesHaveTheirJavaTypes() {
        Config config =
                global("query_timeout = 1.5\nadmin_users = a, b c,\"d e\"\nignore_startup_parameters = DateStyle");

        assertThat(config.get(Keys.QUERY_TIMEOUT)).isEqualTo(1_500_000_000L);
        assertThat(config.get(Keys.ADMIN_USERS)).containsExactly("a", "b", "c", "d e");
        assertThat(config.get(Keys.IGNORE_STARTUP_PARAMETERS)).containsExactly("datestyle");
        assertThat(config.get(Keys.POOL_MODE)).isEqualTo(PoolMode.SESSION);
        assertThat(config.get(Keys.AUTH_USER)).isEmpty();
        assertThat(config.isSet(Keys.QUERY_TIMEOUT)).isTrue();
        assertThat(config.isSet(Keys.POOL_MODE)).isFalse();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            POOL_MODE          | Transaction             | transaction
            pool_mode          | "statement" ; it's so   | statement
            auth_type          | SCRAM_SHA_256           | scram-sha-256
            engine             | io-uring                | io_uring
            log_stats          | Off                     | 0
            so_reuseport       | yes#why                 | 1
            tcp_defer_accept   | 45                      | 1
            max_client_conn    | 500;comment             | 500
            max_client_conn    | 0x10                    | 16
            unix_socket_mode   | 0770                    | 504
            server_lifetime    | 3600.0                  | 3600
            server_lifetime    | 2 min                   | 120
            query_timeout      | 250ms                   | 0.25
            query_timeout      | 1e-12                   | 0.000000001
            max_buffered_bytes | 2MB                     | 2097152
            logfile            | /var/log/a#b;c # note   | /var/log/a#b;c
            logfile            | "/var/log/a #b"         | /var/log/a #b
            admin_users        | a, b ; , c              | a, b
            server_reset_query | RESET ALL; SELECT '#'   | RESET ALL; SELECT '#'
            server_reset_query | 'SELECT ''x'''          | SELECT 'x'
            admin_token        | s3cret                  | ********
            """)
    void readsValuesAsPeopleWriteThem(String key, String written, String shown) {
        assertThat(global(key + " = " + written).text(Keys.require(key))).isEqualTo(shown);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            pool_mdoe = session                   | unknown key "pool_mdoe"; the nearest is pool_mode
            max_client_connections = 5            | unknown key "max_client_connections"; the nearest is max_
            pool_size = 5                         | the nearest is default_pool_size
            pool_mode = fast                      | "fast" is not one of session, transaction, statement
            pool_mode =                           | "" is not one of
            max_client_conn = 1,000               | "1,000" is not a whole number
            max_client_conn = 1.000               | "1.000" is not a whole number
            max_client_conn = -1                  | outside the range 0 to
            max_client_conn = 4294967297          | outside the range 0 to
            max_client_conn = 0100                | could be octal or decimal
            listen_port = 65536                   | outside the range 0 to 65535
            unix_socket_mode = 770                | write octal with a leading zero
            query_timeout = 0,5                   | is not a duration
            query_timeout = -1                    | is not a duration
            query_timeout = 5m                    | is not a duration
            query_timeout = 1e30                  | is too large
            replica_probe_interval = 50ms         | the least is 100ms
            max_buffered_bytes = 256              | the least is 1kB
            log_stats = maybe                     | "maybe" is not one of
            logfile = "unfinished                 | the closing " is missing
            auth_type = LDAP                      | the option ldapserver is needed
            resolv_conf = /etc/other.conf         | resolv_conf cannot be used
            auth_type = hba                       | needs auth_hba_file
            auth_type = cert                      | needs client_tls_sslmode = verify-full
            auth_dbname = pgbouncer               | cannot use the reserved "pgbouncer" database
            admin_listen = 9930                   | is not host:port
            admin_listen = :9930                  | needs admin_token
            admin_listen = 127.0.0.1.example:9930 | needs admin_token
            proxy_protocol_networks = 10.1.2.3/8  | has address bits beyond its prefix
            proxy_protocol_networks = 10.1/16     | is not an IP address
            proxy_protocol_networks = 10.0.0.0/33 | outside the range 0 to 32
            pool_mode transaction                 | expected name = value
            [database]                            | the nearest is databases
            [users                                | expected [section]
            %include                              | expected %include FILE
            """)
    void namesTheLineAndCauseOfAFault(String line, String cause) {
        assertRefused(() -> global(line)).hasMessageStartingWith("ini:2: ").hasMessageContaining(cause);
    }

    @Test
    void aKeyWithoutMeaningGetsOneNoticeAndOnlyWhenSet() {
        assertThat(global("").notices()).isEmpty();
        assertThat(global("sbuf_loopcnt = 1\nsbuf_loopcnt = 5").notices())
                .singleElement()
                .asString()
                .startsWith("ini:3: sbuf_loopcnt has no effect");
    }

    @Test
    void aSecretKeepsEveryCharacter() {
        assertThat(global("admin_token = \"a ;b #c").get(Keys.ADMIN_TOKEN)).isEqualTo("\"a ;b #c");
    }

    @Test
    void theCheckQueryMayBeEmptyOrAbsent() {
        assertThat(global("").serverCheckQuery()).isEmpty();
        assertThat(global("server_check_query =").serverCheckQuery()).isNull();
        assertThat(global("server_check_query = select 1").serverCheckQuery()).isEqualTo("select 1");
    }

    @Test
    void theHttpApiLeavesLoopbackOnlyWithAToken() {
        assertThat(global("").adminAddress()).isNull();
        assertThat(global("admin_listen = [::1]:0").adminAddress()).isEqualTo(new Endpoint("::1", 0));
        Config open = global("admin_listen = *:9930\nadmin_token = t");
        assertThat(open.adminAddress()).isEqualTo(new Endpoint("0.0.0.0", 9930));
        assertRefused(() -> open.with("admin_token", "")).hasMessageContaining("needs admin_token");
    }

    @ParameterizedTest
    @CsvSource({
        "10.127.255.255, true",
        "10.128.0.0, false",
        "::ffff:10.0.0.1, true",
        "a00::1, false",
        "fd12::1, true",
        "fe00::1, false",
        "192.0.2.7, true",
        "192.0.2.8, false",
        "172.16.9.9, true",
        "172.17.0.0, false"
    })
    void networksMatchByPrefix(String address, boolean expected) {
        Config config = global("proxy_protocol_networks = 10.0.0.0/9, fd00::/8, 192.0.2.7, ::ffff:172.16.0.0/112");

        assertThat(config.get(Keys.PROXY_PROTOCOL_NETWORKS).contains(InetAddress.ofLiteral(address)))
                .isEqualTo(expected);
    }

    @Test
    void setMakesANewSnapshotAndLeavesTheOldOne() {
        Config before = global("");
        Config after = before.with("Pool_Mode", "transaction");

        assertThat(after.get(Keys.POOL_MODE)).isEqualTo(PoolMode.TRANSACTION);
        assertThat(before.get(Keys.POOL_MODE)).isEqualTo(PoolMode.SESSION);
        assertRefused(() -> before.with("listen_port", "1")).hasMessageContaining("without a restart");
        assertRefused(() -> before.with("pool_mod", "session")).hasMessageContaining("the nearest is pool_mode");
        assertRefused(() -> before.with("default_pool_size", "many")).hasMessageContaining("not a whole number");
    }
}
