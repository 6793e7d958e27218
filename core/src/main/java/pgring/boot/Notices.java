package pgring.boot;

import java.util.Set;
import pgring.boot.host.Capacity;
import pgring.boot.host.Listeners;
import pgring.boot.os.Limits;
import pgring.config.Config;
import pgring.config.Keys;
import pgring.log.Log;

/** Tells the operator, once, where a configuration does not do what it seems to. */
final class Notices {
    private Notices() {}

    static void atStart(Config config) {
        config.notices().forEach(Log::warn);
        descriptorLimit(config);
    }

    static void ofChange(Config previous, Config next) {
        Set<String> told = Set.copyOf(previous.notices());
        next.notices().stream().filter(notice -> !told.contains(notice)).forEach(Log::warn);
        if (Capacity.descriptors(next) > Capacity.descriptors(previous)) {
            descriptorLimit(next);
        }
        if (!Listeners.options(previous).equals(Listeners.options(next))) {
            Log.warn("the changed tcp_ keys apply to new server connections, but to clients only after a restart");
        }
    }

    private static void descriptorLimit(Config config) {
        long limit = Limits.descriptors();
        long needed = Capacity.descriptors(config);
        String facts = "kernel file descriptor limit: " + limit + "; max_client_conn: "
                + config.get(Keys.MAX_CLIENT_CONN) + ", max expected fd use: " + needed;
        if (limit < needed) {
            Log.warn(facts + "; raise the limit (ulimit -n, LimitNOFILE) or lower max_client_conn");
        } else {
            Log.info(facts);
        }
    }
}
