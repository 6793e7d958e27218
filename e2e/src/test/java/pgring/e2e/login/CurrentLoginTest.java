package pgring.e2e.login;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static pgring.e2e.rig.Checks.assertFatal;
import static pgring.e2e.rig.Checks.eventually;
import static pgring.e2e.rig.Checks.eventuallyEquals;
import static pgring.e2e.rig.Checks.inParallel;
import static pgring.testkit.wire.Frontend.query;

import java.util.List;
import pgring.e2e.rig.OnEachEngine;
import pgring.e2e.rig.Rig;
import pgring.e2e.rig.Shared;
import pgring.e2e.rig.Site;
import pgring.testkit.Postgres;
import pgring.testkit.wire.Login;
import pgring.testkit.wire.WireClient;

/** A login is what a new backend would be, and an open session stays what it was. */
class CurrentLoginTest {
    private static final String DEFAULTS =
            "select concat_ws(' ', current_setting('work_mem'), current_setting('search_path'),"
                    + " current_setting('TimeZone'), current_user)";

    @OnEachEngine
    void loginAfterARoleIsReplacedGetsTheNewRoleAndAnOldSessionNeverDoes(Rig rig) {
        Site site = rig.site("");
        WireClient admin = site.connect();
        for (String replace : List.of("alter role %1$s rename to old_%1$s", "drop role %1$s")) {
            String role = Shared.role();
            Login login = site.addUser(role, "", "");
            WireClient old = rig.connect(login);
            old.value("select 1");

            admin.value(replace.formatted(role));
            assertRefusedAsDirectly(site, login, role);
            assertThat(old.value("select 1")).isEqualTo("1");

            admin.value("create role " + role + " login");
            assertThat(rig.connect(login).value("select current_user")).isEqualTo(role);
            assertFatal(old.send(query("select 1")), "57P01");
        }
    }

    @OnEachEngine
    void loginIsRefusedAsPostgresWouldWhileOpenSessionsGoOn(Rig rig) {
        String database = ownDatabase(rig);
        String role = Shared.role("scram", _ -> "pw");
        Site site = rig.site("dbname=" + database);
        Site elsewhere = rig.site("");
        Login login = site.addUser(role, "pw", "");
        WireClient open = rig.connect(login);
        WireClient admin = elsewhere.connect();
        for (List<String> lockAndUnlock : List.of(
                List.of("alter role %1$s nologin", "alter role %1$s login"),
                List.of("alter role %1$s valid until '2001-01-01'", "alter role %1$s valid until 'infinity'"),
                List.of("alter role %1$s connection limit 0", "alter role %1$s connection limit -1"),
                List.of("revoke connect on database %2$s from public", "grant connect on database %2$s to public"),
                List.of("alter database %2$s allow_connections false", "alter database %2$s allow_connections true"),
                List.of("alter database %2$s connection limit 0", "alter database %2$s connection limit -1"))) {
            admin.value(lockAndUnlock.getFirst().formatted(role, database));
            Login direct = site.database().login().database(database).user(role).password("pw");
            assertThat(login.refusal().field('M')).isEqualTo(direct.refusal().field('M'));
            assertThat(login.refusal().comparable()).isEqualTo(direct.refusal().comparable());
            assertThat(open.value("select 1")).isEqualTo("1");
            admin.value(lockAndUnlock.getLast().formatted(role, database));
            login.connect().close();
        }
    }

    @OnEachEngine
    void changeMadeElsewhereIsNoticed(Rig rig) {
        Site site = rig.site("");
        String role = Shared.role();
        Login login = site.addUser(role, "", "");
        rig.connect(login).value("select 1");
        site.database().sql("alter role " + role + " superuser");
        eventuallyEquals("on", () -> rig.connect(login).parameter("is_superuser"));
        site.database().sql("alter role " + role + " nologin");
        eventually(() -> assertThatThrownBy(() -> login.connect().close()).hasMessageContaining("28000"));
    }

    @OnEachEngine
    void newDefaultsReachNewClientsAndOpenSessionsKeepTheirs(Rig rig) {
        String database = ownDatabase(rig);
        String role = Shared.role();
        Site site = rig.site("pool_size=2 dbname=" + database);
        site.database().sql("""
                grant visitor to %1$s; alter role %1$s set work_mem = '5MB'; alter role %1$s set app.tenant = 'a';
                alter role %1$s set log_statement = 'ddl'""".formatted(role));
        Login login = site.addUser(role, "", "");
        Login direct = site.database().login().database(database).user(role);
        WireClient old = rig.connect(login);
        WireClient oldDirect = rig.connect(direct);
        old.value("begin; set search_path = mine");
        WireClient admin = site.connect();

        admin.value("""
                alter role %1$s reset work_mem; alter role %1$s set app.tenant = 'b'; alter role %1$s set role visitor;
                alter role %1$s reset log_statement; alter database %2$s set search_path = weaker;
                alter role %1$s in database %2$s set search_path = other, "My Schema";
                alter database %2$s set timezone = 'Asia/Tokyo'""".formatted(role, database));
        WireClient fresh = rig.connect(login);
        WireClient freshDirect = rig.connect(direct);
        assertThat(fresh.parameters()).isEqualTo(freshDirect.parameters());
        old.value("rollback");
        assertThat(old.value("show app.tenant")).isEqualTo("a");
        assertThat(fresh.value("show app.tenant")).isEqualTo("b");
        for (String step : List.of("select 1", "set work_mem = '7MB'", "reset all", "discard all")) {
            for (WireClient each : List.of(old, oldDirect, fresh, freshDirect)) {
                each.value(step);
            }
            assertThat(fresh.value(DEFAULTS)).isEqualTo(freshDirect.value(DEFAULTS));
            assertThat(old.value(DEFAULTS)).isEqualTo(oldDirect.value(DEFAULTS));
            assertThat(old.parameters()).isEqualTo(oldDirect.parameters());
        }
    }

    @OnEachEngine
    void loginReportsWhatAReloadOfPostgresHasChanged(Rig rig) {
        Postgres server = rig.own(Postgres.builder().start());
        Site site = rig.site("pool_size=2 dbname=postgres port=" + server.port());
        Login login = site.login().parameter("client_encoding", "LATIN1");
        List<WireClient> holders = List.of(rig.connect(login), rig.connect(login));
        holders.forEach(holder -> holder.value("begin; select 1"));
        holders.forEach(holder -> holder.value("commit"));
        for (String readOnly : List.of("on", "off")) {
            server.sql("alter system set default_transaction_read_only = " + readOnly);
            server.sql("select pg_reload_conf()");
            eventuallyEquals(readOnly, () -> rig.connect(login).parameter("default_transaction_read_only"));
        }
    }

    @OnEachEngine
    void loginWhileEveryServerIsBusyIsCheckedBeforeItsFirstQuery(Rig rig) {
        Site site = rig.site("pool_size=1");
        String role = Shared.role();
        Login login = site.addUser(role, "", "");
        WireClient holder = rig.connect(login);
        holder.value("begin; select 1");
        WireClient admin = site.connect();

        admin.value("alter role " + role + " set work_mem = '9MB'");
        WireClient early = rig.connect(login).send(query("show work_mem"));
        holder.value("commit");
        assertThat(early.ready().value()).isEqualTo("9MB");

        holder.value("begin; select 1");
        admin.value("alter role " + role + " nologin");
        WireClient late = rig.connect(login).send(query("insert into t values (1)"));
        holder.value("commit");
        assertFatal(late, "28000");
        assertThat(site.database().rows()).isZero();
    }

    @OnEachEngine
    void roleThatMayNotReadTheCatalogIsCheckedByANewBackend(Rig rig) {
        String database = ownDatabase(rig);
        Site site = rig.site("dbname=" + database);
        WireClient admin = site.connect();
        admin.value("revoke select on pg_roles, pg_database, pg_db_role_setting, pg_settings from public");
        String role = Shared.role();
        Login login = site.addUser(role, "", "");
        WireClient old = rig.connect(login);
        String backend = old.value("select pg_backend_pid()");

        admin.value("alter role " + role + " nologin");
        assertThat(login.refusal().sqlState()).isEqualTo("28000");
        admin.value("alter role " + role + " login");
        assertThat(rig.connect(login).value("select pg_backend_pid()")).isEqualTo(backend);

        admin.value("alter role " + role + " set work_mem = '9MB'");
        assertThat(rig.connect(login).value("show work_mem")).isEqualTo("9MB");
        admin.value("alter role %1$s rename to old_%1$s; create role %1$s login".formatted(role));
        assertThat(rig.connect(login).value("select current_user")).isEqualTo(role);
        assertFatal(old.send(query("select 1")), "57P01");
    }

    @OnEachEngine
    void loginsThatOverlapShareACheckAndOpenNoServer(Rig rig) {
        Site site = rig.site("pool_size=20");
        WireClient admin = site.connect();
        admin.value("grant select on t to public");
        inParallel(30, _ -> site.connect());
        assertThat(site.database().backends()).isEqualTo(1);
    }

    private static void assertRefusedAsDirectly(Site site, Login login, String role) {
        assertThat(login.refusal().comparable())
                .isEqualTo(site.database().login().user(role).refusal().comparable());
    }

    /** One whose privileges and defaults no other test sees. */
    private static String ownDatabase(Rig rig) {
        String name = Shared.uniqueName("own");
        Shared.POSTGRES.sql("create database " + name + " template template0");
        rig.own(() -> Shared.POSTGRES.sql("drop database " + name + " with (force)"));
        return name;
    }
}
