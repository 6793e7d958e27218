package pgring.e2e.rig;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.ExtensionContext;
import pgring.testkit.Pgring;
import pgring.testkit.Postgres;
import pgring.testkit.wire.Login;
import pgring.testkit.wire.WireClient;

/** What one test on one engine may use. All that it hands out is cleared up when the test ends. */
public final class Rig {
    private static final int LOG_LINES_SHOWN = 40;

    /** Most processes end before optimised code would repay the making of it. See {@link Profile#optimised}. */
    private static final String QUICK_COMPILER_ONLY = "-XX:TieredStopAtLevel=1";

    private static final Pattern STACK_FRAME = Pattern.compile("at pgring\\.\\w+\\.[\\w$.<>]+\\(");

    private final String engine;
    private final ExtensionContext testClass;
    private final Deque<AutoCloseable> owned = new ConcurrentLinkedDeque<>();
    private final Map<Pgring, Integer> logStarts = new ConcurrentHashMap<>();

    Rig(String engine, ExtensionContext testClass) {
        this.engine = engine;
        this.testClass = testClass;
    }

    public String engine() {
        return engine;
    }

    /** An entry with these settings on the default shared process. */
    public Site site(String settings) {
        return site(Profile.SPREAD, settings);
    }

    public Site site(Profile profile, String settings) {
        Pgring pgring = (profile.isCommon() ? testClass.getRoot() : testClass)
                .getStore(ExtensionContext.Namespace.create(Rig.class))
                .getOrComputeIfAbsent(
                        List.of(profile, engine), _ -> files(profile).start(), Pgring.class);
        logStarts.putIfAbsent(pgring, pgring.log().length());
        Database database = own(Database.lease());
        String name = Shared.uniqueName("site");
        pgring.reload(files -> files.database(name, entry(database, settings)));
        owned.push(() -> pgring.reload(files -> files.remove("databases", name)));
        return new Site(this, pgring, name, database);
    }

    /** An entry on a process of the test's own, which it may reconfigure or exhaust. */
    public Site ownSite(Profile profile, String settings) {
        return ownSite(own(Database.lease()), profile, settings);
    }

    /** The same in front of a server of the test's own, which it may break. */
    public Site ownSite(Postgres server, Profile profile, String settings) {
        return ownSite(own(Database.firstOf(own(server))), profile, settings);
    }

    public Site ownSite(Database database, Profile profile, String settings) {
        return new Site(this, start(files(profile).database("app", entry(database, settings))), "app", database);
    }

    /** The files of a profile on this engine, not yet started. */
    public Pgring.Builder files(Profile profile) {
        // Clients and servers speak plain TCP unless a test asks, and only RELOAD reloads, so that tests know when.
        Pgring.Builder files = Pgring.builder()
                .engine(engine)
                .jvmOptions(QUICK_COMPILER_ONLY)
                .set("server_tls_sslmode", "disable")
                .set("auto_reload", 0);
        profile.configure().accept(files);
        return files;
    }

    public Pgring start(Pgring.Builder files) {
        Pgring pgring = own(files.start());
        logStarts.put(pgring, 0);
        return pgring;
    }

    public WireClient connect(Login login) {
        WireClient client = login.connect();
        owned.push(client::drop);
        return client;
    }

    /** A connection that has not sent its StartupMessage. */
    public WireClient open(Login login) {
        return own(login.open());
    }

    public <T extends AutoCloseable> T own(T resource) {
        owned.push(resource);
        return resource;
    }

    static String entry(Database database, String settings) {
        Stream<String> defaults = Stream.of(database.target().split(" "))
                .filter(pair -> !(" " + settings).contains(" " + pair.substring(0, pair.indexOf('=') + 1)));
        return defaults.collect(Collectors.joining(" ")) + " " + settings;
    }

    /** Whatever a test does, the pooler must survive it without an internal error. */
    void checkProcesses() {
        logStarts.keySet().forEach(pgring -> {
            assertThat(pgring.isAlive()).as("pgring is running").isTrue();
            assertThat(STACK_FRAME.matcher(logSinceStart(pgring)).find())
                    .as("pgring logged a stack trace")
                    .isFalse();
        });
    }

    String logs() {
        var text = new StringBuilder();
        logStarts.keySet().forEach(pgring -> {
            List<String> lines = logSinceStart(pgring).lines().toList();
            int trace = IntStream.range(0, lines.size())
                    .filter(i -> STACK_FRAME.matcher(lines.get(i)).find())
                    .findFirst()
                    .orElse(-1);
            int from = Math.max(0, trace >= 0 ? trace - 5 : lines.size() - LOG_LINES_SHOWN);
            lines.stream()
                    .skip(from)
                    .limit(LOG_LINES_SHOWN)
                    .forEach(line -> text.append('\n').append(line));
        });
        return text.toString();
    }

    private String logSinceStart(Pgring pgring) {
        return pgring.log().substring(logStarts.get(pgring));
    }

    /** Closes everything, newest first, and returns what went wrong. */
    List<Throwable> clearUp() {
        List<Throwable> failures = new ArrayList<>();
        while (!owned.isEmpty()) {
            try {
                owned.pop().close();
            } catch (Exception | AssertionError failure) {
                failures.add(failure);
            }
        }
        return failures;
    }
}
