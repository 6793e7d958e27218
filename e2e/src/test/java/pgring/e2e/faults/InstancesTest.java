package pgring.e2e.faults;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static pgring.e2e.rig.Checks.eventually;
import static pgring.testkit.wire.Frontend.query;

import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import pgring.e2e.rig.Database;
import pgring.e2e.rig.Ledger;
import pgring.e2e.rig.OnEachEngine;
import pgring.e2e.rig.Profile;
import pgring.e2e.rig.Rig;
import pgring.e2e.rig.Site;
import pgring.testkit.Command;
import pgring.testkit.Io;
import pgring.testkit.Pgring;
import pgring.testkit.Scratch;
import pgring.testkit.Tools;
import pgring.testkit.wire.Frontend;
import pgring.testkit.wire.Login;
import pgring.testkit.wire.ServerError;
import pgring.testkit.wire.WireClient;

/** Several instances behind HAProxy or on one port. */
class InstancesTest {
    @OnEachEngine
    void cancelFindsItsInstanceAndClientsKeepTheirAddress(Rig rig) {
        Database database = rig.own(Database.lease());
        int[] ports = {Io.freePort(), Io.freePort()};
        // The balancer connects over IPv4 and its clients over IPv6, so only the header can satisfy the hba file.
        List<Site> sites = IntStream.of(0, 1)
                .mapToObj(i -> rig.ownSite(
                        database,
                        Profile.SPREAD.and(files -> files.port(ports[i])
                                .set("peer_id", i + 1)
                                .set("listen_addr", "127.0.0.1,::1")
                                .entry("peers", "1", "host=::1 port=" + ports[0])
                                .entry("peers", "2", "host=::1 port=" + ports[1])
                                .set("proxy_protocol_networks", "127.0.0.1/32")
                                .set("auth_type", "hba")
                                .set("auth_hba_file", "{dir}/hba")
                                .file("hba", "host all all ::1/128 trust\nlocal all all trust\n")),
                        "pool_size=1"))
                .toList();
        Login balanced = haproxy(rig, ports).database("app");

        database.closeGate();
        Set<String> backends = new HashSet<>();
        for (int protocol : List.of(Frontend.PROTOCOL_3_0, Frontend.PROTOCOL_3_2)) {
            // Connections alternate between the instances, and there are three a round: every cancel goes astray.
            for (int round = 0; round < 2; round++) {
                WireClient client = rig.connect(balanced.protocol(protocol));
                backends.add(client.value("select pg_backend_pid()"));
                client.send(query(Database.GATED));
                database.awaitAtGate(1);
                client.cancel();
                assertThat(client.ready().sqlState()).isEqualTo("57014");
                rig.connect(balanced);
            }
        }
        assertThat(backends).hasSize(2);
        sites.forEach(site -> assertThat(site.show("CLIENTS"))
                .isNotEmpty()
                .allMatch(row -> InetAddress.ofLiteral(row.get("addr")).equals(InetAddress.ofLiteral("::1"))));

        Login direct = sites.getFirst().login();
        byte[] header = "PROXY TCP6 ::1 ::1 4000 6432\r\n".getBytes(UTF_8);
        assertThat(rig.connect(direct.preamble(header)).value("select 1")).isEqualTo("1");
        assertThatThrownBy(direct::connect)
                .as("a listed source must send a header")
                .isInstanceOfAny(ServerError.class, UncheckedIOException.class);
        assertThatThrownBy(direct.ipv6().preamble(header)::connect)
                .as("no other may")
                .isInstanceOfAny(ServerError.class, UncheckedIOException.class);
    }

    @OnEachEngine
    @EnabledOnOs(OS.LINUX)
    void rollingRestartOnOnePortLosesNoTransfer(Rig rig) {
        Database database = rig.own(Database.lease());
        int port = Io.freePort();
        Profile sharing = Profile.SPREAD
                .with("so_reuseport", 1)
                .with("shutdown_grace", "0.2")
                .and(files -> files.port(port));
        Pgring old =
                rig.own(rig.files(sharing).database("app", database.target()).start());
        Ledger ledger = rig.own(new Ledger(database, () -> old.login("app")));
        ledger.awaitProgress();

        Site fresh = rig.ownSite(database, sharing, "");
        // The old instance answers on the port too, so only the new one's own socket shows that it is up.
        eventually(() -> assertThatCode(() ->
                        fresh.login().unix(fresh.pgring().directory()).connect().close())
                .doesNotThrowAnyException());
        old.signal("TERM");
        assertThat(old.awaitExit().status()).isZero();
        ledger.awaitProgress();
        ledger.audit();
        assertThat(ledger.failures()).as("each client is closed once").hasSize(9);
    }

    private static Login haproxy(Rig rig, int[] ports) {
        int port = Io.freePort();
        Path directory = Scratch.directory("haproxy");
        Path file = Io.write(directory.resolve("haproxy.cfg"), """
                global
                  nbthread 1
                  maxconn 100
                listen pgring
                  mode tcp
                  bind [::1]:%d
                  balance roundrobin
                  timeout connect 30s
                  timeout client 60s
                  timeout server 60s
                  server one 127.0.0.1:%d send-proxy
                  server two 127.0.0.1:%d send-proxy-v2
                """.formatted(port, ports[0], ports[1]));
        Command haproxy = rig.own(Command.start(List.of(Tools.haproxy().toString(), "-db", "-f", file.toString())));
        Login login = Login.to(port).ipv6();
        eventually(() -> assertThatCode(() -> login.database("app").connect().close())
                .as(haproxy.output())
                .doesNotThrowAnyException());
        return login;
    }
}
