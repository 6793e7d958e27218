package pgring.e2e.limits;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static pgring.e2e.rig.Checks.assertFatal;
import static pgring.e2e.rig.Checks.eventually;
import static pgring.e2e.rig.Checks.inParallel;
import static pgring.testkit.wire.Frontend.close;
import static pgring.testkit.wire.Frontend.concat;
import static pgring.testkit.wire.Frontend.extended;
import static pgring.testkit.wire.Frontend.parse;
import static pgring.testkit.wire.Frontend.query;
import static pgring.testkit.wire.Frontend.run;
import static pgring.testkit.wire.Frontend.sync;

import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import pgring.e2e.rig.OnEachEngine;
import pgring.e2e.rig.Profile;
import pgring.e2e.rig.Rig;
import pgring.e2e.rig.Shared;
import pgring.e2e.rig.Site;
import pgring.testkit.wire.Body;
import pgring.testkit.wire.Frontend;
import pgring.testkit.wire.Login;
import pgring.testkit.wire.Message;
import pgring.testkit.wire.ServerError;
import pgring.testkit.wire.WireClient;

/** Past a limit the refusal is quick and clear, and what was within it goes on working. */
class LimitsTest {
    private static final Profile TIGHT = Profile.SPREAD
            .with("max_client_statements", 5)
            .with("max_client_statement_bytes", 100_000)
            .with("max_client_settings", 5)
            .with("max_packet_size", 1_000_000)
            .with("auth_type", "plain");

    @OnEachEngine
    void clientsInAll(Rig rig) {
        Site site = rig.ownSite(Profile.SPREAD.with("max_client_conn", 10), "");
        assertThat(admitsExactly(rig, 10, site.login()).text()).contains("no more connections allowed");
    }

    @OnEachEngine
    void clientsOfADatabase(Rig rig) {
        assertThat(admitsExactly(
                                rig,
                                5,
                                rig.site(TIGHT, "max_db_client_connections=5").login())
                        .text())
                .contains("max_db_client_connections");
    }

    @OnEachEngine
    void clientsOfAUser(Rig rig) {
        Login login = rig.site(TIGHT, "").addUser(Shared.role(), "secret", "max_user_client_connections=5");
        assertThat(admitsExactly(rig, 5, login).text()).contains("max_user_client_connections");
    }

    @OnEachEngine
    void waitersOfAPool(Rig rig) {
        Site site = rig.site(TIGHT, "pool_size=1 max_pool_waiters=2");
        WireClient holder = site.holder();
        List<WireClient> waiters = site.connect(2);
        waiters.forEach(waiter -> waiter.send(query("select 1")));
        site.awaitWaiting(2);

        WireClient shed = site.connect();
        assertThat(shed.query("insert into t values (1)").error().orElseThrow().toString())
                .startsWith("E ERROR 53300")
                .contains("max_pool_waiters");

        holder.value("commit");
        waiters.forEach(waiter -> waiter.ready().orThrow());
        assertThat(shed.value("select count(*) from t")).isEqualTo("0");
    }

    @OnEachEngine
    void loginsInProgressAndTheirTime(Rig rig) {
        Site site = rig.ownSite(TIGHT.with("max_logins_in_progress", 4).with("client_login_timeout", 3), "");
        WireClient settled = site.connect();
        Login login = site.login();
        List<WireClient> dawdlers = Stream.generate(() -> rig.open(login).send(login.startupMessage()))
                .limit(4)
                .toList();
        dawdlers.forEach(dawdler -> assertThat(dawdler.read().type()).isEqualTo('R'));
        assertThat(login.refusal().toString()).startsWith("E FATAL 53300").contains("max_logins_in_progress");
        dawdlers.forEach(dawdler ->
                assertThat(dawdler.untilClosed().error().orElseThrow().text()).contains("client_login_timeout"));
        assertThat(settled.value("select 1")).isEqualTo("1");
        assertThat(site.connect().value("select 1")).isEqualTo("1");
    }

    @OnEachEngine
    void packetsBeforeLoginAreRefusedByTheirHeader(Rig rig) {
        Login login = rig.site(TIGHT, "").login();
        assertFatal(
                rig.open(login)
                        .send(new Body()
                                .int32(900_000)
                                .int32(Frontend.PROTOCOL_3_0)
                                .toByteArray()),
                "08P01");
        assertFatal(
                rig.open(login)
                        .send(
                                login.startupMessage(),
                                new Body().int8('p').int32(900_000).toByteArray()),
                "08P01");
    }

    @OnEachEngine
    void packetSize(Rig rig) {
        Site site = rig.site(TIGHT, "");
        WireClient client = site.connect();
        assertThat(client.batch(extended("select length($1)", "x".repeat(900_000)))
                        .value())
                .isEqualTo("900000");
        assertRefusedBy(
                "max_packet_size",
                client.send(new Body().int8('Q').int32(2_000_000).toByteArray()));
        assertRefusedBy("max_packet_size", site.connect().send(query("select repeat('x', 2000000)")));
    }

    @OnEachEngine
    void statementsOfAClient(Rig rig) {
        WireClient client = rig.site(TIGHT, "").connect();
        for (int i = 0; i < 20; i++) {
            client.batch(close("s" + i % 5), parse("s" + i % 5, "select " + i)).orThrow();
        }
        assertRefusedBy("max_client_statements", client.send(parse("sixth", "select 1"), sync()));
    }

    @OnEachEngine
    void statementBytesOfAClient(Rig rig) {
        WireClient client = rig.site(TIGHT, "").connect();
        String padding = " -- " + "x".repeat(40_000);
        for (int i = 0; i < 6; i++) {
            client.batch(close("s" + i % 2), parse("s" + i % 2, "select " + i + padding))
                    .orThrow();
        }
        assertRefusedBy("max_client_statement_bytes", client.send(parse("third", "select 1" + padding), sync()));
    }

    @OnEachEngine
    void settingsOfAClient(Rig rig) {
        Site site = rig.site(TIGHT, "pool_size=1");
        WireClient client = site.connect();
        IntStream.range(0, 5).forEach(i -> client.value("set app.s" + i + " = 'mine'"));
        assertRefusedBy("max_client_settings", client.send(query("set app.sixth = 'mine'"), query("select 1")));
        client.drop();
        assertThat(site.connect()
                        .value("select concat(current_setting('app.s0', true), current_setting('app.sixth', true))"))
                .isEmpty();
    }

    @OnEachEngine
    void sharedChannelsOfAClient(Rig rig) {
        Site site = rig.site(TIGHT, "");
        WireClient client = site.connect();
        client.value(IntStream.range(0, 1024).mapToObj(i -> "listen c" + i).collect(joining(";")));
        client.value("listen c0");
        assertThat(site.show("PINNING")).isEmpty();
        client.value("listen more");
        assertThat(site.show("PINNING")).extracting(row -> row.get("reason")).containsExactly("listen");
        for (String channel : List.of("c1023", "more")) {
            site.database().sql("notify " + channel);
            assertThat(client.read().strings(4).getFirst()).isEqualTo(channel);
        }
    }

    @OnEachEngine
    void statementsThatSqlNamesInOneTransaction(Rig rig) {
        WireClient client = rig.site(TIGHT, "").connect();
        client.value("begin; select 1");
        IntFunction<byte[]> use = i -> concat(parse("s" + i, "select 1"), extended("execute s" + i), close("s" + i));
        IntStream.range(0, 5).forEach(i -> client.batch(use.apply(i)).orThrow());
        assertRefusedBy("max_client_statements", client.send(use.apply(5), sync()));
    }

    @OnEachEngine
    void timeOfAStatementThatIsBeingParsedAgain(Rig rig) {
        Site site = rig.site(TIGHT.with("query_timeout", 3).with("max_prepared_statements", 1), "pool_size=1");
        WireClient client = site.connect();
        client.batch(parse("s", "table t"), parse("evicts", "select 1")).orThrow();
        rig.connect(site.database().login()).value("begin; lock table t");
        assertRefusedBy("query timeout", client.send(run("s"), sync()));
    }

    /** Lets many more clients race for the places than there are, and returns one of the refusals. */
    private static Message admitsExactly(Rig rig, int places, Login login) {
        Queue<WireClient> admitted = new ConcurrentLinkedQueue<>();
        Queue<Message> refusals = new ConcurrentLinkedQueue<>();
        inParallel(places * 4, _ -> {
            try {
                return admitted.add(rig.connect(login));
            } catch (ServerError refusal) {
                return refusals.add(refusal.response());
            }
        });
        assertThat(admitted).hasSize(places).allMatch(client -> "1".equals(client.value("select 1")));
        assertThat(refusals).extracting(Message::comparable).containsOnly("E FATAL 53300");
        admitted.remove().close();
        eventually(() -> assertThatCode(() -> rig.connect(login)).doesNotThrowAnyException());
        return login.refusal();
    }

    private static void assertRefusedBy(String key, WireClient client) {
        Message error = client.until('E').error().orElseThrow();
        assertThat(error.text()).contains(key);
        if (error.severity().equals("FATAL")) {
            assertThat(client.untilClosed().messages()).isEmpty();
        } else {
            assertThat(client.ready().types()).isEqualTo("Z");
        }
    }
}
