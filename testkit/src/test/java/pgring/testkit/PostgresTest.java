package pgring.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import pgring.testkit.wire.Frontend;
import pgring.testkit.wire.Login;
import pgring.testkit.wire.Secrets;
import pgring.testkit.wire.Transcript;
import pgring.testkit.wire.WireClient;

/** The fixtures against PostgreSQL itself, so that a failing test elsewhere points at the pooler. */
class PostgresTest {
    private static final Certificates AUTHORITY = new Certificates();
    private static final Postgres POSTGRES = Postgres.builder()
            .tls(AUTHORITY)
            .set("shared_preload_libraries", "pg_stat_statements")
            .set("wal_level", "logical")
            .hba("host all scram all scram-sha-256", "host all md5 all md5", "hostssl all cert all cert")
            .start();

    @AfterAll
    static void leavesNothingBehind() {
        ProcessHandle postmaster = ProcessHandle.of(POSTGRES.pid()).orElseThrow();
        POSTGRES.close();
        assertThat(postmaster.isAlive()).isFalse();
        assertThat(POSTGRES.socketDirectory()).doesNotExist();
    }

    @Test
    void logsInByEveryMethod() {
        POSTGRES.sql(
                "create role scram login password '" + Secrets.scram("one") + "'",
                "create role md5 login password '" + Secrets.md5("md5", "two") + "'",
                "create role cert login");
        Login scram = POSTGRES.login().user("scram").password("one");
        assertThat(method(scram)).isEqualTo("SCRAM-SHA-256");
        assertThat(method(scram.tls(AUTHORITY.context()).channelBinding())).isEqualTo("SCRAM-SHA-256-PLUS");
        assertThat(method(POSTGRES.login().user("md5").password("two"))).isEqualTo("md5");
        assertThat(method(POSTGRES.login().user("cert").tls(AUTHORITY.context(AUTHORITY.issueRsa("cert")))))
                .isEqualTo("trust");
        assertThat(method(POSTGRES.login().unix(POSTGRES.socketDirectory()))).isEqualTo("trust");
        assertThat(scram.password("wrong").refusal().sqlState()).isEqualTo("28P01");
    }

    @Test
    void cancelsWithTheNewestProtocol() {
        try (WireClient client =
                POSTGRES.login().protocol(Frontend.PROTOCOL_3_2).connect()) {
            client.send(Frontend.query("do $$ begin raise notice 'started'; perform pg_sleep(60); end $$"))
                    .until('N');
            client.cancel();
            assertThat(client.ready().sqlState()).isEqualTo("57014");
            assertThat(client.cancelKey()).hasSize(POSTGRES.version() < 18 ? 8 : 36);
        }
    }

    @Test
    void hasTheExtensionsThatOtherTestsUse() {
        POSTGRES.sql(
                "create extension pg_stat_statements",
                "select pg_create_logical_replication_slot('s', 'test_decoding', true)");
        assertThat(POSTGRES.sql("select count(*) > 0 from pg_stat_statements")).isEqualTo("t");
    }

    @Test
    void replicaFollowsAndCanBePromoted() {
        try (Postgres replica = POSTGRES.replica()) {
            POSTGRES.sql("create table followed as select 7 as a");
            replica.awaitReplayOf(POSTGRES);
            assertThat(replica.sql("select a || ' ' || pg_is_in_recovery() from followed"))
                    .isEqualTo("7 true");
            replica.promote();
            assertThat(replica.sql("update followed set a = 8 returning a")).isEqualTo("8");
        }
    }

    @Test
    void freezesAndRecoversFromACrash() {
        POSTGRES.sql("create table kept as select 1 as a");
        POSTGRES.freeze();
        Login impatient = POSTGRES.login().timeout(Duration.ofMillis(200));
        assertThatThrownBy(impatient::connect).hasMessageContaining("timed out");
        assertThatThrownBy(impatient.unix(POSTGRES.socketDirectory())::connect).hasMessageContaining("timed out");
        POSTGRES.thaw();
        POSTGRES.crash();
        POSTGRES.start();
        assertThat(POSTGRES.sql("select a from kept")).isEqualTo("1");
    }

    @Test
    void transcriptsDifferOnlyWhereRepliesDo() {
        String longValue = "select repeat('x', 5000) || ";
        assertThat(transcript(longValue + "1").differenceFrom(transcript(longValue + "1")))
                .isEmpty();
        assertThat(transcript(longValue + "1").differenceFrom(transcript(longValue + "2")))
                .hasValueSatisfying(difference -> assertThat(difference).startsWith("reply 1 differs"));
    }

    @Test
    void findsClientTools() {
        assertThat(Command.run(Tools.postgres("pgbench").toString(), "--version"))
                .contains("PostgreSQL");
        assertThatThrownBy(() -> Tools.require("no-such-tool", "its-package"))
                .hasMessageContaining("apt-get install its-package");
    }

    private static Transcript transcript(String sql) {
        var transcript = new Transcript();
        try (WireClient client = POSTGRES.login().connect()) {
            client.recordInto(transcript).query(sql);
        }
        return transcript;
    }

    private static String method(Login login) {
        try (WireClient client = login.connect()) {
            return client.authenticationMethod();
        }
    }
}
