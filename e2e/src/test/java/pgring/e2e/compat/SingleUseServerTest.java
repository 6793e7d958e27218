package pgring.e2e.compat;

import static org.assertj.core.api.Assertions.assertThat;

import pgring.e2e.rig.OnEachEngine;
import pgring.e2e.rig.Profile;
import pgring.e2e.rig.Rig;
import pgring.e2e.rig.Site;
import pgring.testkit.wire.WireClient;

/** With a server_lifetime of 0, a client costs one server connection, as it does under PgBouncer. */
class SingleUseServerTest {
    @OnEachEngine
    void serverThatWasOpenedForTheGreetingRunsTheFirstQuery(Rig rig) {
        Site site = rig.ownSite(Profile.SPREAD.with("server_lifetime", 0), "pool_size=1");
        WireClient client = site.connect();
        String opened = site.show("SERVERS").getFirst().get("remote_pid");

        assertThat(client.value("select pg_backend_pid()")).isEqualTo(opened);
        assertThat(client.value("select pg_backend_pid()")).isNotEqualTo(opened);
    }
}
