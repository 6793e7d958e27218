package pgring.e2e.compat;

import static org.assertj.core.api.Assertions.assertThat;

import pgring.e2e.rig.Database;
import pgring.e2e.rig.OnEachEngine;
import pgring.e2e.rig.Profile;
import pgring.e2e.rig.Rig;
import pgring.e2e.rig.Shared;
import pgring.testkit.Certificates;
import pgring.testkit.Pgring;
import pgring.testkit.wire.Secrets;
import pgring.testkit.wire.WireClient;

/** The way that CloudNativePG sets PgBouncer up: every part of a login at once, with no password in any file. */
class OperatorFilesTest {
    @OnEachEngine
    void wildcardWithHbaAuthQueryAndCertificates(Rig rig) {
        Database directory = rig.own(Database.lease());
        Database target = rig.own(Database.lease());
        String pooler = Shared.role("cert", _ -> "unused");
        String role = Shared.role("scram", _ -> Secrets.scram("pw"));
        Certificates.Identity identity = Shared.AUTHORITY.issue(pooler);
        directory.sql("""
                create function user_search(who text) returns table (usename name, passwd text) language sql security definer
                as 'select usename, passwd from pg_shadow where usename = who'""");
        Pgring pgring = rig.start(rig.files(Profile.SPREAD.withClientTls("prefer"))
                .database("*", directory.target().replace("dbname=" + directory.name(), ""))
                .set("auth_type", "hba")
                .set("auth_hba_file", "{dir}/hba")
                .set("auth_user", pooler)
                .set("auth_query", "SELECT usename, passwd FROM public.user_search($1)")
                .set("auth_dbname", directory.name())
                .set("server_tls_sslmode", "verify-ca")
                .set("server_tls_ca_file", Shared.AUTHORITY.ca())
                .set("server_tls_cert_file", identity.certificate())
                .set("server_tls_key_file", identity.key())
                .set("admin_users", "pgbouncer")
                .set("ignore_startup_parameters", "extra_float_digits,options")
                .file("userlist.txt", "")
                .file("hba", "local pgbouncer pgbouncer peer\nhost all all 0.0.0.0/0 md5\nhost all all ::/0 md5\n"));

        var login = pgring.login(target.name()).user(role).tls(Shared.AUTHORITY.context());
        WireClient client = rig.connect(login.password("pw").parameter("options", "-c work_mem=9MB"));
        assertThat(client.authenticationMethod()).isEqualTo("SCRAM-SHA-256");
        assertThat(client.value("select concat_ws(' ', current_user, current_database(), current_setting('work_mem'))"))
                .isEqualTo(role + " " + target.name() + " 4MB");
        assertThat(login.password("wrong").refusal().sqlState()).isEqualTo("28P01");

        WireClient console =
                rig.connect(pgring.login("pgbouncer").user("pgbouncer").unix(pgring.directory()));
        console.query("PAUSE").orThrow();
        console.query("RESUME").orThrow();
        assertThat(client.value("select current_user")).isEqualTo(role);
    }
}
