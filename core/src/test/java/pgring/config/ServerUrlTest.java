package pgring.config;

import static org.assertj.core.api.Assertions.assertThat;
import static pgring.config.Configs.assertRefused;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ServerUrlTest {
    @TempDir
    Path home;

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
            postgres://:p@/d?host=/run/pg&port=9 | [/run/pg:9]
            postgres://u:p@a                     | [a:5432]
            postgres://u:p@a:1/d?port=2          | [a:2]
            postgres://u:p@a:1/d?host=b          | [b:1]
            postgres://u:p@a:1,b/d?port=,3       | [a:5432, b:3]
            postgres://u:p@[::1]/d?port=2        | [[::1]:2]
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
    void theEnvironmentFillsInWhatTheUrlLeavesOut() {
        Map<String, String> environment = Map.of(
                "PGHOST",
                "e",
                "PGPORT",
                "9",
                "PGDATABASE",
                "d",
                "PGSSLMODE",
                "require",
                "PGOPTIONS",
                "-c work_mem=1MB",
                "PGTZ",
                "UTC",
                "PGSSLMINPROTOCOLVERSION",
                "TLSv1.3",
                "PGGSSENCMODE",
                "disable");

        Config filled = load(environment, "postgres://u:p@");
        assertThat(filled.databases().getFirst().hosts()).hasToString("[e:9]");
        assertThat(filled.database("d").startupParameters())
                .isEqualTo(Map.of("options", "-c work_mem=1MB", "timezone", "UTC"));
        assertThat(filled.get(Keys.SERVER_TLS_SSLMODE)).isEqualTo(SslMode.REQUIRE);
        assertThat(filled.get(Keys.SERVER_TLS_PROTOCOLS)).isEqualTo("tlsv1.3");

        Config given = load(environment, "postgres://u:p@a,b/x?sslmode=disable&options=");
        assertThat(given.database("x").hosts()).hasToString("[a:5432, b:5432]");
        assertThat(given.database("x").startupParameters()).containsOnlyKeys("timezone");
        assertThat(given.get(Keys.SERVER_TLS_SSLMODE)).isEqualTo(SslMode.DISABLE);
    }

    @Test
    void hostsAreTriedInOrderUnlessAskedOtherwise() {
        assertThat(load("postgres://u:p@a,b/d").database("d").loadBalanceHosts())
                .isEqualTo(LoadBalanceHosts.DISABLE);
        assertThat(load("postgres://u:p@a,b/d?load_balance_hosts=random")
                        .database("d")
                        .loadBalanceHosts())
                .isEqualTo(LoadBalanceHosts.ROUND_ROBIN);
    }

    @Test
    void olderSpellingsRequireTls() {
        assertThat(List.of(
                        load("postgres://u:p@h/d?ssl=true"),
                        load("postgres://u:p@h/d?requiressl=1"),
                        load(Map.of("PGREQUIRESSL", "1"), "postgres://u:p@h/d")))
                .allSatisfy(config ->
                        assertThat(config.get(Keys.SERVER_TLS_SSLMODE)).isEqualTo(SslMode.REQUIRE));
    }

    @Test
    void theFilesInTheHomeDirectoryCountAsForPsql() throws IOException {
        String url = "postgres://u:p@h/d?sslmode=require";
        Path files = Files.createDirectory(home.resolve(".postgresql"));
        for (String name : List.of("root.crt", "postgresql.crt", "postgresql.key")) {
            Files.createFile(files.resolve(name));
        }
        Config config = load(url);
        assertThat(config.get(Keys.SERVER_TLS_SSLMODE)).isEqualTo(SslMode.VERIFY_CA);
        assertThat(config.watchedFiles()).hasSize(3).allMatch(file -> file.startsWith(files));

        Files.createFile(files.resolve("root.crl"));
        assertRefused(() -> load(url)).hasMessageContaining("root.crl: sslcrl is not supported");
    }

    @ParameterizedTest
    @CsvSource({
        "PGCHANNELBINDING, require, can only be prefer",
        "PGGSSENCMODE, require, can only be disable or prefer",
        "PGREQUIREAUTH, scram-sha-256, is not supported",
        "PGSERVICE, production, is not supported",
        "PGHOSTADDR, 192.0.2.1, is not supported",
        "PGSSLCRL, /crl, is not supported",
        "PGSSLMODE, on, is not one of",
        "PGTARGETSESSIONATTRS, standby, is not one of",
        "PGPASSWORD, hunter2\ufffd, LC_ALL"
    })
    void aVariableThatCannotBeHonouredIsRefusedByName(String variable, String value, String cause) {
        assertRefused(() -> load(Map.of(variable, value), "postgres://u@h/d"))
                .hasMessageContainingAll(variable, cause)
                .hasMessageNotContaining("hunter2");
    }

    @ParameterizedTest
    @CsvSource({"postgres://u@/d?host=/run/postgresql", "postgres://u@h/d?sslcert=/c&sslkey=/k"})
    void withoutAPasswordPgringLendsNobodyItsAccountOrCertificate(String url) {
        assertRefused(() -> load(url)).hasMessageContaining("every account on this machine");
        assertThat(load(Map.of("PGPASSWORD", "pw"), url).get(Keys.AUTH_TYPE)).isEqualTo(AuthType.SCRAM_SHA_256);
        assertThat(load(url, "auth_type=trust").get(Keys.AUTH_TYPE)).isEqualTo(AuthType.TRUST);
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
            postgres://u:hunter2@h/d?sslcrl=x                | is not supported
            postgres://u:hunter2@h/d?sslmode=verify-ca       | needs sslrootcert
            postgres://u:hunter2@h/d?ssl=true&sslrootcert=system | needs sslmode=verify-full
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

    private Config load(String url, String... assignments) {
        return load(Map.of(), url, assignments);
    }

    private Config load(Map<String, String> variables, String url, String... assignments) {
        Map<String, String> environment = new HashMap<>(variables);
        environment.put("HOME", home.toString());
        return ConfigSource.of(url, List.of(assignments), environment).load();
    }
}
