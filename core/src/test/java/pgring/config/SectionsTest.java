package pgring.config;

import static java.util.Map.entry;
import static org.assertj.core.api.Assertions.assertThat;
import static pgring.config.Configs.assertRefused;
import static pgring.config.Configs.database;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SectionsTest {
    private static final long SECOND_NS = 1_000_000_000L;

    @Test
    void anEmptyConnectionStringMeansTheLocalSocket() {
        DatabaseConfig app = Config.parse("[databases]\napp =\n[pgbouncer]\nunix_socket_dir = /run/pg", "")
                .database("app");

        assertThat(app.dbname()).isEqualTo("app");
        assertThat(app.host()).isNull();
        assertThat(app.hosts()).extracting(Endpoint::socketPath).containsExactly("/run/pg/.s.PGSQL.5432");
        assertRefused(() -> Config.parse("[databases]\napp =\n[pgbouncer]\nunix_socket_dir =", ""))
                .hasMessageStartingWith("ini:2: host is needed");
    }

    @Test
    void readsQuotesSpacesAndATrailingComment() {
        DatabaseConfig app = database(
                "HOST = db\tuser=u password='it''s ;here' connect_query='set a=1; set b=2' timezone=UTC ; it's a note");

        assertThat(app.hosts()).containsExactly(new Endpoint("db", 5432));
        assertThat(app.serverUser("client")).isEqualTo("u");
        assertThat(app.password()).isEqualTo("it's ;here");
        assertThat(app.connectQuery()).isEqualTo("set a=1; set b=2");
        assertThat(app.startupParameters()).containsExactly(entry("timezone", "UTC"));
        assertThat(app.toString()).doesNotContain("here");
        assertThat(database("user=u password=#a;b=c").password()).isEqualTo("#a;b=c");
    }

    @Test
    void theWholeConnectionStringMayBeQuoted() {
        assertThat(database("\"user=u password='it''s'\" ; note").password()).isEqualTo("it's");
        assertRefused(() -> database("'user=u' host=a")).hasMessageContaining("unexpected text after the closing '");
    }

    @Test
    void eachReplicaHasOneWeight() {
        assertThat(database("replicas=a,b replica_weights=3,0").replicaWeight(0))
                .isEqualTo(3);
        assertThat(database("replicas=a,b").replicaWeight(1)).isEqualTo(1);
        assertRefused(() -> database("replicas=a,b replica_weights=3"))
                .hasMessageContaining("replica_weights has 1 numbers for 2 replicas");
        assertRefused(() -> database("replica_weights=3")).hasMessageContaining("for 0 replicas");
        for (String wrong : new String[] {"-1", "1001", "x", "1,"}) {
            assertRefused(() -> database("replicas=a replica_weights=" + wrong))
                    .hasMessageContaining("replica_weights");
        }
    }

    @Test
    void readsHostLists() {
        DatabaseConfig app = database("host=a,b:7,::1,[::2]:8,/run/pg,@pg port=6 replicas=r1,r2:9");

        assertThat(app.hosts())
                .extracting(Endpoint::toString)
                .containsExactly("a:6", "b:7", "[::1]:6", "[::2]:8", "/run/pg:6", "@pg:6");
        assertThat(app.hosts()).extracting(Endpoint::isUnix).containsExactly(false, false, false, false, true, true);
        assertThat(app.replicas()).containsExactly(new Endpoint("r1", 6), new Endpoint("r2", 9));
        assertThat(database("host=a,b port=1,2").hosts()).containsExactly(new Endpoint("a", 1), new Endpoint("b", 2));
    }

    @Test
    void namesKeepTheirCaseAndMayBeQuoted() {
        Config config = Config.parse("[databases]\nApp =\n\"a \"\"b\"\" = c\" =\n'my db'=\nmy-db.1 =", "");

        assertThat(config.databases())
                .extracting(DatabaseConfig::name)
                .containsExactly("App", "a \"b\" = c", "my db", "my-db.1");
        assertThat(config.database("app")).isNull();
    }

    @Test
    void theFallbackServesEveryOtherNameButTheConsole() {
        Config config = Config.parse("[databases]\n* = host=any\napp = host=own", "");

        assertThat(config.database("app").auto()).isFalse();
        assertThat(config.database("other"))
                .returns(true, DatabaseConfig::auto)
                .returns("other", DatabaseConfig::dbname)
                .returns("any", DatabaseConfig::host);
        assertThat(config.database("pgbouncer")).isNull();
        assertThat(config.databases()).extracting(DatabaseConfig::name).containsExactly("app");
    }

    @Test
    void aUserBeatsADatabaseWhichBeatsTheGlobalValue() {
        Config config = Config.parse("""
                [pgbouncer]
                default_pool_size = 10
                min_pool_size = 3
                max_db_connections = 50
                query_timeout = 9
                auth_user = global
                [databases]
                plain = pool_size=-1
                tuned = pool_size=5 pool_mode=transaction reserve_pool=2 max_db_connections=0 server_lifetime=0 auth_user=own query_wait_timeout=0 max_route_waiters=4 replica_fallback=reject
                open = pool_size=0
                [users]
                batch = pool_size=1 pool_mode=statement query_timeout=0.5 max_route_waiters=0
                """, "");
        DatabaseConfig tuned = config.database("tuned");

        assertThat(config.poolSettings(config.database("plain"), "web"))
                .returns(10, PoolSettings::poolSize)
                .returns(PoolMode.SESSION, PoolSettings::poolMode)
                .returns(9 * SECOND_NS, PoolSettings::queryTimeoutNs);
        assertThat(config.poolSettings(tuned, "web"))
                .returns(5, PoolSettings::poolSize)
                .returns(PoolMode.TRANSACTION, PoolSettings::poolMode)
                .returns(2, PoolSettings::reservePoolSize)
                .returns(50, PoolSettings::maxDbConnections)
                .returns(3600 * SECOND_NS, PoolSettings::serverLifetimeNs)
                .returns(0L, PoolSettings::queryWaitTimeoutNs)
                .returns(4, PoolSettings::maxRouteWaiters)
                .returns(ReplicaFallback.REJECT, PoolSettings::replicaFallback);
        assertThat(config.poolSettings(tuned, "batch"))
                .returns(1, PoolSettings::poolSize)
                .returns(1, PoolSettings::minPoolSize)
                .returns(PoolMode.STATEMENT, PoolSettings::poolMode)
                .returns(SECOND_NS / 2, PoolSettings::queryTimeoutNs)
                .returns(0, PoolSettings::maxRouteWaiters);
        assertThat(config.poolSettings(config.database("open"), "web").poolSize())
                .isEqualTo(config.get(Keys.MAX_CLIENT_CONN));
        assertThat(config.get(Keys.AUTH_USER, tuned)).isEqualTo("own");
        assertThat(config.get(Keys.AUTH_USER, config.database("plain"))).isEqualTo("global");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "host=b",
                "port=1",
                "dbname=x",
                "user=v",
                "connect_query=x",
                "timezone=UTC",
                "replicas=r",
                "load_balance_hosts=disable",
                "target_session_attrs=read-write"
            })
    void aChangeOfDestinationOrSessionReplacesServers(String change) {
        assertThat(database("host=a user=u").sameServer(database("host=a user=u " + change)))
                .isFalse();
    }

    @ParameterizedTest
    @ValueSource(strings = {"password=new", "pool_size=3", "pool_mode=statement", "port=5432", "dbname=app"})
    void otherChangesKeepServers(String change) {
        assertThat(database("host=a user=u").sameServer(database("host=a user=u " + change)))
                .isTrue();
    }

    @Test
    void readsPeers() {
        Config config = Config.parse("[peers]\n2 = host=b port=7 pool_size=3\n1 = host=/run/a", "");

        assertThat(config.peers())
                .containsExactly(
                        new PeerConfig(1, new Endpoint("/run/a", 6432), 20),
                        new PeerConfig(2, new Endpoint("b", 7), 3));
        assertThat(config.peer(3)).isNull();
    }

    @Test
    void aPasswordWithoutAUserIsNotSentAndSaysSo() {
        Config config = Config.parse("[databases]\napp = host=a password=p", "");

        assertThat(config.database("app").password()).isNull();
        assertThat(config.notices()).containsExactly("ini:2: password has no effect without user");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            databases | app = hots=a                      | unknown key "hots"; the nearest is host
            databases | app = sslmode=require             | use the server_tls_ keys
            databases | app = max_client_conn=5           | it belongs in [pgbouncer]
            databases | app = port=0                      | port: 0 is outside the range
            databases | app = pool_size=ten               | pool_size: "ten" is not a whole number
            databases | app = host=a,,b                   | is not a host name
            databases | app = host=a,b,c port=1,2         | 2 ports do not fit 3 hosts
            databases | app = user=''                     | user: the value is empty
            databases | app = host= password=hunter2      | host: the value is missing
            databases | app = password='hunter2           | the closing ' is missing
            databases | app = password=my hunter2         | put a value with spaces in single quotes
            databases | app = password=my hunter2=x       | put a value with spaces in single quotes
            databases | app = pasword=hunter2             | the nearest is password
            databases | app = postgres://u:hunter2@h/d    | expected key=value pairs
            databases | app = postgres://u:hunter2@h?a=b  | expected key=value pairs
            databases | app = host=postgres://u:hunter2@h | is not a host name
            databases | app = host=u:hunter2@h            | is not a host name
            databases | pgbouncer = host=a                | is reserved
            databases | pool_mode = transaction           | expected key=value pairs
            users     | bob = host=a                      | unknown key "host"
            peers     | 0 = host=a                        | outside the range 1 to 16383
            peers     | 1 = port=5                        | a peer needs exactly one host
            """)
    void namesTheLineAndCauseButNoPassword(String section, String line, String cause) {
        assertRefused(() -> Config.parse("[" + section + "]\n" + line, ""))
                .hasMessageStartingWith("ini:2: ")
                .hasMessageContaining(cause)
                .hasMessageNotContaining("hunter2");
    }
}
