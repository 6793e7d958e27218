package pgring.e2e.login;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import pgring.e2e.rig.OnEachEngine;
import pgring.e2e.rig.Profile;
import pgring.e2e.rig.Rig;
import pgring.e2e.rig.Shared;
import pgring.e2e.rig.Site;
import pgring.testkit.wire.Login;
import pgring.testkit.wire.WireClient;

/** What protects a password from eavesdroppers and from guessing. A PROXY header stands in for a remote client. */
class ExposureTest {
    @OnEachEngine
    void aPasswordCrossesTheNetworkOnlyUnderTlsAndGuessingIsSlowedDown(Rig rig) {
        Site site = rig.ownSite(
                Profile.SPREAD
                        .withClientTls("allow")
                        .with("auth_type", "plain")
                        .with("proxy_protocol_networks", "127.0.0.1/32"),
                "");
        Login remote = from(site, "192.0.2.1");
        WireClient asked = rig.open(remote).send(remote.startupMessage());
        assertThat(asked.read())
                .hasToString("E FATAL 28000 SSL required: this login would send a password or token in clear");
        assertThat(rig.connect(remote.tls(Shared.AUTHORITY.context())).value("select 1"))
                .isEqualTo("1");
        assertThat(rig.connect(from(site, "127.0.0.1")).value("select 1")).isEqualTo("1");
        site.pgring().admin("SET auth_allow_cleartext = 1");

        for (int i = 0; i < 7; i++) {
            assertThat(remote.password("guess" + i).refusal().sqlState()).isEqualTo("28P01");
        }
        long startNs = System.nanoTime();
        WireClient rightful = rig.connect(remote);
        assertThat(Duration.ofNanos(System.nanoTime() - startNs)).isGreaterThanOrEqualTo(Duration.ofMillis(400));
        assertThat(rightful.value("select 1")).isEqualTo("1");
    }

    private static Login from(Site site, String address) {
        return site.login().preamble(("PROXY TCP4 " + address + " 127.0.0.1 4000 6432\r\n").getBytes(UTF_8));
    }
}
