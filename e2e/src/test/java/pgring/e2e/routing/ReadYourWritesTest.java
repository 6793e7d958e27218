package pgring.e2e.routing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertTimeout;
import static pgring.e2e.rig.Checks.eventuallyEquals;
import static pgring.e2e.rig.Checks.inParallel;
import static pgring.e2e.routing.Cluster.DELAYED;
import static pgring.e2e.routing.Cluster.FAST;
import static pgring.e2e.routing.Cluster.PRIMARY;
import static pgring.e2e.routing.Cluster.STUCK;
import static pgring.e2e.routing.Cluster.WHERE;
import static pgring.testkit.wire.Frontend.bind;
import static pgring.testkit.wire.Frontend.copyData;
import static pgring.testkit.wire.Frontend.copyDone;
import static pgring.testkit.wire.Frontend.execute;
import static pgring.testkit.wire.Frontend.extended;
import static pgring.testkit.wire.Frontend.parse;
import static pgring.testkit.wire.Frontend.query;
import static pgring.testkit.wire.Frontend.run;
import static pgring.testkit.wire.Frontend.sync;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import pgring.e2e.rig.OnEachEngine;
import pgring.e2e.rig.Rig;
import pgring.e2e.rig.Site;
import pgring.testkit.wire.Reply;
import pgring.testkit.wire.WireClient;

/** No client misses its own write, however far behind the replicas are. */
class ReadYourWritesTest {
    private static final List<String> FRESH = List.of("1", Cluster.portOf(PRIMARY));
    private static final List<String> STALE = List.of("0", Cluster.portOf(STUCK));
    private static final int CLIENTS = 400;
    private static final int WRITING_AT_ONCE = 40;
    private static final int ROUNDS = 10;

    @OnEachEngine
    void noStaleReadInTwelveThousandPairs(Rig rig) {
        List<Site> sites = List.of(
                Cluster.site(rig, "pool_size=4 max_replica_lag=0 replica_fallback=wait", DELAYED),
                Cluster.site(rig, "pool_size=4 replica_fallback=wait", FAST, DELAYED),
                Cluster.site(rig, "pool_size=4", FAST, DELAYED));

        List<List<String>> ports = inParallel(sites.size(), i -> writeThenRead(sites.get(i)));

        assertThat(ports).allSatisfy(ofSite -> assertThat(ofSite).hasSize(CLIENTS * ROUNDS));
        assertThat(Set.copyOf(ports.get(0))).containsExactly(Cluster.portOf(DELAYED));
        assertThat(Set.copyOf(ports.get(1))).contains(Cluster.portOf(FAST)).doesNotContain(Cluster.portOf(PRIMARY));
    }

    @OnEachEngine
    void everyKindOfWriteCounts(Rig rig) {
        Site site = stuckSite(rig, "");
        for (String steps : List.of(
                "insert into notes values (%d)",
                "begin | insert into notes values (%d) | commit",
                "set local synchronous_commit = off; insert into notes values (%d)",
                "select note(%d)",
                "with x as (insert into notes values (%d)) select 1",
                "do $$ begin insert into notes values (%d); end $$",
                "call take_note(%d)",
                "explain analyze insert into notes values (%d)",
                "insert into notes values (%d); commit; select 1 / 0",
                "create temp table pin() | insert into notes values (%d) | drop table pin",
                "prepare p as insert into notes values (%d) | execute p | deallocate p",
                "insert into notes values (%d) -- " + "x".repeat(70_000))) {
            long id = Cluster.newId();
            WireClient client = Cluster.readerOn(site, rig, STUCK);
            Stream.of(steps.formatted(id).split("\\|")).forEach(client::query);
            assertReadsFresh(client, id, steps);
        }
    }

    @OnEachEngine
    void copyAndPreparedWritesCount(Rig rig) {
        Site site = stuckSite(rig, "");
        long copied = Cluster.newId();
        WireClient copier = Cluster.readerOn(site, rig, STUCK);
        copier.send(query("copy notes from stdin")).until('G');
        copier.send(copyData(copied + "\n"), copyDone()).ready().orThrow();
        assertReadsFresh(copier, copied, "COPY");

        // Preparing a write looks like one, so the replica must catch up before the statement is run.
        Site delayed = Cluster.site(rig, "replica_fallback=wait", DELAYED);
        WireClient client = delayed.connect();
        client.batch(parse("write", "insert into notes values ($1)")).orThrow();
        client.batch(parse("read", Cluster.lookUp("$1"))).orThrow();
        long id = Cluster.newId();
        client.batch(run("write", id)).orThrow();
        assertThat(client.batch(run("read", id)).rows()).containsExactly(List.of("1", Cluster.portOf(DELAYED)));
    }

    @OnEachEngine
    void writeHiddenInAViewCountsUnderThePrimaryHint(Rig rig) {
        long id = Cluster.newId();
        WireClient writer = rig.connect(stuckSite(rig, "").login().parameter("app.id", Long.toString(id)));
        eventuallyEquals(Cluster.portOf(STUCK), () -> writer.value(WHERE));

        writer.value("/* pgring: primary */ table noting");

        assertReadsFresh(writer, id, "a view");
    }

    @OnEachEngine
    void underTheClientOptionOnlyTheWriterIsKeptFromAReplicaThatIsBehind(Rig rig) {
        Site site = stuckSite(rig, "");
        WireClient other = Cluster.readerOn(site, rig, STUCK);
        WireClient writer = site.connect();
        long id = Cluster.newId();
        writer.value(Cluster.insert(id));

        eventuallyEquals(STALE, () -> lookUp(other, "", id));
        eventuallyEquals(STALE, () -> lookUp(writer, "/* pgring: stale-ok */", id));
        assertReadsFresh(writer, id, "an insert");
        assertThat(Reports.routes(site)).containsKey("primary read_your_writes");
    }

    @OnEachEngine
    void byDefaultAReadSeesWhatOtherConnectionsWrote(Rig rig) {
        Site site = Cluster.site(rig, "", DELAYED);
        List<WireClient> others = List.of(Cluster.readerOn(site, rig, DELAYED), Cluster.readerOn(site, rig, DELAYED));
        for (int round = 0; round < 20; round++) {
            long id = Cluster.newId();
            try (WireClient writer = site.login().connect()) {
                writer.value(Cluster.insert(id));
            }
            assertThat(lookUp(others.get(round % 2), "", id)).startsWith("1");
            assertThat(lookUp(site.connect(), "", id)).startsWith("1");
        }
    }

    @OnEachEngine
    void writeFromBeforeThePoolExistedCounts(Rig rig) {
        long id = Cluster.newId();
        PRIMARY.sql(Cluster.insert(id));
        Site site = Cluster.site(rig, "max_replica_lag=0", STUCK);
        WireClient client = site.connect();
        eventuallyEquals(STALE, () -> lookUp(client, "/* pgring: stale-ok */", id));
        assertReadsFresh(client, id, "an insert through an earlier process");
    }

    @OnEachEngine
    void busyPoolStillReadsFromItsReplicaThoughProbesAreRare(Rig rig) {
        Site site = Cluster.site(rig, "max_replica_wait=60 max_replica_lag=0 replica_probe_interval=1h", FAST);
        // Without the regular probes, WAL that others leave unflushed would be waited for.
        Traffic writers = rig.own(new Traffic(
                site.login(), client -> client.query(Cluster.insert(0)).types()));
        writers.awaitMore("CZ");
        WireClient reader = Cluster.readerOn(site, rig, FAST);
        WireClient writer = site.connect();
        for (int round = 0; round < 20; round++) {
            long id = Cluster.newId();
            writer.value(Cluster.insert(id));
            assertThat(lookUp(reader, "", id)).containsExactly("1", Cluster.portOf(FAST));
        }
    }

    @OnEachEngine
    void replicaThatIsKnownToBeFarBehindIsNotWaitedFor(Rig rig) {
        WireClient client = stuckSite(rig, "max_replica_wait=0.2").connect();
        long id = Cluster.newId();
        client.value(Cluster.insert(id));
        assertReadsFresh(client, id, "an insert");

        // A thousand waits would outlast the test's patience.
        assertTimeout(
                Duration.ofSeconds(100),
                () -> assertThat(Stream.generate(() -> lookUp(client, "", id)).limit(1000))
                        .containsOnly(FRESH));
    }

    @OnEachEngine
    void clientThatCannotLeaveItsReplicaWaitsForItToHaveThePoolsWrites(Rig rig) {
        Site site = Cluster.site(rig, "replica_fallback=wait", DELAYED);
        WireClient writer = site.connect();
        for (String start : List.of(
                "begin read only | select 1",
                "begin isolation level repeatable read read only | savepoint s",
                "begin read only | declare c cursor with hold for select 1 | commit")) {
            WireClient reader = site.connect();
            Stream.of(start.split("\\|")).forEach(reader::value);
            long id = Cluster.newId();
            writer.value(Cluster.insert(id));
            assertThat(lookUp(reader, "", id)).as(start).containsExactly("1", Cluster.portOf(DELAYED));
        }
    }

    @OnEachEngine
    void transactionOnAReplicaThatStaysBehindFailsUnlessItNeedsNoNewSnapshot(Rig rig) {
        Site site = stuckSite(rig, "");
        List<WireClient> clients = Stream.generate(() -> Cluster.readerOn(site, rig, STUCK))
                .limit(3)
                .toList();
        WireClient committed = clients.get(0);
        committed.value("begin read only");
        committed.value("declare c cursor for " + WHERE);
        clients.get(1).value("begin read only, isolation level repeatable read; select 1");
        clients.get(2).value("/* pgring: stale-ok */ begin read only");
        site.redefine(Cluster.entry("max_replica_lag=0 query_wait_timeout=0.5", STUCK));

        assertThat(clients.get(1).value(WHERE)).isEqualTo(Cluster.portOf(STUCK));
        assertThat(clients.get(2).value(WHERE)).isEqualTo(Cluster.portOf(STUCK));
        assertThat(committed.value("fetch c")).isEqualTo(Cluster.portOf(STUCK));
        assertThat(committed.batch(extended(WHERE)).sqlState()).isEqualTo("40001");
        committed.value("rollback");
        assertThat(committed.value(WHERE)).isEqualTo(Cluster.portOf(PRIMARY));
    }

    @OnEachEngine
    void statementThatWaitsForItsTransactionsReplicaCanBeCancelled(Rig rig) {
        Site site = stuckSite(rig, "");
        WireClient client = Cluster.readerOn(site, rig, STUCK);
        client.value("begin read only");
        site.redefine(Cluster.entry("max_replica_lag=0", STUCK));
        client.send(query(WHERE));
        eventuallyEquals(true, () -> {
            client.cancel();
            return client.hasInput();
        });
        assertThat(client.ready().sqlState()).isEqualTo("57014");
        assertThat(client.query("rollback").types()).isEqualTo("CZ");
    }

    @OnEachEngine
    void waitingReadIsNotHeldUpByLaterWritesOfItsPool(Rig rig) {
        Site site = Cluster.site(rig, "replica_fallback=wait", DELAYED);
        Traffic writers = rig.own(new Traffic(
                site.login(), client -> client.query(Cluster.insert(0)).types()));
        writers.awaitMore("CZ");
        long id = Cluster.newId();
        site.connect().value(Cluster.insert(id));
        assertThat(lookUp(site.connect(), "", id)).containsExactly("1", Cluster.portOf(DELAYED));
    }

    @OnEachEngine
    void itCanBeTurnedOff(Rig rig) {
        WireClient client = stuckSite(rig, "read_your_writes=off").connect();
        long id = Cluster.newId();
        client.value(Cluster.insert(id));
        eventuallyEquals(STALE, () -> lookUp(client, "", id));
    }

    @OnEachEngine
    void writeFromBeforeAReloadAddedTheReplicaCounts(Rig rig) {
        Site site = Cluster.site(rig, "");
        WireClient client = site.connect();
        long id = Cluster.newId();
        client.value(Cluster.insert(id));
        site.redefine(Cluster.entry(Cluster.STUCK_SERVES, STUCK));
        Cluster.readerOn(site, rig, STUCK);
        assertReadsFresh(client, id, "an insert before the reload");
    }

    @OnEachEngine
    void poolWideOptionCoversWritesFromAroundTheReloadThatBroughtIt(Rig rig) {
        Site site = stuckSite(rig, "");
        WireClient reader = Cluster.readerOn(site, rig, STUCK);
        long id = Cluster.newId();
        site.connect().value(Cluster.insert(id));
        site.redefine(Cluster.entry("max_replica_lag=0 read_your_writes=pool", STUCK));
        assertReadsFresh(reader, id, "another client's insert before the reload");

        Site growing = Cluster.site(rig, "");
        WireClient writer = growing.connect();
        long late = Cluster.newId();
        writer.value("begin");
        growing.redefine(Cluster.entry("replica_fallback=wait", DELAYED));
        WireClient other = Cluster.readerOn(growing, rig, DELAYED);
        writer.value(Cluster.insert(late) + "; commit");
        assertThat(lookUp(other, "", late)).containsExactly("1", Cluster.portOf(DELAYED));
    }

    @OnEachEngine
    void writeCountsWherePreparedStatementsPassThrough(Rig rig) {
        Site site = rig.ownSite(
                Cluster.PROFILE.with("max_prepared_statements", 0), Cluster.entry(Cluster.STUCK_SERVES, STUCK));
        WireClient client = Cluster.readerOn(site, rig, STUCK);
        long id = Cluster.newId();
        client.batch(parse("write", Cluster.insert(id)), run("write")).orThrow();
        assertReadsFresh(client, id, "a named statement");
    }

    @OnEachEngine
    void listenerSeesWhatItWasNotifiedOf(Rig rig) {
        Site site = Cluster.site(rig, "replica_fallback=wait", DELAYED);
        WireClient listener = site.connect();
        listener.value("listen " + site.name());
        assertThat(listener.value(WHERE)).isEqualTo(Cluster.portOf(DELAYED));
        long id = Cluster.newId();

        PRIMARY.sql(Cluster.insert(id) + "; notify " + site.name());
        listener.until('A');

        assertThat(lookUp(site.connect(), "", id)).containsExactly("1", Cluster.portOf(DELAYED));
        assertThat(lookUp(listener, "", id)).containsExactly("1", Cluster.portOf(DELAYED));
    }

    @OnEachEngine
    void writeWithoutACommandTagCountsBehindAReadOnlyTransaction(Rig rig) {
        Site site = stuckSite(rig, "");
        WireClient client = site.connect();
        long id = Cluster.newId();
        assertThat(client.value("begin read only; " + WHERE)).isEqualTo(Cluster.portOf(PRIMARY));
        Reply reply = client.batch(extended("commit"), parse("", "select note(" + id + ")"), bind(""), execute("", 1));
        assertThat(reply.types()).endsWith("DsZ");

        Cluster.readerOn(site, rig, STUCK);
        assertReadsFresh(client, id, "a suspended portal");
    }

    @OnEachEngine
    void readsThatFellBackToThePrimaryDoNotKeepTheClientThere(Rig rig) {
        Site site = Cluster.site(rig, "", DELAYED);
        WireClient hinting = site.connect();
        WireClient readOnly = site.connect();
        hinting.value(Cluster.insert(0));
        eventuallyEquals(Cluster.portOf(DELAYED), () -> hinting.value("/* pgring: replica */ select port()"));

        readOnly.value(Cluster.insert(0));
        eventuallyEquals(Cluster.portOf(DELAYED), () -> {
            readOnly.value("begin read only");
            return readOnly.value("select port(); commit");
        });
    }

    @OnEachEngine
    void writeThatPosedAsAReadCountsIfItFellBackToThePrimary(Rig rig) {
        for (String steps : List.of(
                "/* pgring: replica */ insert into notes values (%d)",
                "/* pgring: replica */ begin | select note(%d) | commit",
                "begin read only | commit; select note(%d)",
                "begin read only | set transaction read write | select note(%d) | commit")) {
            // A site's first request comes before any probe, and so falls back.
            Site site = stuckSite(rig, "");
            WireClient client = site.connect();
            long id = Cluster.newId();
            Stream.of(steps.formatted(id).split("\\|")).forEach(client::value);
            Cluster.readerOn(site, rig, STUCK);
            assertReadsFresh(client, id, steps);
        }
    }

    /** Every client writes and at once reads, in several ways. Returns the port that served each read. */
    private static List<String> writeThenRead(Site site) {
        List<WireClient> clients = site.connect(CLIENTS);
        List<String> ports = new ArrayList<>();
        for (int round = 0; round < ROUNDS; round++) {
            for (int first = 0; first < CLIENTS; first += WRITING_AT_ONCE) {
                writeAndAsk(clients.subList(first, first + WRITING_AT_ONCE));
            }
            for (WireClient client : clients) {
                List<String> row = client.ready().orThrow().rows().getFirst();
                assertThat(row.get(0)).as("rows seen on port %s", row.get(1)).isEqualTo("1");
                ports.add(row.get(1));
            }
        }
        return ports;
    }

    private static void writeAndAsk(List<WireClient> clients) {
        List<Long> ids = Stream.generate(Cluster::newId).limit(clients.size()).toList();
        for (int i = 0; i < clients.size(); i++) {
            clients.get(i)
                    .send(query(
                            (i % 2 == 0 ? "set local synchronous_commit = off; " : "") + Cluster.insert(ids.get(i))));
        }
        for (int i = 0; i < clients.size(); i++) {
            WireClient client = clients.get(i);
            client.ready().orThrow();
            switch (i % 3) {
                case 0 -> client.send(query(Cluster.lookUp(ids.get(i))));
                case 1 -> client.send(query("/* pgring: replica */ " + Cluster.lookUp(ids.get(i))));
                default -> client.send(extended(Cluster.lookUp("$1"), ids.get(i)), sync());
            }
        }
    }

    private static Site stuckSite(Rig rig, String settings) {
        return Cluster.site(rig, Cluster.STUCK_SERVES + settings, STUCK);
    }

    private static List<String> lookUp(WireClient client, String prefix, long id) {
        return client.query(prefix + Cluster.lookUp(id)).orThrow().rows().getFirst();
    }

    private static void assertReadsFresh(WireClient client, long id, String write) {
        for (String prefix : List.of("", "/* pgring: replica */", "begin read only;")) {
            assertThat(lookUp(client, prefix, id))
                    .as("%s after %.80s", prefix, write)
                    .isEqualTo(FRESH);
        }
        client.value("commit");
    }
}
