package pgring.e2e.login;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.UncheckedIOException;
import java.util.List;
import java.util.stream.Stream;
import pgring.e2e.rig.OnEachEngine;
import pgring.e2e.rig.Profile;
import pgring.e2e.rig.Rig;
import pgring.e2e.rig.Shared;
import pgring.e2e.rig.Site;
import pgring.testkit.Certificates;
import pgring.testkit.wire.Login;
import pgring.testkit.wire.ServerError;

/** Rules that pick a method by connection, address, database and user. */
class HbaTest {
    private static final String ACCOUNT = System.getProperty("user.name");
    private static final Profile HBA = Profile.SPREAD
            .withClientTls("allow")
            .with("listen_addr", "127.0.0.1,::1")
            .with("auth_type", "hba")
            .with("auth_hba_file", "{dir}/hba")
            .with("auth_ident_file", "{dir}/ident")
            .and(files -> Stream.of("banned", "secure", "six", "mapped", "holder", "unlisted", "local", ACCOUNT)
                    .forEach(user -> files.user(user, "secret")))
            .and(files -> files.file("ident", "people " + ACCOUNT + " mapped\npeople service mapped\n")
                    .file("hba", """
                    host      all   postgres  127.0.0.1/32  trust
                    local     all   postgres                trust
                    host      all   banned    127.0.0.0/8   reject
                    host      all   banned    0.0.0.0/0     trust
                    hostssl   all   secure    127.0.0.1/32  scram-sha-256
                    hostnossl all   secure    127.0.0.1/32  md5
                    host      all   six       ::1/128       password
                    hostssl   all   holder    127.0.0.1/32  cert
                    hostssl   all   mapped    127.0.0.1/32  cert map=people
                    local     all   mapped                  peer map=people
                    local     all   all                     peer
                    """));

    @OnEachEngine
    void firstMatchingRuleDecides(Rig rig) {
        Login login = rig.site(HBA, "user=postgres").login();
        assertThat(rig.connect(login).authenticationMethod()).isEqualTo("trust");
        assertThat(rig.connect(login.user("secure")).authenticationMethod()).isEqualTo("md5");
        assertThat(rig.connect(login.user("secure").tls(Shared.AUTHORITY.context()))
                        .authenticationMethod())
                .isEqualTo("SCRAM-SHA-256");
        assertThat(rig.connect(login.user("six").ipv6()).authenticationMethod()).isEqualTo("password");
        for (String refused : List.of("banned", "six", "unlisted")) {
            assertThat(login.user(refused).refusal().comparable()).as(refused).isEqualTo("E FATAL 28000");
        }
        assertThat(login.user("banned").refusal().text()).isEqualTo("login rejected");
        assertThat(login.user("unlisted").refusal().text()).isEqualTo("no authentication method is found");
    }

    @OnEachEngine
    void peerTakesTheSocketsAccount(Rig rig) {
        Site site = rig.site(HBA, "user=postgres");
        Login login = site.login().unix(site.pgring().directory()).password("unused");
        assertThat(rig.connect(login.user(ACCOUNT)).value("select 1")).isEqualTo("1");
        assertThat(rig.connect(login.user("mapped")).value("select 1")).isEqualTo("1");
        assertThat(login.user("local").refusal().sqlState()).isEqualTo("28000");
    }

    @OnEachEngine
    void certTakesTheCertificatesName(Rig rig) {
        Site site = rig.ownSite(HBA.with("client_tls_sslmode", "verify-ca"), "user=postgres");
        Login holder = site.login()
                .tls(Shared.AUTHORITY.context(Shared.AUTHORITY.issue("holder")))
                .password("unused");
        Login service = holder.tls(Shared.AUTHORITY.context(Shared.AUTHORITY.issue("service")));
        assertThat(rig.connect(holder.user("holder")).value("select 1")).isEqualTo("1");
        assertThat(rig.connect(service.user("mapped")).value("select 1")).isEqualTo("1");
        assertThat(service.user("holder").refusal().sqlState()).isEqualTo("28000");
        assertThat(holder.user("mapped").refusal().sqlState()).isEqualTo("28000");
    }

    @OnEachEngine
    void certRuleNeverPassesWithoutATrustedCertificate(Rig rig) {
        Login login = rig.site(HBA, "user=postgres").login().user("holder");
        assertThat(login.tls(Shared.AUTHORITY.context()).refusal().sqlState()).isEqualTo("28000");
        Login forged = login.tls(Shared.AUTHORITY.context(new Certificates().issue("holder")));
        assertThatThrownBy(forged::connect).isInstanceOfAny(ServerError.class, UncheckedIOException.class);
    }
}
