package pgring.e2e.login;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static pgring.testkit.wire.Frontend.concat;
import static pgring.testkit.wire.Frontend.flush;
import static pgring.testkit.wire.Frontend.frame;
import static pgring.testkit.wire.Frontend.gssEncRequest;
import static pgring.testkit.wire.Frontend.query;
import static pgring.testkit.wire.Frontend.sslRequest;

import java.util.List;
import java.util.Map;
import pgring.e2e.rig.FakeServer;
import pgring.e2e.rig.OnEachEngine;
import pgring.e2e.rig.Profile;
import pgring.e2e.rig.Rig;
import pgring.e2e.rig.Site;
import pgring.testkit.wire.Body;
import pgring.testkit.wire.Frontend;
import pgring.testkit.wire.Login;
import pgring.testkit.wire.Message;
import pgring.testkit.wire.Reply;
import pgring.testkit.wire.WireClient;

/** What happens between the first byte and authentication. */
class StartupTest {
    private static final Profile IGNORING = Profile.SPREAD
            .with("ignore_startup_parameters", "options, extra_float_digits, search_path, lock_timeout")
            .with("track_extra_parameters", "Search_Path")
            .with("login_notify_message", "It's pgring; mind the #1 rule");

    @OnEachEngine
    void startupArrivesAByteAtATime(Rig rig) {
        Login login = rig.site("").login();
        assertThat(rig.open(login)
                        .trickle(login.startupMessage())
                        .authenticate()
                        .value("select 1"))
                .isEqualTo("1");
    }

    @OnEachEngine
    void refusedEncryptionRequestsLeaveTheConnectionUsable(Rig rig) {
        Login login = rig.site("").login();
        WireClient client = rig.open(login);
        assertThat(client.send(gssEncRequest()).readByte()).isEqualTo('N');
        assertThat(client.send(sslRequest()).readByte()).isEqualTo('N');
        assertThat(client.send(login.startupMessage()).authenticate().value("select 1"))
                .isEqualTo("1");
    }

    @OnEachEngine
    void terminateBeforeTheStartupGetsNoAnswer(Rig rig) {
        Site site = rig.site("");
        for (Login login : List.of(site.database().login(), site.login())) {
            assertThat(rig.open(login)
                            .send(frame('X', new byte[0]))
                            .untilClosed()
                            .types())
                    .isEmpty();
        }
    }

    @OnEachEngine
    void loginNoticeComesLastInTheGreeting(Rig rig) {
        Reply greeting = rig.site(IGNORING, "").connect().greeting();
        assertThat(greeting.types()).endsWith("KNZ");
        assertThat(greeting.ofType('N').getFirst().field('M')).isEqualTo("It's pgring; mind the #1 rule");
        assertThat(rig.site("").connect().greeting().types()).endsWith("KZ");
    }

    @OnEachEngine
    void queryRightBehindTheStartupIsNotLost(Rig rig) {
        Login login = rig.site("").login();
        for (int i = 0; i < 4; i++) {
            assertThat(rig.open(login)
                            .send(login.startupMessage(), query("select 1"))
                            .authenticate()
                            .ready()
                            .value())
                    .isEqualTo("1");
        }
    }

    @OnEachEngine
    void greetingReportsWhatADirectOneDoes(Rig rig) {
        Site site = rig.site("");
        rig.connect(site.login().parameter("application_name", "first").parameter("TimeZone", "Asia/Tokyo"))
                .value("set datestyle = german");
        assertThat(site.connect().parameters())
                .isEqualTo(rig.connect(site.database().login()).parameters());
    }

    @OnEachEngine
    void ignoringSparesTheSettingsThatPgBouncerTracks(Rig rig) {
        Login login = rig.site(IGNORING, "").login();
        String show = "select concat_ws(' ', current_setting('timezone'), current_setting('search_path'),"
                + " current_setting('lock_timeout'), current_setting('work_mem'))";

        assertThat(rig.connect(login.parameter("options", "-c TimeZone=Asia/Tokyo -c search_path=a -c work_mem=9MB"))
                        .value(show))
                .isEqualTo("Asia/Tokyo a 0 4MB");
        assertThat(rig.connect(login.parameter("TimeZone", "Asia/Seoul")
                                .parameter("search_path", "b")
                                .parameter("lock_timeout", "5s")
                                .parameter("work_mem", "9MB"))
                        .value(show))
                .isEqualTo("Asia/Seoul b 0 9MB");
    }

    @OnEachEngine
    void replicationClientKeepsOptionsThatAreIgnoredForOthers(Rig rig) {
        Login login = rig.site(IGNORING, "").login().parameter("options", "-c extra_float_digits=3");

        assertThat(rig.connect(login).value("show extra_float_digits")).isEqualTo("1");
        assertThat(rig.connect(login.parameter("replication", "database")).value("show extra_float_digits"))
                .isEqualTo("3");
    }

    @OnEachEngine
    void newerProtocolAndUnknownOptionsAreNegotiatedDown(Rig rig) {
        WireClient client = rig.connect(
                rig.site("").login().protocol(Frontend.PROTOCOL_3_0 | 99).parameter("_pq_.future", "on"));
        Message negotiation = client.greeting().messages().getFirst();
        assertThat(negotiation.type()).isEqualTo('v');
        assertThat(negotiation.body())
                .isEqualTo(new Body()
                        .int32(Frontend.PROTOCOL_3_2)
                        .int32(1)
                        .text("_pq_.future")
                        .toByteArray());
        assertThat(client.value("select 1")).isEqualTo("1");
    }

    @OnEachEngine
    void newProtocolWorksInFrontOfAnOldServer(Rig rig) {
        var server = rig.own(new FakeServer((socket, _) -> FakeServer.serveUntilQuery(
                socket, concat(new Body().int32(Frontend.PROTOCOL_3_0).int32(0).frame('v'), FakeServer.greeting()))));
        WireClient client = rig.connect(rig.site(server.target()).login().protocol(Frontend.PROTOCOL_3_2));
        assertThat(client.greeting().types()).doesNotContain("v");
        assertThat(client.cancelKey()).hasSize(36);
    }

    @OnEachEngine
    void invalidStartupSettingRunsNoQuery(Rig rig) {
        Site site = rig.site("pool_size=1");
        site.connect();
        Login login = site.login().parameter("work_mem", "nonsense");
        Reply reply = rig.open(login)
                .send(login.startupMessage(), query("insert into t values (1)"))
                .untilClosed();
        assertThat(reply.error().orElseThrow().comparable()).isEqualTo("E FATAL 22023");
        assertThat(site.connect().value("select count(*) from t")).isEqualTo("0");
    }

    @OnEachEngine
    void malformedStartupsGetAnErrorAndHarmNobody(Rig rig) {
        Site site = rig.site("");
        WireClient bystander = site.connect();
        Map<String, byte[]> packets = Map.of(
                "a length below the header's",
                        new Body().int32(3).int32(Frontend.PROTOCOL_3_0).toByteArray(),
                "a negative length",
                        new Body().int32(-1).int32(Frontend.PROTOCOL_3_0).toByteArray(),
                "a gigabyte",
                        new Body().int32(1 << 30).int32(Frontend.PROTOCOL_3_0).toByteArray(),
                "HTTP", "GET / HTTP/1.1\r\n\r\n".getBytes(UTF_8),
                "protocol 4", Frontend.startup(4 << 16, Map.of("user", "postgres")),
                "no user", Frontend.startup(Frontend.PROTOCOL_3_0, Map.of("database", site.name())),
                "no terminator",
                        new Body()
                                .int32(Frontend.PROTOCOL_3_0)
                                .text("user")
                                .int8('x')
                                .packet(),
                "a name without a value",
                        new Body().int32(Frontend.PROTOCOL_3_0).text("user").packet());
        packets.forEach((fault, packet) -> {
            Message error = rig.open(site.login())
                    .send(packet)
                    .untilClosed()
                    .error()
                    .orElseThrow(() -> new AssertionError("no error for " + fault));
            assertThat(error.comparable()).as(fault).isIn("E FATAL 08P01", "E FATAL 0A000", "E FATAL 28000");
        });
        assertThat(bystander.value("select 1")).isEqualTo("1");
    }

    @OnEachEngine
    void malformedMessagesCommitNothingAndHarmNobody(Rig rig) {
        Site site = rig.site("pool_size=1");
        WireClient bystander = site.connect();
        Map<String, byte[]> messages = Map.of(
                "an unknown type", frame('?', new byte[0]),
                "a password after login", Frontend.password("late"),
                "a length below the header's", new Body().int8('Q').int32(3).toByteArray(),
                "a negative length", new Body().int8('Q').int32(-5).toByteArray(),
                "two gigabytes", new Body().int8('Q').int32(Integer.MAX_VALUE).toByteArray(),
                "a query without its end", frame('Q', "commit".getBytes(UTF_8)),
                "a Parse without its text", concat(frame('P', new byte[] {'s'}), flush()),
                "a Bind without its names", concat(frame('B', new byte[0]), flush()),
                "a Describe of nothing known", concat(frame('D', new byte[] {'?', 0}), flush()),
                "an empty Close", concat(frame('C', new byte[0]), flush()));
        messages.forEach((fault, message) -> {
            for (String before : List.of("select 1", "begin; insert into t values (1)")) {
                WireClient client = site.connect();
                client.value(before);
                assertThat(client.send(message).until('E').sqlState()).as(fault).isIn("08P01", "54000");
                client.drop();
                assertThat(bystander.value("select count(*) from t")).as(fault).isEqualTo("0");
            }
        });
    }
}
