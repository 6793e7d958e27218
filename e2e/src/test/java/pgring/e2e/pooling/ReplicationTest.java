package pgring.e2e.pooling;

import static org.assertj.core.api.Assertions.assertThat;
import static pgring.e2e.rig.Checks.eventuallyEquals;
import static pgring.testkit.wire.Frontend.query;

import java.nio.file.Path;
import pgring.e2e.rig.Database;
import pgring.e2e.rig.OnEachEngine;
import pgring.e2e.rig.Profile;
import pgring.e2e.rig.Rig;
import pgring.e2e.rig.Site;
import pgring.testkit.Command;
import pgring.testkit.Postgres;
import pgring.testkit.Scratch;
import pgring.testkit.wire.Frontend;
import pgring.testkit.wire.WireClient;

/** Replication connections get a server of their own, and pass through unread. */
class ReplicationTest {
    @OnEachEngine
    void logicalDecodingPassesThroughBesideAFullPool(Rig rig) {
        Site site = rig.site("pool_size=1");
        String slot = "--slot=" + site.name();
        site.tool("pg_recvlogical", "-d", site.name(), slot, "--create-slot", "--plugin=test_decoding")
                .awaitSuccess();
        site.connect().value("insert into t values (7)");
        String end = "--endpos=" + site.database().sql("select pg_current_wal_lsn()");
        WireClient holder = site.holder();

        Command changes = site.tool("pg_recvlogical", "-d", site.name(), slot, "--start", end, "--no-loop", "-f", "-");

        assertThat(changes.awaitSuccess()).contains("INSERT: a[integer]:7");
        eventuallyEquals(0, () -> site.database().backends("backend_type = 'walsender'"));
        site.tool("pg_recvlogical", "-d", site.name(), slot, "--drop-slot").awaitSuccess();
        holder.value("commit");
        assertThat(holder.query("IDENTIFY_SYSTEM").sqlState())
                .as("no ordinary client gets a walsender")
                .isEqualTo("42601");
    }

    @OnEachEngine
    void replicationClientCountsAgainstTheCapAndCanCancel(Rig rig) {
        Site site = rig.site("max_db_connections=1");
        WireClient ordinary = site.connect();
        ordinary.value("select 1");
        site.database().closeGate();

        WireClient replica =
                rig.connect(site.login().parameter("replication", "database")).send(query(Database.GATED));

        site.database().awaitAtGate(1);
        assertThat(site.database().backends()).isEqualTo(1);
        assertThat(site.show("SERVERS"))
                .extracting(row -> row.get("replication"))
                .containsExactly("logical");
        replica.cancel();
        assertThat(replica.ready().sqlState()).isEqualTo("57014");
        ordinary.send(query("select 2"));
        site.awaitWaiting(1);
        replica.close();
        assertThat(ordinary.ready().value()).isEqualTo("2");
    }

    /** pg_basebackup refuses a server newer than itself. The oldest one also knows no protocol but 3.0. */
    @OnEachEngine
    void oldestServerGivesABaseBackupAndTakesCancelsOfNewClients(Rig rig) {
        Site site = rig.ownSite(Postgres.builder().version(14).start(), Profile.SPREAD, "pool_size=1");
        Path backup = Scratch.directory("backup");
        rig.own(() -> Scratch.delete(backup));

        // It asks for the database "replication", as it does of PgBouncer.
        site.pgring()
                .reload(files -> files.database("replication", site.database().target()));
        site.tool("pg_basebackup", "-D", backup.toString(), "--checkpoint=fast", "--no-sync")
                .awaitSuccess();

        assertThat(site.tool("pg_verifybackup", "--no-parse-wal", backup.toString())
                        .awaitSuccess())
                .contains("successfully verified");
        eventuallyEquals("0", () -> site.database().sql("select count(*) from pg_stat_replication"));

        site.database().closeGate();
        WireClient client =
                rig.connect(site.login().protocol(Frontend.PROTOCOL_3_2)).send(query(Database.GATED));
        site.database().awaitAtGate(1);
        assertThat(client.cancelKey()).hasSize(4 + 32);
        client.cancel();
        assertThat(client.ready().sqlState()).isEqualTo("57014");
    }
}
