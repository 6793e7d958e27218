package pgring.e2e.pooling;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static pgring.e2e.rig.Checks.eventuallyEquals;
import static pgring.testkit.wire.Frontend.bind;
import static pgring.testkit.wire.Frontend.execute;
import static pgring.testkit.wire.Frontend.parse;
import static pgring.testkit.wire.Frontend.query;

import pgring.e2e.rig.OnEachEngine;
import pgring.e2e.rig.Profile;
import pgring.e2e.rig.Rig;
import pgring.e2e.rig.Shared;
import pgring.e2e.rig.Site;
import pgring.testkit.wire.Body;
import pgring.testkit.wire.Frontend;
import pgring.testkit.wire.WireClient;

/** Databases that are made, copied, renamed and dropped through the pooler, as test runners do. */
class WholeDatabaseTest {
    private static final Profile ANY_DATABASE =
            Profile.SPREAD.and(files -> files.database("*", "host=127.0.0.1 port=" + Shared.POSTGRES.port()));

    @OnEachEngine
    void idleServersLeaveADatabaseThatIsCopiedRenamedOrDropped(Rig rig) {
        Site site = rig.site(ANY_DATABASE, "");
        WireClient admin = site.connect();
        String name = Shared.uniqueName("whole");
        admin.value("create database " + name + " template template0");
        try (WireClient one = site.login().database(name).connect()) {
            try (WireClient other = site.login().database(name).connect()) {
                one.value("begin; select 1");
                other.value("listen news");
                one.value("commit");
            }
            one.value("create database %1$s_copy template %1$s".formatted(name));
        }
        use(site, name + "_copy");
        admin.value("alter database %1$s_copy rename to %1$s_moved".formatted(name));
        assertThat(site.login().database(name + "_copy").refusal().sqlState()).isEqualTo("3D000");
        use(site, name + "_moved");
        admin.batch(parse("", "drop database " + name + "_moved"), bind(""), execute())
                .orThrow();

        // A pool that keeps a minimum of servers, and probes its hosts.
        Site kept = rig.site(
                ANY_DATABASE,
                "user=postgres min_pool_size=2 host=127.0.0.1,localhost target_session_attrs=read-write dbname="
                        + name);
        use(site, kept.name());
        eventuallyEquals(
                "t",
                () -> site.database().sql("select count(*) > 2 from pg_stat_activity where datname = '" + name + "'"));
        admin.value("drop database " + name);
    }

    @OnEachEngine
    void databaseWithClientsKeepsItsServers(Rig rig) {
        Site site = rig.site(ANY_DATABASE, "");
        WireClient idle = site.connect();
        String backend = idle.value("select pg_backend_pid()");
        WireClient admin = rig.connect(site.login().database("postgres"));
        admin.send(query("drop database " + site.database().name()));
        // Idle servers would have closed long before PostgreSQL has waited this long.
        eventuallyEquals("1", () -> site.database().sql("""
                select count(*) from pg_stat_activity
                where query = 'drop database ' || current_database() and now() - query_start > '0.5 s'"""));
        admin.cancel();
        assertThat(admin.ready().sqlState()).isIn("57014", "55006");
        assertThat(idle.value("select pg_backend_pid()")).isEqualTo(backend);
    }

    @OnEachEngine
    void nameThatIsNotUtf8ReachesItsDatabase(Rig rig) {
        Site site = rig.site(ANY_DATABASE, "");
        String ascii = Shared.uniqueName("bytes");
        String name = ascii + "\351";
        site.database().sql("create database " + ascii + " template template0 encoding 'LATIN1' locale 'C'");
        WireClient direct = rig.connect(site.database().login().database(ascii));
        direct.value("update pg_database set datname = datname || chr(233) where datname = current_database()");
        byte[] startup = new Body()
                .int32(Frontend.PROTOCOL_3_0)
                .bytes(("user\0postgres\0database\0" + name + "\0\0").getBytes(ISO_8859_1))
                .packet();
        WireClient client = rig.open(site.login()).send(startup).authenticate();
        assertThat(client.value("select encode(textsend(current_database()), 'escape')"))
                .isEqualTo(ascii + "\\351");
        // Other tests read the names of all databases.
        direct.value("update pg_database set datname = '" + ascii + "' where datname = current_database()");
    }

    private static void use(Site site, String database) {
        try (WireClient client = site.login().database(database).connect()) {
            client.value("select 1");
        }
    }
}
