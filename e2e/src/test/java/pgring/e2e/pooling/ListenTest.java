package pgring.e2e.pooling;

import static org.assertj.core.api.Assertions.assertThat;
import static pgring.e2e.rig.Checks.background;
import static pgring.e2e.rig.Checks.eventuallyEquals;
import static pgring.testkit.wire.Frontend.query;

import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import pgring.e2e.rig.OnEachEngine;
import pgring.e2e.rig.Rig;
import pgring.e2e.rig.Site;
import pgring.testkit.wire.Frontend;
import pgring.testkit.wire.Message;
import pgring.testkit.wire.WireClient;

/** Listeners in transaction mode share one connection. */
class ListenTest {
    private static final int MANY = 5000;

    @OnEachEngine
    void manyListenersHoldNoPooledServer(Rig rig) {
        Site site = rig.site("pool_size=2");
        List<WireClient> listeners = site.connect(MANY);
        listeners.forEach(listener -> listener.send(query("listen jobs")));
        listeners.forEach(listener -> listener.ready().orThrow());
        site.connect().value("notify jobs, 'one'; notify jobs, 'two'");
        for (WireClient listener : listeners) {
            assertThat(List.of(payload(listener), payload(listener))).containsExactly("one", "two");
        }
        assertThat(site.pools("sv_active")).isZero();
        assertThat(site.database().backends())
                .as("the pool and the shared connection")
                .isLessThanOrEqualTo(2 + 1);
    }

    @OnEachEngine
    void noNotificationIsMissedOrRepeatedWhileAListenerJoins(Rig rig) {
        Site site = rig.site("pool_size=3");
        var sent = new AtomicInteger();
        var joining = new AtomicBoolean(true);
        Supplier<Integer> notifier = background(() -> {
            while (joining.get()) {
                site.database().sql("notify jobs, '" + sent.incrementAndGet() + "'");
            }
            return sent.get();
        });
        try {
            for (int i = 0; i < 10; i++) {
                WireClient listener = site.connect();
                List<Message> early = listener.query("listen jobs").orThrow().ofType('A');
                int mustHear = sent.get() + 1;
                List<Integer> heard = Stream.concat(
                                early.stream().map(m -> m.strings(4).get(1)),
                                Stream.generate(() -> payload(listener)).limit(100))
                        .map(Integer::valueOf)
                        .toList();
                assertThat(heard.getFirst()).isLessThanOrEqualTo(mustHear);
                assertThat(heard)
                        .isEqualTo(IntStream.range(0, heard.size())
                                .mapToObj(n -> heard.getFirst() + n)
                                .toList());
                listener.close();
            }
        } finally {
            joining.set(false);
            var _ = notifier.get();
        }
    }

    @OnEachEngine
    void listenerWorksInAPoolOfOne(Rig rig) {
        Site site = rig.site("pool_size=1");
        WireClient listener = site.connect();
        listener.value("listen jobs");
        assertThat(listener.value("select 1")).isEqualTo("1");
        site.database().sql("notify jobs, 'one'");
        assertThat(payload(listener)).isEqualTo("one");
    }

    @OnEachEngine
    void sharedConnectionClosesAfterTheLastListener(Rig rig) {
        Site site = rig.site("pool_size=1");
        List<WireClient> listeners = site.connect(2);
        listeners.forEach(listener -> listener.value("listen jobs"));
        assertThat(site.database().backends()).isEqualTo(2);
        listeners.getFirst().drop();
        listeners.getLast().value("unlisten jobs");
        eventuallyEquals(1, site.database()::backends);
    }

    @OnEachEngine
    void listenerKeepsItsServerWhereTheCapLeavesNoRoomForAnother(Rig rig) {
        Site site = rig.site("max_db_connections=1");
        WireClient listener = site.connect();
        listener.value("listen jobs");
        site.database().sql("notify jobs, 'one'");
        assertThat(payload(listener)).isEqualTo("one");
        assertThat(site.database().backends()).isEqualTo(1);
    }

    @OnEachEngine
    void sharedConnectionGivesWayToClientsWhenTheCapIsLoweredToOne(Rig rig) {
        Site site = rig.site("max_db_connections=2");
        WireClient listener = site.connect();
        WireClient other = site.connect();
        listener.value("listen jobs");

        site.redefine("max_db_connections=1");
        site.database().sql("""
                select pg_terminate_backend(pid, 10000) from pg_stat_activity
                where datname = current_database() and backend_type = 'client backend'
                  and application_name <> 'pgring listener' and pid <> pg_backend_pid()""");
        eventuallyEquals(0, () -> site.pools("sv_idle"));
        site.database().sql("notify jobs, 'nobody needs the room yet'");
        assertThat(payload(listener)).isEqualTo("nobody needs the room yet");

        assertThat(other.value("select 1")).isEqualTo("1");
        assertThat(listener.untilClosed().error().orElseThrow().sqlState()).isEqualTo("08006");
    }

    @OnEachEngine
    void burstOfManyWindowsArrivesWholeAndInOrder(Rig rig) {
        Site site = rig.site("pool_size=1");
        List<WireClient> listeners = site.connect(4);
        listeners.forEach(listener -> listener.value("listen jobs"));
        site.database().sql("select count(pg_notify('jobs', rpad(i::text, 100))) from generate_series(0, 4999) i");
        for (WireClient listener : listeners) {
            assertThat(IntStream.range(0, 5000))
                    .allMatch(i -> payload(listener).strip().equals(Integer.toString(i)));
        }
    }

    @OnEachEngine
    void otherClientsHearNothing(Rig rig) {
        Site site = rig.site("pool_size=2");
        WireClient listener = site.connect();
        WireClient other = site.connect();
        listener.value("listen jobs");
        assertThat(other.query("notify jobs, 'one'").types()).isEqualTo("CZ");
        assertThat(payload(listener)).isEqualTo("one");
        assertThat(other.query("select 1").types()).isEqualTo("TDCZ");
    }

    @OnEachEngine
    void listenersAreDisconnectedWhenTheirConnectionIsLost(Rig rig) {
        Site site = rig.site("pool_size=3");
        List<WireClient> listeners = site.connect(4);
        listeners.forEach(listener -> listener.value("listen jobs"));
        site.database().killBackends();
        for (WireClient listener : listeners) {
            assertThat(listener.untilClosed().error().orElseThrow().severity()).isEqualTo("FATAL");
        }
        WireClient fresh = site.connect();
        fresh.value("listen jobs");
        site.database().sql("notify jobs, 'again'");
        assertThat(payload(fresh)).isEqualTo("again");
    }

    @OnEachEngine
    void listenerThatDoesNotReadIsDroppedAlone(Rig rig) {
        Site site = rig.site("pool_size=3");
        WireClient deaf = rig.connect(site.login().unix(site.pgring().directory()));
        WireClient attentive = site.connect();
        deaf.value("listen jobs");
        attentive.value("listen jobs");
        int rounds = 50;
        for (int round = 0; round < rounds; round++) {
            site.database().sql("select count(pg_notify('jobs', rpad(i::text, 7000))) from generate_series(1, 10) i");
            assertThat(Stream.generate(() -> payload(attentive).strip()).limit(10))
                    .endsWith("10");
        }
        assertThat(deaf.untilClosed().ofType('A').size()).isLessThan(rounds * 10);
        site.pgring().awaitLog("max_listener_backlog_bytes");
    }

    @OnEachEngine
    void whatWaitsForATransactionsEndIsNoBacklog(Rig rig) {
        Site site = rig.site("pool_size=3");
        WireClient busy = site.connect();
        WireClient idle = site.connect();
        busy.value("listen jobs");
        idle.value("listen jobs");
        busy.value("begin; insert into t values (1)");
        int count = 600;
        for (int from = 1; from < count; from += 10) {
            site.database()
                    .sql("select count(pg_notify('jobs', rpad(i::text, 7000))) from generate_series(%d, %d) i"
                            .formatted(from, from + 9));
            assertThat(Stream.generate(() -> payload(idle)).limit(10)).hasSize(10);
        }

        busy.send(Frontend.query("commit"));
        for (int heard = 0; heard < count; ) {
            Message message = busy.read();
            assertThat(message.type()).as("%s", message).isIn('A', 'C', 'Z');
            if (message.type() == 'A') {
                assertThat(message.strings(4).get(1).strip()).isEqualTo(Integer.toString(++heard));
            }
        }
        assertThat(idle.value("select count(*) from t")).isEqualTo("1");
    }

    private static String payload(WireClient listener) {
        Message message = listener.read();
        assertThat(message.type()).as("%s", message).isEqualTo('A');
        return message.strings(4).get(1);
    }

    @OnEachEngine
    void notificationComesAfterACommitThatNoSyncFollows(Rig rig) {
        Site site = rig.site("pool_size=3");
        WireClient listener = site.connect();
        listener.value("listen jobs");
        listener.send(Frontend.extended("begin"), Frontend.extended("commit"), Frontend.flush());
        listener.until('C');
        listener.until('C');
        site.database().sql("notify jobs, 'in time'");
        assertThat(payload(listener)).isEqualTo("in time");
    }
}
