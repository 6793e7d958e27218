package pgring.e2e.routing;

import static pgring.e2e.rig.Checks.eventuallyEquals;

import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import pgring.e2e.rig.Profile;
import pgring.e2e.rig.Rig;
import pgring.e2e.rig.Site;
import pgring.testkit.Io;
import pgring.testkit.Postgres;
import pgring.testkit.wire.WireClient;

/** A primary with streaming replicas, for all tests that break none of them, and the means to tell who answered. */
final class Cluster {
    /** A plain read, as far as the scanner can see, that returns the port of the server that ran it. */
    static final String WHERE = "select port from here";

    /** The same, but it waits while {@link #closeGate} holds its application back on that server. */
    static final String GATED = "select port from gated";

    static final Profile PROFILE =
            Profile.SPREAD.with("admin_listen", "127.0.0.1:0").and(files -> files.user("reader", "secret"));

    static final Postgres PRIMARY = primary(Postgres.builder());
    static final Postgres FAST = PRIMARY.replica();
    static final Postgres DELAYED = delayed("300ms");

    /** It never shows anything that a test writes. */
    static final Postgres STUCK = delayed("1d");

    /** The settings under which {@link #STUCK} serves every client that has not written. */
    static final String STUCK_SERVES = "max_replica_lag=0 read_your_writes=client ";

    private static final AtomicLong IDS = new AtomicLong();

    private Cluster() {}

    static Postgres primary(Postgres.Builder builder) {
        Postgres primary = builder.set("shared_buffers", "16MB")
                .set("max_connections", "300")
                .start();
        primary.sql("""
                create table notes(id bigint);
                create index on notes(id);
                create view here as select inet_server_port() port;
                -- Under its own name, the lock would send the view to the primary.
                create function gate(bigint) returns void language internal strict as 'pg_advisory_xact_lock_shared_int8';
                create view gated as select inet_server_port() port
                  from gate(hashtext(current_setting('application_name')));
                create function port() returns int language sql as 'select inet_server_port()';
                create function note(bigint) returns int language sql as 'insert into notes values ($1) returning 1';
                create procedure take_note(id bigint) language sql as 'insert into notes values (id)';
                create view noting as select note(current_setting('app.id')::bigint);
                create role reader login;
                alter role reader set default_transaction_read_only = on;
                grant select on notes, here to reader""");
        return primary;
    }

    /** An entry in front of the shared primary. */
    static Site site(Rig rig, String settings, Postgres... replicas) {
        return rig.site(PROFILE, entry(settings, replicas));
    }

    static String entry(String settings, Postgres... replicas) {
        return PRIMARY.target("postgres") + (replicas.length == 0 ? "" : " replicas=" + hosts(replicas)) + " "
                + settings;
    }

    static String hosts(Postgres... servers) {
        return Stream.of(servers)
                .map(server -> Io.LOOPBACK + ":" + server.port())
                .collect(Collectors.joining(","));
    }

    static String portOf(Postgres server) {
        return Integer.toString(server.port());
    }

    static long newId() {
        return IDS.incrementAndGet();
    }

    static String insert(long id) {
        return "insert into notes values (" + id + ")";
    }

    /** A plain read of one row: how often the note is there, and the server's port. */
    static String lookUp(Object id) {
        return "select (select count(*) from notes where id = " + id + "), port from here";
    }

    /** A client whose application_name is the site's, once its reads reach that server. */
    static WireClient readerOn(Site site, Rig rig, Postgres server) {
        WireClient client = rig.connect(site.login().parameter("application_name", site.name()));
        eventuallyEquals(portOf(server), () -> client.value(WHERE));
        return client;
    }

    /** The gate opens when the returned connection closes. */
    static WireClient closeGate(Rig rig, Site site, Postgres server) {
        WireClient keeper = rig.connect(server.login());
        keeper.value("select pg_advisory_lock(hashtext('" + site.name() + "'))");
        return keeper;
    }

    static void awaitAtGate(Site site, Postgres server, int count) {
        eventuallyEquals(Integer.toString(count), () -> server.sql("select count(*)" + atGate(site)));
    }

    static void killAtGate(Site site, Postgres server) {
        awaitAtGate(site, server, 1);
        server.sql("select pg_terminate_backend(pid)" + atGate(site));
    }

    static void change(Postgres server, String setting, String value) {
        server.sql("alter system set " + setting + " = '" + value + "'", "select pg_reload_conf()");
        eventuallyEquals(value, () -> server.sql("show " + setting));
    }

    private static String atGate(Site site) {
        return " from pg_stat_activity where wait_event = 'advisory' and application_name = '" + site.name() + "'";
    }

    private static Postgres delayed(String delay) {
        Postgres replica = PRIMARY.replica();
        replica.awaitReplayOf(PRIMARY);
        change(replica, "recovery_min_apply_delay", delay);
        return replica;
    }
}
