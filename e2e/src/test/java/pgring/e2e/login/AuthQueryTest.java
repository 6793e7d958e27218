package pgring.e2e.login;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static pgring.e2e.rig.Checks.eventually;
import static pgring.e2e.rig.Checks.eventuallyEquals;

import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import pgring.e2e.rig.Database;
import pgring.e2e.rig.OnEachEngine;
import pgring.e2e.rig.Profile;
import pgring.e2e.rig.Rig;
import pgring.e2e.rig.Shared;
import pgring.e2e.rig.Site;
import pgring.testkit.wire.Login;
import pgring.testkit.wire.Secrets;
import pgring.testkit.wire.WireClient;

/** Users who are looked up in the database. */
class AuthQueryTest {
    private static final Profile LOOKUP = Profile.SPREAD.with("auth_type", "md5");
    private static final String DEFAULT_QUERY = "auth_user=postgres";
    private static final String OWN_QUERY = DEFAULT_QUERY + " auth_query='select * from lookup($1)'";

    @OnEachEngine
    void findsScramAndMd5Secrets(Rig rig) {
        Site site = rig.site(LOOKUP, DEFAULT_QUERY);
        for (String role : List.of(scramRole(), Shared.role("md5", name -> Secrets.md5(name, "pw")))) {
            assertThat(rig.connect(site.login().user(role).password("pw")).value("select current_user"))
                    .isEqualTo(role);
            assertThat(site.login().user(role).password("wrong").refusal().sqlState())
                    .isEqualTo("28P01");
        }
    }

    @OnEachEngine
    void madeUpDatabaseLeavesNoPoolBehind(Rig rig) {
        var pgring = rig.start(
                rig.files(LOOKUP).database("*", "host=127.0.0.1 port=" + Shared.POSTGRES.port() + " " + DEFAULT_QUERY));
        String role = scramRole();
        assertThat(pgring.login("madeup").user(role).password("pw").refusal().sqlState())
                .isEqualTo("28P01");
        rig.connect(pgring.login("postgres").user(role).password("pw"));
        eventually(() -> assertThat(pgring.admin("SHOW POOLS"))
                .extracting(row -> row.get("database"))
                .containsOnly("postgres", "pgbouncer"));
    }

    @OnEachEngine
    void unknownUserNeverBecomesTheAuthUser(Rig rig) {
        Login login = rig.site(LOOKUP, DEFAULT_QUERY).login();
        for (String name : List.of("stranger", "x' or rolname = 'postgres", Shared.role())) {
            for (String password : List.of("secret", "")) {
                assertThat(login.user(name).password(password).refusal().comparable())
                        .isEqualTo("E FATAL 28P01");
            }
        }
    }

    @OnEachEngine
    void expiredOrLockedRoleIsRefusedWhileItsPoolIsWarm(Rig rig) {
        Site site = rig.site(LOOKUP, DEFAULT_QUERY);
        for (String change : List.of("nologin", "valid until '2001-01-01'")) {
            String role = scramRole();
            Login login = site.login().user(role).password("pw");
            WireClient open = rig.connect(login);
            open.value("select 1");
            site.database().sql("alter role " + role + " " + change);
            eventually(() -> assertThatThrownBy(() -> login.connect().close()).hasMessageContaining("28P01"));
            assertThat(open.value("select 1")).isEqualTo("1");
        }
    }

    @OnEachEngine
    void passwordChangedThroughThePoolerIsNotTakenFromTheCache(Rig rig) {
        Site site = rig.site(LOOKUP, DEFAULT_QUERY);
        String role = scramRole();
        Login login = site.login().user(role).password("pw");
        rig.connect(login).value("alter role " + role + " password 'rotated'");
        assertThat(login.refusal().sqlState()).isEqualTo("28P01");
    }

    @OnEachEngine
    void userNameMayBeAKeyOfAnyType(Rig rig) {
        Site site = rig.site(
                LOOKUP,
                DEFAULT_QUERY + " user=postgres auth_query='select id::text, secret from accounts where id = $1'");
        String id = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11";
        site.database().sql("create table accounts as select '" + id + "'::uuid id, text 'pw' secret");
        assertThat(rig.connect(site.login().user(id).password("pw")).value("select 1"))
                .isEqualTo("1");
        assertThat(site.login().user("no uuid").password("pw").refusal().sqlState())
                .isEqualTo("28P01");
    }

    @OnEachEngine
    void rotatedPasswordWorksAtOnce(Rig rig) {
        Site site = rig.site(LOOKUP, DEFAULT_QUERY);
        String role = scramRole();
        Login login = site.login().user(role);
        WireClient open = rig.connect(login.password("pw"));
        open.value("begin; select 1");
        site.database().sql("alter role " + role + " password 'rotated'");
        eventually(() ->
                assertThatThrownBy(() -> login.password("pw").connect().close()).hasMessageContaining("28P01"));
        assertThat(rig.connect(login.password("rotated")).value("select current_user"))
                .isEqualTo(role);
        assertThat(open.value("commit; select 1")).isEqualTo("1");
    }

    @OnEachEngine
    void runsWithNoClientsSettings(Rig rig) {
        Site site = rig.site(LOOKUP, OWN_QUERY + " pool_size=1");
        createLookup(site.database());
        site.connect().value("set search_path = nowhere; set work_mem = '7MB'; set role visitor");
        rig.connect(site.login()
                .user(scramRole())
                .password("pw")
                .parameter("options", "-c search_path=nowhere -c work_mem=6MB"));
        assertThat(site.database().sql("select string_agg(seen, ',') from lookups"))
                .isEqualTo("postgres 4MB");
    }

    @OnEachEngine
    void concurrentLookupsOfOneUserAreMerged(Rig rig) {
        // Its own process, since any reload makes the next login ask again.
        Site site = rig.ownSite(LOOKUP.with("auth_query_cache_ttl", 0), OWN_QUERY);
        createLookup(site.database());
        site.database().closeGate();
        Login login = site.login().user(scramRole()).password("pw");
        List<WireClient> clients = Stream.generate(() -> rig.open(login).send(login.startupMessage()))
                .limit(20)
                .toList();
        eventuallyEquals(
                20L,
                () -> site.pgring()
                        .log()
                        .lines()
                        .filter(line -> line.contains("login attempt: db=app user=scram"))
                        .count());
        site.database().awaitAtGate(1);
        site.database().openGate();
        clients.forEach(WireClient::authenticate);
        assertThat(site.database().sql("select count(*) from lookups")).isEqualTo("1");
    }

    @OnEachEngine
    void runsInTheAuthDatabase(Rig rig) {
        Site directory = rig.site(LOOKUP, "");
        createLookup(directory.database());
        Site site = rig.site(LOOKUP, OWN_QUERY + " auth_dbname=" + directory.name());
        assertThat(rig.connect(site.login().user(scramRole()).password("pw")).value("select current_database()"))
                .isEqualTo(site.database().name());
        assertThat(directory.database().sql("select count(*) from lookups")).isEqualTo("1");

        site.pgring().admin("DISABLE " + directory.name());
        assertThat(site.login().user(scramRole()).password("pw").refusal().text())
                .isEqualTo("authentication database \"" + directory.name() + "\" is disabled");
    }

    @OnEachEngine
    void consoleUserWhoCannotBeLookedUpIsAConfigurationError(Rig rig) {
        Site site = rig.ownSite(LOOKUP.with("auth_user", "postgres").with("stats_users", "watcher"), "");
        Login console = site.login().database("pgbouncer").password("pw");

        assertThat(console.user("watcher").refusal().text()).isEqualTo("bouncer config error");
        site.pgring().awaitLog("cannot use the reserved \"pgbouncer\" database as an auth_dbname");
        assertThat(console.user("stranger").refusal().sqlState()).isEqualTo("28P01");
    }

    @OnEachEngine
    void failingQueryRefusesTheLoginAndIsLogged(Rig rig) {
        Site site = rig.site(LOOKUP, DEFAULT_QUERY + " auth_query='select * from no_such_lookup($1)'");
        assertThat(site.login().user(scramRole()).password("pw").refusal().severity())
                .isEqualTo("FATAL");
        site.pgring().awaitLog("no_such_lookup");
        assertThat(site.connect().value("select 1")).isEqualTo("1");
    }

    @OnEachEngine
    void poolsOfRolesThatNeverReturnAreFreed(Rig rig) {
        Site site = rig.ownSite(LOOKUP.with("server_idle_timeout", "0.2").with("pool_idle_timeout", 1), DEFAULT_QUERY);
        for (int i = 0; i < 10; i++) {
            try (WireClient client = site.login()
                    .user(Shared.role("md5", name -> Secrets.md5(name, "pw")))
                    .password("pw")
                    .connect()) {
                client.value("select 1");
            }
        }
        eventually(() -> assertThat(site.show("POOLS"))
                .noneMatch(pool -> pool.get("user").startsWith("md5")));
        assertThat(site.pgring().admin("SHOW USERS"))
                .noneMatch(user -> user.get("name").startsWith("md5"));
    }

    @OnEachEngine
    void runsAsTheAuthUserWhereTheUserIsForced(Rig rig) {
        String forced = scramRole();
        String asker = Shared.role("scram", _ -> Secrets.scram("own"));
        Site site = rig.site(LOOKUP, "auth_user=" + asker + " user=" + forced + " password=pw");
        site.database().sql("alter role " + asker + " superuser");
        site.addUser(asker, "own", "");
        assertThat(rig.connect(site.login().user(scramRole()).password("pw")).value("select current_user"))
                .isEqualTo(forced);
    }

    @OnEachEngine
    void answerForAnotherNameAdmitsNobody(Rig rig) {
        Site site = rig.site(
                LOOKUP,
                DEFAULT_QUERY + " auth_query='select rolname, rolpassword from pg_authid where rolname = lower($1)'");
        String role = scramRole();
        String other = role.toUpperCase(Locale.ROOT);
        site.database().sql("create role \"" + other + "\" login");
        assertThat(site.login().user(other).password("pw").refusal().sqlState()).isEqualTo("28P01");
        assertThat(rig.connect(site.login().user(role).password("pw")).value("select current_user"))
                .isEqualTo(role);
    }

    @OnEachEngine
    void strangerDoesNotLearnThatTheDatabaseIsMissing(Rig rig) {
        Site site = rig.site(LOOKUP, DEFAULT_QUERY + " dbname=absent");
        assertThat(site.login().user("stranger").refusal().sqlState()).isEqualTo("28P01");
        site.pgring().awaitLog("cannot run auth_query: database \"absent\" does not exist");
    }

    @OnEachEngine
    void lookupsOfClientsThatHungUpAreBounded(Rig rig) {
        Site site = rig.ownSite(LOOKUP.with("max_logins_in_progress", 3), OWN_QUERY);
        createLookup(site.database());
        site.database().closeGate();
        for (int i = 1; i <= 3; i++) {
            Login login = site.login().user("gone" + i);
            WireClient client = rig.open(login).send(login.startupMessage());
            site.database().awaitAtGate(i);
            client.drop();
        }
        eventually(
                () -> assertThat(site.login().user("late").refusal().sqlState()).isEqualTo("08006"));
        site.database().openGate();
        eventually(
                () -> assertThat(site.login().user("late").refusal().sqlState()).isEqualTo("28P01"));
    }

    private static String scramRole() {
        return Shared.role("scram", _ -> Secrets.scram("pw"));
    }

    private static void createLookup(Database database) {
        database.sql("""
                create table lookups(seen text);
                create function lookup(who text, out name text, out secret text) language sql as $$
                  %s;
                  insert into lookups values (current_user || ' ' || current_setting('work_mem'));
                  select rolname::text, rolpassword from pg_authid where rolname = who $$""".formatted(Database.GATED));
    }
}
