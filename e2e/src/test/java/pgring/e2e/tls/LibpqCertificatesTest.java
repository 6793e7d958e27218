package pgring.e2e.tls;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import pgring.testkit.Certificates;
import pgring.testkit.Certificates.Identity;
import pgring.testkit.Command;
import pgring.testkit.Io;
import pgring.testkit.Pgring;
import pgring.testkit.Postgres;
import pgring.testkit.Scratch;
import pgring.testkit.Tools;

/** With either library, pgring judges a server's certificate as libpq does, and a client's as PostgreSQL does. */
class LibpqCertificatesTest {
    private static final Path DIRECTORY = Scratch.directory("chains");
    private static final String EC = "ec -pkeyopt ec_paramgen_curve:P-256";
    private static final String AUTHORITY = "basicConstraints=critical,CA:TRUE";
    private static final String LOCALHOST = "subjectAltName=DNS:localhost";

    private static final Identity ROOT = make("root", EC, null, AUTHORITY);
    private static final Identity SHORT_ROOT = make("short root", EC, null, AUTHORITY + ",pathlen:0");
    private static final Identity NARROW_ROOT =
            make("narrow root", EC, null, AUTHORITY, "nameConstraints=critical,permitted;DNS:db.test");
    private static final Path ROOTS = Io.write(
            DIRECTORY.resolve("roots"),
            Io.read(ROOT.certificate()) + Io.read(SHORT_ROOT.certificate()) + Io.read(NARROW_ROOT.certificate()));
    private static final Identity ORDINARY = make("ordinary", EC, ROOT, LOCALHOST);

    private static final List<Pgring> POOLERS = new ArrayList<>();
    private static Postgres postgres;
    private static int databases;

    @BeforeAll
    static void start() {
        postgres = Postgres.builder()
                .tls(new Certificates(), ORDINARY)
                .hba("hostssl all alice all cert")
                .start();
        postgres.sql("create role alice login");
        for (String provider : List.of("auto", "jdk")) {
            POOLERS.add(Pgring.builder()
                    .jvmOptions("-Dpgring.tls.provider=" + provider)
                    .database("*", "host=localhost port=" + postgres.port() + " dbname=postgres user=postgres")
                    .set("auth_type", "hba")
                    .set("auth_hba_file", "{dir}/hba")
                    .file("hba", "hostssl all alice all cert\nhost all all all trust\nlocal all all trust\n")
                    .user("alice", "")
                    .user("postgres", "")
                    .set("client_tls_sslmode", "allow")
                    .set("client_tls_ca_file", ROOTS)
                    .set("client_tls_cert_file", ORDINARY.certificate())
                    .set("client_tls_key_file", ORDINARY.key())
                    .set("server_tls_ca_file", ROOTS)
                    // The first attempt decides.
                    .set("server_down_timeout", "0.001")
                    .start());
        }
    }

    @AfterAll
    static void stop() {
        POOLERS.forEach(Pgring::close);
        postgres.close();
    }

    @Test
    void certificatesThatBoringSslRefusesWorkAsWithLibpq() {
        serve(make("encipherment", "rsa:2048", ROOT, LOCALHOST, "keyUsage=critical,keyEncipherment"));
        assertServerVerdict("prefer", true);
        assertServerVerdict("verify-full", true);
        serve(make("large curve", "ec -pkeyopt ec_paramgen_curve:P-521", ROOT, LOCALHOST));
        assertServerVerdict("prefer", true);
    }

    @Test
    void aServerOutsideItsRootsLimitsIsRefused() {
        serve(make("outside", EC, NARROW_ROOT, LOCALHOST));
        assertServerVerdict("verify-full", false);
        serve(make("too deep", EC, make("one too many", EC, SHORT_ROOT, AUTHORITY), LOCALHOST));
        assertServerVerdict("verify-full", false);
    }

    @Test
    void aClientNeedsAnIntermediateThatIsMeantForClients() {
        serve(ORDINARY);
        reconfigure("prefer");
        for (String usage : List.of("clientAuth", "serverAuth")) {
            Identity issuer = make(usage, EC, ROOT, AUTHORITY, "extendedKeyUsage=" + usage);
            Identity alice = make("alice", EC, issuer, "basicConstraints=CA:FALSE");
            String login =
                    "user=alice sslmode=require sslcert='%s' sslkey='%s'".formatted(alice.certificate(), alice.key());
            Stream.concat(Stream.of(postgres.port()), POOLERS.stream().map(Pgring::port))
                    .forEach(port -> assertPsql(port, "dbname=postgres " + login, usage.equals("clientAuth")));
        }
    }

    private static void assertServerVerdict(String mode, boolean works) {
        assertPsql(postgres.port(), "dbname=postgres user=postgres sslrootcert='" + ROOTS + "' sslmode=" + mode, works);
        reconfigure(mode);
        // A name that is new has a pool that is new.
        String login = "dbname=d" + databases++ + " user=postgres sslmode=disable";
        POOLERS.forEach(pooler -> assertPsql(pooler.port(), login, works));
    }

    private static void reconfigure(String mode) {
        POOLERS.forEach(pooler -> pooler.reload(files -> files.set("server_tls_sslmode", mode)));
    }

    private static void assertPsql(int port, String login, boolean works) {
        try (Command psql = Command.start(List.of(
                Tools.postgres("psql").toString(),
                "-XAtw",
                "host=localhost port=" + port + " " + login,
                "-c",
                "select ssl from pg_stat_ssl where pid = pg_backend_pid()"))) {
            assertThat(psql.await().output()).containsPattern(works ? "^t\n$" : "(?i)certificate");
        }
    }

    private static void serve(Identity identity) {
        Io.write(postgres.dataDirectory().resolve("server.crt"), Io.read(identity.certificate()));
        Io.write(postgres.dataDirectory().resolve("server.key"), Io.read(identity.key()));
        Io.write(postgres.dataDirectory().resolve("root.crt"), Io.read(ROOTS));
        String loaded = postgres.sql("select pg_conf_load_time()");
        postgres.sql("select pg_reload_conf()");
        await().until(() -> !loaded.equals(postgres.sql("select pg_conf_load_time()")));
    }

    /** Its certificate file also holds its issuers. */
    private static Identity make(String name, String algorithm, Identity issuer, String... extensions) {
        var made = new Identity(DIRECTORY.resolve(name + ".crt"), DIRECTORY.resolve(name + ".key"));
        List<String> words = new ArrayList<>(
                List.of(("openssl req -x509 -config /dev/null -nodes -newkey " + algorithm).split(" ")));
        words.addAll(List.of(
                "-subj",
                "/CN=" + name,
                "-out",
                made.certificate().toString(),
                "-keyout",
                made.key().toString()));
        Stream.of(extensions).forEach(extension -> words.addAll(List.of("-addext", extension)));
        if (issuer != null) {
            words.addAll(List.of(
                    "-CA",
                    issuer.certificate().toString(),
                    "-CAkey",
                    issuer.key().toString()));
        }
        Command.run(words);
        if (issuer != null) {
            Io.write(made.certificate(), Io.read(made.certificate()) + Io.read(issuer.certificate()));
        }
        return made;
    }
}
