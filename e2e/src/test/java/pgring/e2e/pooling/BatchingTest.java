package pgring.e2e.pooling;

import static java.util.Collections.nCopies;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static pgring.e2e.rig.Checks.eventually;
import static pgring.e2e.rig.Checks.eventuallyEquals;
import static pgring.testkit.wire.Frontend.concat;
import static pgring.testkit.wire.Frontend.extended;
import static pgring.testkit.wire.Frontend.parse;
import static pgring.testkit.wire.Frontend.query;
import static pgring.testkit.wire.Frontend.run;
import static pgring.testkit.wire.Frontend.sync;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import pgring.e2e.rig.OnEachEngine;
import pgring.e2e.rig.Profile;
import pgring.e2e.rig.Rig;
import pgring.e2e.rig.Site;
import pgring.testkit.wire.Reply;
import pgring.testkit.wire.WireClient;

/** Clients that wait together in a full pool leave it in one batch. */
class BatchingTest {
    private static final Profile FORCED = new Profile(files -> files.shards(1).set("force_batching", 1));

    @OnEachEngine
    void eachClientGetsItsOwnAnswerErrorOrLargeResultInAnyProtocol(Rig rig) {
        Site site = rig.ownSite(FORCED, "pool_size=1");
        List<WireClient> clients = site.connect(6);
        clients.get(2).batch(parse("s", "select $1::int"), run("s", 0)).orThrow();
        WireClient holder = site.holder();
        queue(
                site,
                clients,
                List.of(
                        query("select 10"),
                        concat(extended("select $1::int", 11), sync()),
                        concat(run("s", 12), sync()),
                        query("select 1/0"),
                        query("select repeat('x', 500000)"),
                        query("select 15")));
        holder.value("commit");

        assertThat(List.of(0, 1, 2, 5).stream().map(i -> clients.get(i).ready().value()))
                .containsExactly("10", "11", "12", "15");
        assertThat(clients.get(3).ready().sqlState()).isEqualTo("22012");
        assertThat(clients.get(4).ready().value()).hasSize(500_000);
        assertThat(clients.get(1).batch(run("", 21)).value()).isEqualTo("21");
        assertThat(count(site, "batched_reads")).isEqualTo(6);
    }

    @OnEachEngine
    void readsBehindOneThatWaitsForALockGoElsewhereAndACancelHitsOnlyItsOwner(Rig rig) {
        Site site = rig.ownSite(FORCED, "pool_size=2");
        List<WireClient> clients = site.connect(3);
        WireClient locker = rig.connect(site.database().login());
        locker.value("begin; lock t");
        List<WireClient> holders = List.of(site.holder(), site.holder());
        queue(site, clients, List.of(query("select count(*) from t"), query("select 1"), query("select 2")));
        holders.getFirst().value("commit");

        eventuallyEquals(3, () -> count(site, "resent_reads"));
        clients.get(1).cancel();
        assertThat(clients.get(1).ready().sqlState()).isEqualTo("57014");
        holders.getLast().value("commit");
        assertThat(clients.get(2).ready().value()).isEqualTo("2");
        locker.value("commit");
        assertThat(clients.get(0).ready().value()).isEqualTo("0");
        assertThat(clients.stream().map(client -> client.value("select 7"))).containsOnly("7");
    }

    @OnEachEngine
    void readsInFrontOfAnErrorAndAllBesideANoticeOrALargeAnswerRunOnce(Rig rig) {
        Site site = rig.ownSite(FORCED, "pool_size=1");
        List<WireClient> clients = site.connect(4);
        WireClient direct = rig.connect(site.database().login());
        for (Function<String, byte[]> protocol :
                List.<Function<String, byte[]>>of(sql -> query(sql), sql -> concat(extended(sql), sync()))) {
            // The read behind an error has not run at all.
            Map.of("select 1/0", 2, "select repeat('x', 20000)", 1, "select time(7) '12:00'", 1)
                    .forEach((odd, resent) -> {
                        List<byte[]> requests = Stream.of("select 1", "select 'b'", odd, "select 4.0")
                                .map(protocol)
                                .toList();
                        List<Reply> answers = answersOfBatch(site, clients, requests, resent);
                        for (int i = 0; i < requests.size(); i++) {
                            assertSame(
                                    answers.get(i), direct.send(requests.get(i)).ready());
                        }
                    });
        }
    }

    @OnEachEngine
    void readsThatLeaveAStalledBatchKeepTheirTurn(Rig rig) {
        Site site = rig.ownSite(FORCED, "pool_size=1");
        List<WireClient> clients = site.connect(3);
        WireClient locker = rig.connect(site.database().login());
        locker.value("begin; lock t");
        WireClient holder = site.holder();
        queue(site, clients, List.of(query("select 1"), query("select count(*) from t"), query("begin; select 3")));
        holder.value("commit");

        assertThat(clients.get(0).ready().value()).isEqualTo("1");
        eventuallyEquals(1, () -> site.database().backends("wait_event_type = 'Lock' and query like 'select count%'"));
        locker.value("commit");
        assertThat(clients.get(1).ready().value()).isEqualTo("0");
        assertThat(clients.get(2).ready().value()).isEqualTo("3");
    }

    /** The first batch of a pool is timed, and so goes by the extended protocol. The second is merged where it can be. */
    @OnEachEngine
    void eachReadHasItsOwnTransactionAndAnAnswerAsIfItWereAlone(Rig rig) {
        Site site = rig.ownSite(FORCED, "pool_size=1");
        site.database().sql("insert into t values (1), (2)");
        List<WireClient> clients = site.connect(3);
        WireClient direct = rig.connect(site.database().login());
        byte[] plain = query("select ';', 'it''s' as \"a;b\", 'é';\n");
        for (byte[] other : List.of(
                plain,
                query("table t"),
                query("select from t where false"),
                query("select 1 -- ends nowhere"),
                query("select $$'$$ /* ' */;"),
                query("select E'\\''"),
                concat(extended("select a from t where a = $1", 2), sync()))) {
            List<byte[]> requests = List.of(plain, other, plain);
            List<Reply> answers = answersOfUnspoiledBatch(site, clients, requests);
            for (int i = 0; i < requests.size(); i++) {
                assertSame(answers.get(i), direct.send(requests.get(i)).ready());
            }
        }

        site.database()
                .sql("create view own as select virtualtransaction from pg_locks where pid = pg_backend_pid() limit 1");
        clients.getFirst().value("create table known()");
        assertThat(answersOfUnspoiledBatch(site, clients, nCopies(3, query("table own"))))
                .extracting(Reply::value)
                .doesNotHaveDuplicates();
    }

    /** A generic plan would not fold the parameter, and so would divide by zero. */
    @OnEachEngine
    void readsThatShareAParseGetPlansForTheirOwnValuesAndKeepTheirStatement(Rig rig) {
        Site site = rig.ownSite(FORCED, "pool_size=1");
        List<WireClient> clients = site.connect(16);
        List<String> texts = List.of("select case when $1::int < 0 then 1 / 0 else $1 end", "select -$1::int");
        List<byte[]> requests = IntStream.range(0, 16)
                .mapToObj(i -> concat(extended(texts.get(i % 4 / 3), i), sync()))
                .toList();
        List<Reply> answers = answersOfUnspoiledBatch(site, clients, requests);

        WireClient direct = rig.connect(site.database().login());
        for (int i = 0; i < 16; i++) {
            assertSame(answers.get(i).orThrow(), direct.send(requests.get(i)).ready());
            assertSame(clients.get(i).batch(run("", 7)), direct.batch(run("", 7)));
        }
    }

    @OnEachEngine
    void textThatFailsOrDoesNotEndTouchesNoOtherClientsRead(Rig rig) {
        Site site = rig.ownSite(FORCED, "pool_size=1");
        List<WireClient> clients = site.connect(3);
        WireClient direct = rig.connect(site.database().login());
        for (String text : List.of(
                "select 1/0",
                "select '",
                "select \"",
                "select $a$",
                "select 1 /*",
                "select (1",
                "select $1",
                "select 1; select 2",
                "select 1 as " + "long".repeat(20),
                "select nonsense from t")) {
            List<Reply> answers =
                    answersOfBatch(site, clients, List.of(query(text), query("select 'mine'"), query(text)));
            Reply alone = direct.send(query(text)).ready();
            assertSame(answers.get(0), alone);
            assertSame(answers.get(1), direct.send(query("select 'mine'")).ready());
            assertSame(answers.get(2), alone);
        }
    }

    @OnEachEngine
    void textsOfRandomQuotesAndCommentsAreAnsweredAsIfAlone(Rig rig) {
        List<String> pieces = List.of(
                "'",
                "'",
                "''",
                "\"",
                "'a'",
                " 1",
                ",",
                ";",
                " ",
                "\n",
                "\\",
                "E",
                "U&",
                "$",
                "$a$",
                "-",
                "/",
                "*",
                "é",
                "(",
                ")",
                "; commit and chain; select ");
        Site site = rig.ownSite(FORCED, "pool_size=1");
        List<WireClient> clients = site.connect(3);
        WireClient direct = rig.connect(site.database().login());
        Random random = new Random(1);
        for (int round = 0; round < 100; round++) {
            List<byte[]> requests = Stream.generate(() -> random.ints(random.nextInt(4), 0, pieces.size())
                            .mapToObj(pieces::get)
                            .collect(joining("", "select '", "'")))
                    .limit(3)
                    .map(sql -> query(sql))
                    .toList();
            List<Reply> answers = answersOfBatch(site, clients, requests);
            for (int i = 0; i < 3; i++) {
                assertSame(answers.get(i), direct.send(requests.get(i)).ready());
            }
        }
        assertThat(count(site, "batched_reads") - count(site, "resent_reads")).isPositive();
    }

    /** The DDL commits while the batch waits for its lock, so pgring cannot know of it. */
    @OnEachEngine
    void readThatDdlTurnsIntoAWriteWhileItsBatchStallsWritesOnce(Rig rig) {
        Site site = rig.ownSite(FORCED, "pool_size=4");
        site.database().sql("""
                create view turning as select 0 as a; create table written(a int);
                create function note() returns int language sql as 'insert into written values (1) returning 1'""");
        List<WireClient> clients = site.connect(2);
        List<WireClient> holders = Stream.generate(site::holder).limit(4).toList();
        WireClient migration = rig.connect(site.database().login());
        migration.value("begin; create or replace view turning as select note() as a");
        queue(site, clients, nCopies(2, query("table turning")));
        holders.getFirst().value("commit");
        eventuallyEquals(2, () -> count(site, "resent_reads"));
        migration.value("commit");
        holders.stream().skip(1).forEach(holder -> holder.value("commit"));

        assertThat(clients.stream().map(client -> client.ready().value())).containsExactly("1", "1");
        eventuallyEquals(0, () -> site.database().backends("state <> 'idle' and query like '%turning%'"));
        assertThat(migration.value("select count(*) from written")).isEqualTo("2");
    }

    @OnEachEngine
    void readThatCouldTellItsBatchSharesNoServer(Rig rig) {
        Site site = rig.ownSite(FORCED, "pool_size=1");
        List<WireClient> clients = site.connect(2);
        clients.getFirst().value("""
                create view named as select current_setting('Transaction_Read_Only');
                create view computed as select current_setting(lower('TRANSACTION_READ_ONLY'), true);
                create view listed as select setting from pg_settings where name = 'transaction_read_only';
                create function ask(text) returns text language sql as 'select current_setting($1)';
                create view asking as select ask('transaction_read_only');
                create view above as table asking;
                create view others as select current_setting('app.user', true), current_setting('TimeZone') as zone""");
        for (String view : List.of("named", "computed", "listed", "asking", "above")) {
            assertThat(answersOfBatch(site, clients, nCopies(2, query("table " + view))))
                    .extracting(Reply::value)
                    .as(view)
                    .containsOnly("off");
        }
        clients.getFirst().value("""
                create view activity as select query from pg_stat_activity where pid = pg_backend_pid();
                create view portals as select count(*) from pg_cursors;
                create view stamped as select statement_timestamp() = now();
                create function own_text() returns text language sql as 'select max(query) from pg_stat_get_activity(null)';
                create view texts as select own_text()""");
        for (String sql : List.of(
                "table activity",
                "table portals",
                "table stamped",
                "table texts",
                "select statement_timestamp() = now()",
                "select ('transaction_read_only'::text).current_setting")) {
            assertThat(batchedReadsOf(site, clients, sql)).as(sql).isZero();
        }
        assertThat(batchedReadsOf(site, clients, "table others")).isEqualTo(2);
    }

    /** Each routine is replaced behind pgring's back, so only a scrub keeps what it sets from the next client. */
    @OnEachEngine
    void readThatRunsARoutineUnseenGoesAloneAndIsScrubbedAfter(Rig rig) {
        String routine =
                "create or replace function %s returns int language plpgsql stable as $$ begin %s return 1; end $$;";
        Map<String, String> reads = Map.of(
                "in_view()", "table above",
                "in_policy()", "table guarded",
                "in_domain(int)", "select 1::checked",
                "field(one)", "select one.field from one",
                "reverse(int)", "select reverse(1)");
        Site site = rig.ownSite(FORCED, "pool_size=1");
        site.database().sql("create table one as select 1 as a; create table guarded as table one");
        reads.keySet().forEach(name -> site.database().sql(routine.formatted(name, "")));
        site.database().sql("""
                create view below as select in_view(); create view above as table below;
                create domain checked int check (in_domain(value) = 1);
                alter table guarded enable row level security; create policy own on guarded using (in_policy() = 1);
                grant select on all tables in schema public to visitor""");
        List<WireClient> clients = site.connect(2);
        clients.forEach(client -> client.value("set role visitor"));
        reads.forEach((name, read) -> {
            assertThat(batchedReadsOf(site, clients, read)).as(read).isZero();
            site.database().sql(routine.formatted(name, "perform set_config('work_mem', '77MB', false);"));
            clients.get(0).value(read);
            assertThat(clients.get(1).value("show work_mem")).as(read).isEqualTo("4MB");
            clients.get(0).value("reset work_mem");
        });
    }

    @OnEachEngine
    void cancelledReadFreesItsServer(Rig rig) {
        Site site = rig.ownSite(FORCED, "pool_size=1");
        rig.connect(site.database().login()).value("begin; lock t");
        WireClient client = site.connect().send(query("table t"));
        eventuallyEquals(1, () -> site.database().backends("wait_event_type = 'Lock'"));
        client.cancel();

        assertThat(client.ready().sqlState()).isEqualTo("57014");
        assertThat(client.value("select 1")).isEqualTo("1");
    }

    @OnEachEngine
    void clientsWithOtherSettingsAndWritesGoAlone(Rig rig) {
        Site site = rig.ownSite(FORCED, "pool_size=1");
        site.database().sql("create sequence n; create view drawing as select nextval('n')");
        List<WireClient> clients = site.connect(4);
        clients.get(1).value("set role visitor");
        WireClient holder = site.holder();
        byte[] show = query("select current_user");
        queue(site, clients, List.of(show, show, query("table drawing"), query("table drawing")));
        holder.value("commit");

        assertThat(clients.stream().map(client -> client.ready().value()))
                .containsExactly("postgres", "visitor", "1", "2");
        assertThat(count(site, "batches")).isZero();
    }

    @OnEachEngine
    void cachedUnnamedStatementIsParsedOnceAndFollowsAChangeOfItsColumns(Rig rig) {
        Site site = rig.ownSite(FORCED, "pool_size=1 cache_unnamed_statements=1");
        site.database().sql("insert into t values (1)");
        WireClient client = site.connect();
        String read = "select * from t where a = $1";
        client.value("select 1");
        // A copy lasts a second, so a slow attempt starts again.
        eventually(() -> {
            client.value("deallocate all");
            for (int i = 0; i < 3; i++) {
                assertThat(client.batch(extended(read, 1)).value()).isEqualTo("1");
            }
            assertThat(client.value(
                            "select generic_plans + custom_plans from pg_prepared_statements where statement = '" + read
                                    + "'"))
                    .isEqualTo("3");
        });

        site.database().sql("alter table t add column b int default 2");
        assertThat(client.batch(extended(read, 1)).orThrow().rows()).containsExactly(List.of("1", "2"));
    }

    /** It would fail in a batch, and make the others run again. */
    @OnEachEngine
    void writeThatLooksLikeAReadSharesNoServer(Rig rig) {
        Site site = rig.ownSite(FORCED, "pool_size=1");
        List<WireClient> clients = site.connect(2);
        clients.getFirst().value("""
                create table one as select 1 as a; create table written(a int);
                create function note(int) returns int language sql as 'insert into written values (1) returning 1';
                create function reverse(int) returns int return note($1);
                create function field(one) returns int return note(1);
                create function step(int, int) returns int return note($2);
                create function emit() returns text language sql as $$ select pg_logical_emit_message(false, 'a', 'b')::text $$;
                create aggregate total(int) (sfunc = step, stype = int);
                create aggregate every(int) (sfunc = step, stype = int);
                create domain noted int check (note(value) = 1); create domain derived noted;
                create sequence drawn; create domain drawing int check (nextval('drawn') > 0);
                create view totals as select total(a) from one;
                create view locking as select a from one for key share; create view above as table locking;
                create view emitting as select pg_logical_emit_message(false, 'a', 'b');
                create view calling as select emit();
                create view lucky as select random()""");
        for (String write : List.of(
                "select reverse(1)",
                "select one.field from one",
                "select ('drawn'::regclass).nextval",
                "select every(1)",
                "select 1::noted",
                "select '{1}'::_derived",
                "select 1::drawing",
                "table totals",
                "table above",
                "table emitting",
                "table calling")) {
            assertThat(batchedReadsOf(site, clients, write)).as(write).isZero();
        }
        assertThat(batchedReadsOf(site, clients, "select one.a, length('x') from one, lucky"))
                .isEqualTo(2);

        clients.getFirst().value("create operator ### (leftarg = int, rightarg = int, function = step)");
        assertThat(batchedReadsOf(site, clients, "select 1 ### 2")).isZero();
    }

    @OnEachEngine
    void cachedUnnamedStatementFollowsAChangeOfItsParametersType(Rig rig) {
        Site site = rig.ownSite(FORCED, "pool_size=1 cache_unnamed_statements=1");
        WireClient client = site.connect();
        client.value("create table days as select date '2020-01-01' as day");
        byte[] read = extended("select count(*) from days where day < $1", "2020-01-01 12:00");
        assertThat(client.batch(read).value()).isEqualTo("0");

        site.connect().value("alter table days alter day type timestamp");
        assertThat(client.batch(read).value()).isEqualTo("1");

        site.database().sql("alter table days alter day type date");
        eventuallyEquals("0", () -> client.batch(read).value());
    }

    private static int batchedReadsOf(Site site, List<WireClient> clients, String sql) {
        int before = count(site, "batched_reads");
        answersOfBatch(site, clients, nCopies(2, query(sql))).forEach(Reply::orThrow);
        return count(site, "batched_reads") - before;
    }

    private static List<Reply> answersOfUnspoiledBatch(Site site, List<WireClient> clients, List<byte[]> requests) {
        return answersOfBatch(site, clients, requests, 0);
    }

    /** On a busy machine any batch may stall, so it tries until one has answered all but so many of the reads. */
    private static List<Reply> answersOfBatch(Site site, List<WireClient> clients, List<byte[]> requests, int resent) {
        List<Reply> answers = new ArrayList<>();
        eventually(() -> {
            int before = count(site, "batched_reads") - count(site, "resent_reads");
            answers.clear();
            answers.addAll(answersOfBatch(site, clients, requests));
            assertThat(count(site, "batched_reads") - count(site, "resent_reads"))
                    .isEqualTo(before + requests.size() - resent);
        });
        return answers;
    }

    private static List<Reply> answersOfBatch(Site site, List<WireClient> clients, List<byte[]> requests) {
        try (WireClient holder = site.holder()) {
            queue(site, clients, requests);
            holder.value("commit");
        }
        return clients.stream().map(WireClient::ready).toList();
    }

    private static void assertSame(Reply actual, Reply expected) {
        assertThat(actual.messages()).usingRecursiveComparison().isEqualTo(expected.messages());
    }

    private static void queue(Site site, List<WireClient> clients, List<byte[]> requests) {
        for (int i = 0; i < clients.size(); i++) {
            clients.get(i).send(requests.get(i));
            site.awaitWaiting(i + 1);
        }
    }

    private static int count(Site site, String column) {
        return Integer.parseInt(site.pgring().admin("SHOW SHARDS").getFirst().get(column));
    }
}
