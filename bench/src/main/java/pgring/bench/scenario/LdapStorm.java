package pgring.bench.scenario;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import pgring.bench.load.Clients;
import pgring.bench.load.Crowd;
import pgring.bench.load.Endpoint;
import pgring.bench.load.Login;
import pgring.bench.load.Workload;
import pgring.bench.report.Experiment;
import pgring.bench.report.Metric;
import pgring.bench.rig.Instance;
import pgring.bench.rig.Setup;
import pgring.testkit.Certificates;
import pgring.testkit.GatedRelay;
import pgring.testkit.Io;
import pgring.testkit.Scratch;
import pgring.testkit.Slapd;
import pgring.testkit.wire.Message;
import pgring.testkit.wire.WireClient;

/** Thousands of LDAP logins at one moment, against a directory that is slow and against one that never answers. */
public final class LdapStorm implements Trial {
    private static final Duration SLOW = Duration.ofMillis(100);
    private static final int CHECK_TIMEOUT_SECONDS = 3;
    private static final int BYSTANDERS = 10;
    private static final String UNAVAILABLE = "08006";

    private final Driver bystanders;
    private final int logins;
    private final int users;
    private final boolean hung;

    private LdapStorm(Session session, int logins, int users, boolean hung) {
        this.logins = logins;
        this.users = users;
        this.hung = hung;
        bystanders = new Driver(session, Workload.SIMPLE, Login.TRUST, BYSTANDERS);
    }

    public static Experiment run(Session session, int logins, int users) throws IOException, InterruptedException {
        String question =
                "How long do %d simultaneous LDAP logins of %d users take, and what do established clients notice?"
                        .formatted(logins, users);
        Study study = new Study(session, "ldap", question, session.targets());
        Map<String, String> passwords =
                IntStream.range(0, users).boxed().collect(Collectors.toMap(LdapStorm::user, _ -> Login.PASSWORD));
        try (Slapd directory = new Slapd(new Certificates().localhost(), passwords);
                GatedRelay slow = new GatedRelay(directory.port(), () -> Thread.sleep(SLOW));
                GatedRelay hung = new GatedRelay(directory.port(), () -> Thread.sleep(Clients.LOGIN_LIMIT))) {
            study.measure(
                    "directory takes 100 ms",
                    session.targets(),
                    setup(slow, logins),
                    new LdapStorm(session, logins, users, false));
            study.measure(
                    "directory hangs",
                    session.targets(),
                    setup(hung, logins),
                    new LdapStorm(session, logins, users, true));
        }
        return study.finish();
    }

    @Override
    public boolean warmUp(Instance instance) throws IOException, InterruptedException {
        boolean flat = bystanders.warmUp(instance);
        strike(instance, new Sample());
        return flat;
    }

    /** The calm before each storm is longer than auth_cache_ttl, so no round profits from the last. */
    @Override
    public void round(Instance instance, Sample sample) throws IOException, InterruptedException {
        Storm.beside(bystanders, instance, sample, () -> strike(instance, sample));
    }

    /** With a hung directory, the right end of a login is the error that says so, and any other is a failure. */
    private Crowd strike(Instance instance, Sample sample) throws InterruptedException {
        var login = pgring.testkit.wire.Login.to(instance.endpoint().port())
                .database(Endpoint.DATABASE)
                .password(Login.PASSWORD)
                .timeout(Clients.LOGIN_LIMIT);
        Queue<WireClient> open = new ConcurrentLinkedQueue<>();
        Crowd crowd = Crowd.run(logins, Clients.LOGIN_LIMIT, member -> {
            if (hung) {
                Message error = login.user(user(member % users)).refusal();
                if (!error.sqlState().equals(UNAVAILABLE)) {
                    throw new IOException(error.toString());
                }
            } else {
                open.add(login.user(user(member % users)).connect());
            }
        });
        open.forEach(WireClient::reset);
        sample.put(Metric.FAILURES, crowd.failures());
        if (crowd.failures() > 0) {
            sample.warn("most of the failures were: " + crowd.commonestFailure());
        } else {
            sample.put(hung ? Metric.REFUSAL_TIME : Metric.STORM_TIME, crowd.elapsedNs() / 1e6);
        }
        return crowd;
    }

    private static Setup setup(GatedRelay directory, int logins) {
        Path hba = Io.write(Scratch.directory("ldap").resolve("hba.conf"), """
                local all %1$s trust
                host all %1$s all trust
                host all all all ldap ldapserver=%2$s:%3$d ldapprefix="uid=" ldapsuffix=",%4$s"
                """.formatted(
                        Login.TRUST.user(), Io.LOOPBACK, directory.port(), Slapd.BASE));
        Map<String, String> settings = Map.of(
                "auth_type",
                "hba",
                "auth_hba_file",
                hba.toString(),
                "auth_check_timeout",
                Integer.toString(CHECK_TIMEOUT_SECONDS));
        return Setup.of(Login.TRUST, logins).withPgringSettings(settings);
    }

    private static String user(int number) {
        return "staff" + number;
    }
}
