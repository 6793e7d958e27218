package pgring.config;

import static org.assertj.core.api.Assertions.assertThat;
import static pgring.config.Configs.assertRefused;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ServerUrlTest {
    @Test
    void poolsOneDatabaseOnLoopbackForTheUrlsUser() {
        Config config = load("postgres://app:p%2Fw+:@x@db:5433/shop?sslmode=require&pool_size=3");

        DatabaseConfig shop = config.database("shop");
        assertThat(shop.hosts()).containsExactly(new Endpoint("db", 5433));
        assertThat(config.database("other")).isNull();
        assertThat(config.secret("app")).isEqualTo("p/w+:@x");
        assertThat(config.poolSettings(shop, "app"))
                .returns(3, PoolSettings::poolSize)
                .returns(PoolMode.TRANSACTION, PoolSettings::poolMode);
        assertThat(config.get(Keys.AUTH_TYPE)).isEqualTo(AuthType.SCRAM_SHA_256);
        assertThat(config.get(Keys.ADMIN_USERS)).isEmpty();
        assertThat(config.get(Keys.STATS_USERS)).containsExactly("app");
        assertThat(config.get(Keys.LISTEN_ADDR)).containsExactly("127.0.0.1");
        assertThat(config.get(Keys.SERVER_TLS_SSLMODE)).isEqualTo(SslMode.REQUIRE);
        assertThat(config.adminAddress()).isEqualTo(new Endpoint("127.0.0.1", 9930));
        assertThat(config.files()).isEmpty();
        assertThat(config.notices()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            postgresql://u:p@a:1,[::1]:2,c/d     | [a:1, [::1]:2, c:5432]
            postgres://u:p@:7/d                  | [localhost:7]
            postgres://u:p@%2Frun%2Fpg/d         | [/run/pg:5432]
            postgres:///d?host=/run/pg&port=9    | [/run/pg:9]
            postgres://u:p@a                     | [a:5432]
            """)
    void readsHostsAsLibpqDoes(String url, String hosts) {
        assertThat(load(url).database("d").hosts()).hasToString(hosts);
    }

    @ParameterizedTest
    @CsvSource({"sslmode=require&sslrootcert=/ca.pem, VERIFY_CA, /ca.pem", "sslrootcert=system, VERIFY_FULL, ''"})
    void aRootCertificateTurnsOnVerification(String query, SslMode mode, String caFile) {
        Config config = load("postgres://u:p@h/d?" + query);

        assertThat(config.get(Keys.SERVER_TLS_SSLMODE)).isEqualTo(mode);
        assertThat(config.get(Keys.SERVER_TLS_CA_FILE)).isEqualTo(caFile);
    }

    @Test
    void theEnvironmentFillsInCredentials() {
        Config config = ConfigSource.of("postgres://h/d", List.of(), Map.of("PGUSER", "a b", "PGPASSWORD", "pw"))
                .load();

        assertThat(config.secret("a b")).isEqualTo("pw");
        assertThat(config.get(Keys.STATS_USERS)).containsExactly("a b");
    }

    @Test
    void withoutAPasswordTrustStaysOnLoopbackUnlessAskedFor() {
        String url = "postgres://u@h/d";

        assertThat(load(url).get(Keys.AUTH_TYPE)).isEqualTo(AuthType.TRUST);
        assertThat(load(url).notices()).singleElement().asString().contains("no password");
        assertRefused(() -> load(url, "listen_addr=*")).hasMessageContaining("without a password");
        assertThat(load(url, "listen_addr=*", "auth_type=trust").get(Keys.LISTEN_ADDR))
                .containsExactly("*");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            mysql://u:hunter2@h/d                            | expected postgres://
            postgres://u:hunter2/x@h/d                       | percent-encode
            postgres://u:hunter2?x@h/d                       | percent-encode
            postgres://u:a@b:hunter2/x@h/d                   | percent-encode
            postgres://u:hunter2%zz@h/d                      | two hex digits
            postgres://u:hunter2%00@h/d                      | not UTF-8 text
            postgres://u:hunter2/d                           | is not a host name
            postgres://u:hunter2@h/d?sslmode=on              | is not one of
            postgres://u:hunter2@h/d?sslcrl=x                | cannot be set here
            postgres://u:hunter2@h/d?channel_binding=require | can only be prefer
            postgres://u:hunter2@h/pgbouncer                 | is reserved
            """)
    void namesTheCauseButNotThePassword(String url, String cause) {
        assertRefused(() -> load(url))
                .hasMessageStartingWith("the URL: ")
                .hasMessageContaining(cause)
                .hasMessageNotContaining("hunter2");
        assertThat(ConfigSource.of(url, List.of(), Map.of())).hasToString("the URL");
    }

    private static Config load(String url, String... assignments) {
        return ConfigSource.of(url, List.of(assignments), Map.of()).load();
    }
}
