package pgring.e2e.tls;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import pgring.e2e.rig.Database;
import pgring.e2e.rig.OnEachEngine;
import pgring.e2e.rig.Profile;
import pgring.e2e.rig.Rig;
import pgring.e2e.rig.Shared;
import pgring.e2e.rig.Site;
import pgring.testkit.Certificates;
import pgring.testkit.wire.Frontend;
import pgring.testkit.wire.WireClient;

/** TLS settings on a line of [databases]. The global mode is {@code disable} throughout. */
class DatabaseTlsTest {
    private static final String IS_ENCRYPTED = "select ssl from pg_stat_ssl where pid = pg_backend_pid()";
    private static final String VERIFIED = "server_tls_sslmode=verify-full server_tls_ca_file=" + Shared.AUTHORITY.ca();
    private static final Profile PROFILE = Profile.SPREAD.with("server_down_timeout", 0.1);

    @OnEachEngine
    void eachDatabaseHasItsOwnModeAndAChangeReplacesItsServers(Rig rig) {
        Site plain = rig.site(PROFILE, "");
        Site secure = rig.site(PROFILE, VERIFIED);
        WireClient client = secure.connect();
        assertThat(client.value(IS_ENCRYPTED)).isEqualTo("t");
        assertThat(plain.connect().value(IS_ENCRYPTED)).isEqualTo("f");

        secure.database().closeGate();
        client.send(Frontend.query(Database.GATED));
        secure.database().awaitAtGate(1);
        client.cancel();
        assertThat(client.ready().sqlState()).isEqualTo("57014");

        plain.redefine("server_tls_sslmode=require");
        assertThat(plain.connect().value(IS_ENCRYPTED)).isEqualTo("t");
    }

    @OnEachEngine
    void theAuthorityAndTheNameAreTheEntrys(Rig rig) {
        assertThat(rig.site(PROFILE, VERIFIED + " server_tls_name=localhost")
                        .connect()
                        .value(IS_ENCRYPTED))
                .isEqualTo("t");
        for (String wrong :
                List.of(" server_tls_name=db.example.net", " server_tls_ca_file=" + new Certificates().ca())) {
            assertThat(rig.site(PROFILE, VERIFIED + wrong).login().refusal().text())
                    .contains("certificate verify failed");
        }
    }

    @OnEachEngine
    void soIsTheCertificateThatPgringShows(Rig rig) {
        String role = Shared.role("cert", _ -> "unused");
        Certificates.Identity own = Shared.AUTHORITY.issue(role);
        Site site = rig.site(
                PROFILE,
                "%s user=%s server_tls_cert_file=%s server_tls_key_file=%s"
                        .formatted(VERIFIED, role, own.certificate(), own.key()));
        assertThat(site.connect().value("select current_user")).isEqualTo(role);
    }
}
