package pgring.admin.view;

import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import pgring.control.PoolInfo;
import pgring.control.ReplicaInfo;
import pgring.control.RouteInfo;
import pgring.control.Snapshot;
import pgring.metrics.ReplicaDecision;

/** Who waits and who is shed, and which server a transaction was sent to. */
public final class RoutingViews {
    private record DecisionRow(PoolInfo pool, ReplicaDecision decision) {
        long total() {
            return pool.stats().routed().get(decision);
        }
    }

    private RoutingViews() {}

    public static View<RouteInfo> backpressure() {
        return new View<RouteInfo>(observer -> observer.snapshot().routes())
                .pool(RouteInfo::pool)
                .text("application_name", RouteInfo::application)
                .int4("in_flight", RouteInfo::inFlight)
                .int4("waiting", RouteInfo::waiting)
                .int8("maxwait_us", route -> route.maxWaitNs() / 1000)
                .int8("shed", RouteInfo::shed);
    }

    /** The routes with the most waiters, then shed queries, then transactions in flight; listed by name. */
    public static List<RouteInfo> mostPressed(Snapshot now, int limit) {
        Comparator<RouteInfo> byPressure = Comparator.comparingInt(RouteInfo::waiting)
                .thenComparingLong(RouteInfo::shed)
                .thenComparingInt(RouteInfo::inFlight);
        return now.routes().stream()
                .sorted(byPressure.reversed())
                .limit(limit)
                .sorted(Comparator.comparing(RouteInfo::pool).thenComparing(RouteInfo::application))
                .toList();
    }

    static View<?> routes() {
        return new View<DecisionRow>(observer -> observer.snapshot().pools().stream()
                        .flatMap(pool -> Arrays.stream(ReplicaDecision.values())
                                .map(decision -> new DecisionRow(pool, decision)))
                        .filter(row -> row.total() > 0)
                        .toList())
                .pool(row -> row.pool.id())
                .text("target", row -> row.decision.target())
                .text("reason", row -> row.decision.reason())
                .int8("total", DecisionRow::total);
    }

    public static View<ReplicaInfo> replicas() {
        return new View<ReplicaInfo>(observer -> observer.snapshot().replicas())
                .text("database", ReplicaInfo::database)
                .text("host", ReplicaInfo::host)
                .int4("port", ReplicaInfo::port)
                .text("state", ReplicaInfo::state)
                .column("lag_us", SqlType.INT8, replica -> replica.lagNs() < 0 ? null : replica.lagNs() / 1000)
                .int4("sv_active", ReplicaInfo::activeServers);
    }
}
