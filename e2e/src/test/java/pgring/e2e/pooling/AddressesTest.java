package pgring.e2e.pooling;

import static org.assertj.core.api.Assertions.assertThat;
import static pgring.e2e.rig.Checks.eventually;
import static pgring.e2e.rig.Checks.eventuallyEquals;
import static pgring.testkit.wire.Frontend.extended;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import pgring.e2e.rig.OnEachEngine;
import pgring.e2e.rig.Profile;
import pgring.e2e.rig.Rig;
import pgring.e2e.rig.Shared;
import pgring.e2e.rig.Site;
import pgring.testkit.Command;
import pgring.testkit.Io;
import pgring.testkit.Scratch;
import pgring.testkit.wire.Login;
import pgring.testkit.wire.WireClient;

/** Every kind of address on both sides, and the ways in which an entry finds its server. */
class AddressesTest {
    private static final Profile DUAL_STACK = Profile.SPREAD.with("listen_addr", "127.0.0.1, ::1");
    private static final String SERVER_ADDRESS = "select coalesce(host(inet_server_addr()), 'unix')";

    @OnEachEngine
    void everyKindOfClientReachesEveryKindOfServer(Rig rig) {
        Map.of(
                        "127.0.0.1",
                        "127.0.0.1",
                        "::1",
                        "::1",
                        Shared.POSTGRES.socketDirectory().toString(),
                        "unix")
                .forEach((host, seen) -> {
                    Site site = rig.site(DUAL_STACK, "pool_size=1 host=" + host);
                    for (Login login : List.of(
                            site.login(),
                            site.login().ipv6(),
                            site.login().unix(site.pgring().directory()))) {
                        for (int i = 0; i < 2; i++) {
                            WireClient client = rig.connect(login);
                            assertThat(client.value(SERVER_ADDRESS)).isEqualTo(seen);
                            assertThat(client.batch(extended("select $1::text", "v".repeat(500_000)))
                                            .value())
                                    .hasSize(500_000);
                        }
                    }
                });
    }

    @OnEachEngine
    void psqlWorksOverTcpAndTheUnixSocket(Rig rig) {
        Site site = rig.site(DUAL_STACK, "");
        for (String host : List.of("127.0.0.1", "::1", site.pgring().directory().toString())) {
            assertThat(site.tool("psql", "-XAt", "-h", host, "-c", "select 6 * 7")
                            .awaitSuccess())
                    .isEqualTo("42\n");
        }
    }

    @OnEachEngine
    void hostsOfAListAreUsedInTurn(Rig rig) {
        Site site = rig.site(DUAL_STACK, "host=127.0.0.1,::1");
        assertThat(Stream.generate(site::holder).limit(4).map(client -> client.value(SERVER_ADDRESS)))
                .containsExactlyInAnyOrder("127.0.0.1", "127.0.0.1", "::1", "::1");
    }

    @OnEachEngine
    void deadHostOfAListIsPassedOver(Rig rig) {
        Site site = rig.site(DUAL_STACK, "host={dir}/nowhere,::1,127.0.0.1 load_balance_hosts=disable");
        assertThat(Stream.generate(site::holder).limit(3).map(client -> client.value(SERVER_ADDRESS)))
                .containsOnly("::1");
    }

    @OnEachEngine
    void fallbackEntryServesAnyDatabaseAndForgetsIt(Rig rig) {
        Site site = rig.ownSite(
                Profile.SPREAD
                        .with("autodb_idle_timeout", 1)
                        .with("server_idle_timeout", "0.2")
                        .and(files -> files.database("*", "host=127.0.0.1 port=" + Shared.POSTGRES.port())),
                "");
        String name = site.database().name();
        try (WireClient client = site.login().database(name).connect()) {
            assertThat(client.value("select current_database()")).isEqualTo(name);
        }
        assertThat(site.login().database("absent'; --").refusal().sqlState()).isEqualTo("3D000");
        eventually(() -> assertThat(site.pgring().admin("SHOW DATABASES"))
                .extracting(row -> row.get("name"))
                .doesNotContain(name, "absent'; --"));
    }

    @OnEachEngine
    @EnabledOnOs(OS.LINUX)
    void clientAndServerSocketsAreKeptAlive(Rig rig) {
        Site site = rig.ownSite(Profile.SPREAD.with("tcp_keepidle", 1000), "");
        String serverSide = site.connect().value("select inet_client_port()");
        for (int port : List.of(site.pgring().port(), Integer.parseInt(serverSide))) {
            eventually(
                    () -> assertThat(keepaliveSeconds(port)).isNotEmpty().allMatch(left -> left > 500 && left <= 1000));
        }
    }

    @OnEachEngine
    void nameFollowsItsAddressAndOutlastsFailedLookups(Rig rig) {
        Site site = rig.ownSite(
                Profile.SPREAD
                        .with("dns_max_ttl", "0.2")
                        .with("dns_nxdomain_ttl", "0.2")
                        .and(files -> files.file("hosts", "127.0.0.1 db.test\n")
                                .jvmOptions("-Djdk.net.hosts.file={dir}/hosts")),
                "host=db.test");
        WireClient client = site.connect();
        assertThat(client.value(SERVER_ADDRESS)).isEqualTo("127.0.0.1");

        site.pgring().rewrite(files -> files.file("hosts", "::1 db.test\n"));
        eventuallyEquals("::1", () -> client.value(SERVER_ADDRESS));
        eventuallyEquals(0, () -> site.database().backends("client_addr = '127.0.0.1'"));

        site.pgring().rewrite(files -> files.file("hosts", ""));
        newServersStillOpen(site, client);

        // Nothing ever writes to this pipe, so a look-up never returns.
        Path hosts = site.pgring().directory().resolve("hosts");
        Scratch.delete(hosts);
        Command.run("mkfifo", hosts.toString());
        newServersStillOpen(site, client);
    }

    private static void newServersStillOpen(Site site, WireClient client) {
        for (int i = 0; i < 2; i++) {
            client.value("select pg_sleep(0.3)");
            site.pgring().admin("RECONNECT");
            assertThat(client.value(SERVER_ADDRESS)).isEqualTo("::1");
        }
    }

    /** How soon each socket with this local port will send a probe, by the kernel's table. */
    private static List<Long> keepaliveSeconds(int port) {
        return Stream.of("tcp", "tcp6")
                .flatMap(table -> Io.read(Path.of("/proc/net", table)).lines())
                .map(line -> line.strip().split(" +"))
                .filter(fields -> fields[1].endsWith(":%04X".formatted(port)) && fields[5].startsWith("02:"))
                .map(fields -> Long.parseLong(fields[5].substring(3), 16) / 100)
                .toList();
    }
}
