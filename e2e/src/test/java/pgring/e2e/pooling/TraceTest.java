package pgring.e2e.pooling;

import static org.assertj.core.api.Assertions.assertThat;
import static pgring.testkit.wire.Frontend.query;

import pgring.e2e.rig.OnEachEngine;
import pgring.e2e.rig.Profile;
import pgring.e2e.rig.Rig;
import pgring.e2e.rig.Site;
import pgring.testkit.wire.WireClient;

class TraceTest {
    private static final Profile VERBOSE = Profile.SPREAD.and(files -> files.flags("-v"));

    @OnEachEngine
    void verboseLogSaysWhyAClientWaitsAndWhyAnotherPins(Rig rig) {
        Site site = rig.ownSite(VERBOSE, "pool_size=1");
        WireClient pinned = site.connect();
        WireClient waiter = site.connect();
        pinned.value("select pg_advisory_lock(1)");
        waiter.send(query("select 1"));

        site.pgring().awaitLog("settling -> holding: pinned by advisory_lock");
        site.pgring().awaitLog("idle -> queued: no server is free for it");
        pinned.value("select pg_advisory_unlock(1)");
        assertThat(waiter.ready().value()).isEqualTo("1");
    }
}
