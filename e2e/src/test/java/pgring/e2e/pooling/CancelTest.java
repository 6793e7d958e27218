package pgring.e2e.pooling;

import static org.assertj.core.api.Assertions.assertThat;
import static pgring.e2e.rig.Checks.background;
import static pgring.testkit.wire.Frontend.concat;
import static pgring.testkit.wire.Frontend.parse;
import static pgring.testkit.wire.Frontend.query;
import static pgring.testkit.wire.Frontend.run;
import static pgring.testkit.wire.Frontend.sync;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import javax.net.ssl.SSLEngine;
import pgring.e2e.rig.Database;
import pgring.e2e.rig.OnEachEngine;
import pgring.e2e.rig.Profile;
import pgring.e2e.rig.Rig;
import pgring.e2e.rig.Shared;
import pgring.e2e.rig.Site;
import pgring.testkit.Io;
import pgring.testkit.wire.Frontend;
import pgring.testkit.wire.Login;
import pgring.testkit.wire.Reply;
import pgring.testkit.wire.WireClient;

/** A cancel reaches its own client's query and no other. */
class CancelTest {
    private static final Profile TLS = Profile.SPREAD.withClientTls("allow");

    @OnEachEngine
    void arrivesWhenThePoolIsFull(Rig rig) {
        Site site = rig.site(TLS, "pool_size=1 max_db_connections=1");
        Login tls = site.login().tls(Shared.AUTHORITY.context());
        site.database().closeGate();
        for (Login login : List.of(
                site.login(),
                tls,
                tls.protocol(Frontend.PROTOCOL_3_2),
                site.login().unix(site.pgring().directory()))) {
            WireClient client = rig.connect(login).send(query(Database.GATED));
            site.database().awaitAtGate(1);
            WireClient waiter = site.connect().send(query("select 1"));
            site.awaitWaiting(1);
            client.cancel();
            assertThat(client.ready().error().orElseThrow().comparable()).isEqualTo("E ERROR 57014");
            assertThat(waiter.ready().value()).isEqualTo("1");
        }
    }

    @OnEachEngine
    void arrivesOverTlsFromARequesterThatDoesNotWait(Rig rig) {
        Site site = rig.site(TLS, "pool_size=1");
        site.database().closeGate();
        WireClient client = site.connect();
        for (int i = 0; i < 3; i++) {
            client.send(query(Database.GATED));
            site.database().awaitAtGate(1);
            Io.run(() -> cancelInOneBreath(site.pgring().port(), client.cancelKey()));
            assertThat(client.ready().sqlState()).isEqualTo("57014");
        }
    }

    @OnEachEngine
    void queuedQueryIsRefusedAndNeverRuns(Rig rig) {
        Site site = rig.site(TLS, "pool_size=1");
        WireClient holder = site.holder();
        WireClient client = site.connect();
        for (byte[] write : List.of(
                query("insert into t values (1)"), concat(parse("s", "insert into t values (1)"), run("s"), sync()))) {
            client.send(write);
            site.awaitWaiting(1);
            client.cancel();
            Reply reply = client.ready();
            assertThat(reply.types()).isEqualTo("EZ");
            assertThat(reply.error().orElseThrow().comparable()).isEqualTo("E ERROR 57014");
        }
        holder.value("commit");
        assertThat(client.batch(parse("s", "select count(*) from t"), run("s")).value())
                .isEqualTo("0");
    }

    @OnEachEngine
    void queuedBeginTakesWhatIsPipelinedBehindItAlong(Rig rig) {
        Site site = rig.site(TLS, "pool_size=1");
        WireClient client = site.connect();
        WireClient reader = site.connect();
        WireClient holder = site.holder();
        client.send(query("begin"), query("insert into t values (1)"));
        reader.send(query("select 1"), query("select 2"));
        site.awaitWaiting(2);

        client.cancel();
        reader.cancel();
        assertThat(List.of(client.ready().sqlState(), reader.ready().sqlState()))
                .containsOnly("57014");
        holder.value("commit");

        assertThat(client.ready().sqlState()).isEqualTo("25P02");
        assertThat(reader.ready().value()).isEqualTo("2");
        client.value("rollback");
        assertThat(client.value("select count(*) from t")).isEqualTo("0");
    }

    @OnEachEngine
    void idleClientsKeyAndWrongKeysCancelNothing(Rig rig) {
        Site site = rig.site(TLS, "pool_size=1");
        WireClient previous = site.connect();
        previous.value("select 1");
        site.database().closeGate();
        WireClient running = site.connect().send(query(Database.GATED));
        site.database().awaitAtGate(1);

        previous.cancel();
        byte[] wrong = running.cancelKey();
        wrong[wrong.length - 1] ^= 1;
        for (byte[] key : List.of(wrong, new byte[8], Arrays.copyOf(running.cancelKey(), 36))) {
            site.login().cancel(key);
        }
        site.database().openGate();
        assertThat(running.ready().error()).isEmpty();
        assertThat(previous.value("select 2")).isEqualTo("2");
    }

    @OnEachEngine
    void cancelFiredAsAQueryEndsNeverHitsTheNextClient(Rig rig) {
        Site site = rig.site(TLS, "pool_size=1");
        WireClient racer = site.connect();
        WireClient victim = site.connect();
        var racing = new AtomicBoolean(true);
        Supplier<Integer> bystander = background(() -> {
            int queries = 0;
            for (; racing.get(); queries++) {
                victim.value("select pg_sleep(0.003)");
            }
            return queries;
        });
        try {
            for (int i = 0; i < 150; i++) {
                racer.send(query("select pg_sleep(0.001)"));
                LockSupport.parkNanos(i * 50_000L);
                racer.cancel();
                assertThat(racer.ready().sqlState()).isIn("", "57014");
            }
        } finally {
            racing.set(false);
        }
        assertThat(bystander.get()).isPositive();
    }

    @OnEachEngine
    void cancelFiredAsASetEndsNeverCostsTheSession(Rig rig) {
        WireClient client = rig.connect(rig.site(TLS, "pool_size=1").login().parameter("work_mem", "6MB"));
        for (int i = 0; i < 60; i++) {
            client.send(query(i % 2 == 0 ? "set work_mem = '7MB'" : "reset work_mem"));
            client.cancel();
            assertThat(client.ready().sqlState()).isIn("", "57014");
        }
        assertThat(client.value("reset work_mem; select 1")).isEqualTo("1");
        assertThat(client.value("show work_mem")).isEqualTo("6MB");
    }

    @OnEachEngine
    void keysAreDistinctAndSizedByTheProtocol(Rig rig) {
        Site site = rig.site(TLS, "");
        List<ByteBuffer> keys = site.connect(50).stream()
                .map(client -> ByteBuffer.wrap(client.cancelKey()))
                .toList();
        assertThat(keys).allMatch(key -> key.remaining() == 8 && key.getInt(0) > 0);
        assertThat(keys.stream().map(key -> key.getInt(0))).doesNotHaveDuplicates();
        assertThat(keys.stream().map(key -> key.getInt(4))).doesNotHaveDuplicates();
        assertThat(rig.connect(site.login().protocol(Frontend.PROTOCOL_3_2)).cancelKey())
                .hasSize(36);
    }

    /** Output leaves only before a read or at the end, so the handshake's last message, the request and the close arrive together. */
    private static void cancelInOneBreath(int port, byte[] key) throws IOException {
        var held = new ByteArrayOutputStream();
        try (var plain = new Socket(InetAddress.getLoopbackAddress(), port)) {
            plain.getOutputStream().write(Frontend.sslRequest());
            assertThat(plain.getInputStream().read()).isEqualTo('S');
            SSLEngine engine = Shared.AUTHORITY.context().createSSLEngine("localhost", port);
            engine.setUseClientMode(true);
            ByteBuffer request = ByteBuffer.wrap(Frontend.cancelRequest(key));
            InputStream input = plain.getInputStream();
            while (request.hasRemaining()) {
                ByteBuffer out = ByteBuffer.allocate(1 << 15);
                switch (engine.getHandshakeStatus()) {
                    case NEED_TASK -> engine.getDelegatedTask().run();
                    case NEED_UNWRAP -> {
                        held.writeTo(plain.getOutputStream());
                        held.reset();
                        byte[] header = input.readNBytes(5);
                        byte[] body = input.readNBytes(ByteBuffer.wrap(header).getChar(3));
                        engine.unwrap(ByteBuffer.wrap(concat(header, body)), out);
                    }
                    default ->
                        held.write(out.array(), 0, engine.wrap(request, out).bytesProduced());
                }
            }
            held.writeTo(plain.getOutputStream());
            plain.shutdownOutput();
            input.readAllBytes();
        }
    }
}
