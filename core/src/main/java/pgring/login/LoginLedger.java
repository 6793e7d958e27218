package pgring.login;

import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.AtomicInteger;
import pgring.external.Providers;
import pgring.io.Offload;
import pgring.pool.NamedCounts;

/** What the logins of all shards share. Lock-free. */
public final class LoginLedger {
    final AtomicInteger unbegun = new AtomicInteger();
    final AtomicInteger inProgress = new AtomicInteger();
    final FailedLogins failures = new FailedLogins();
    final StormGauge storm = new StormGauge();
    final AtomicInteger authQueriesRunning = new AtomicInteger();
    final Providers providers = new Providers();
    final ConcurrentSkipListMap<Offload.Kind, AtomicInteger> externalChecksUnfinished = new ConcurrentSkipListMap<>();
    final ConcurrentSkipListMap<String, ExternalCheck> externalChecks = new ConcurrentSkipListMap<>();
    final NamedCounts peerCancels = new NamedCounts();
    final ConcurrentSkipListMap<String, AuthQuery> authQueries = new ConcurrentSkipListMap<>();

    /** Connections that were accepted and have not logged in. */
    public int unfinished() {
        return unbegun.get() + inProgress.get();
    }

    /** Cancel requests that are being passed on, by peer id. */
    public Map<Integer, Integer> peerCancels() {
        Map<Integer, Integer> counts = new TreeMap<>();
        peerCancels.toMap().forEach((peer, count) -> counts.put(Integer.valueOf(peer), count));
        return counts;
    }
}
