package pgring.e2e.login;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static pgring.e2e.rig.Checks.assertFatal;
import static pgring.e2e.rig.Checks.inParallel;
import static pgring.testkit.wire.Frontend.query;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import pgring.e2e.rig.OnEachEngine;
import pgring.e2e.rig.Profile;
import pgring.e2e.rig.Rig;
import pgring.e2e.rig.Shared;
import pgring.e2e.rig.Site;
import pgring.testkit.wire.Login;
import pgring.testkit.wire.Message;
import pgring.testkit.wire.Secrets;
import pgring.testkit.wire.WireClient;

/** Every password method with every form of stored secret, towards clients and towards servers. */
class PasswordsTest {
    private static final Profile PLAIN = Profile.SPREAD.with("auth_type", "plain");
    private static final Profile MD5 = Profile.SPREAD.with("auth_type", "md5");
    private static final Profile SCRAM = Profile.SPREAD.with("auth_type", "scram-sha-256");
    private static final String PASSWORD = "it's \"sécret\"";

    @OnEachEngine
    void plainAcceptsEveryFormOfSecret(Rig rig) {
        Site site = rig.site(PLAIN, "");
        assertAsked(rig, site, _ -> PASSWORD, "password");
        assertAsked(rig, site, role -> Secrets.md5(role, PASSWORD), "password");
        assertAsked(rig, site, _ -> Secrets.scram(PASSWORD), "password");
    }

    @OnEachEngine
    void md5UpgradesToScramForAVerifier(Rig rig) {
        Site site = rig.site(MD5, "");
        assertAsked(rig, site, _ -> PASSWORD, "md5");
        assertAsked(rig, site, role -> Secrets.md5(role, PASSWORD), "md5");
        assertAsked(rig, site, _ -> Secrets.scram(PASSWORD), "SCRAM-SHA-256");
    }

    @OnEachEngine
    void scramWorksFromAVerifierOrAPlainSecret(Rig rig) {
        Site site = rig.site(SCRAM, "");
        assertAsked(rig, site, _ -> PASSWORD, "SCRAM-SHA-256");
        assertAsked(rig, site, _ -> Secrets.scram(PASSWORD), "SCRAM-SHA-256");
        assertThat(site.tool("psql", "-XAtc", "select 1").awaitSuccess()).isEqualTo("1\n");
    }

    @OnEachEngine
    void hugeTokenServesAsPassword(Rig rig) {
        String token = "t".repeat(60_000);
        Login login = rig.site(PLAIN, "").addUser(Shared.role(), token, "");
        assertThat(rig.connect(login.password(token)).value("select 1")).isEqualTo("1");
    }

    @OnEachEngine
    void unknownUserLooksLikeAWrongPassword(Rig rig) {
        for (Profile profile : List.of(PLAIN, MD5, SCRAM)) {
            Login login = rig.site(profile, "").login();
            Message wrong = login.password("wrong").refusal();
            Message unknown = login.user("stranger").refusal();
            assertThat(unknown.comparable()).isEqualTo(wrong.comparable()).isEqualTo("E FATAL 28P01");
            assertThat(unknown.text().replace("stranger", "postgres")).isEqualTo(wrong.text());
            assertThat(wrong.text())
                    .isEqualTo("password authentication failed for user \"postgres\""
                            + (profile.equals(SCRAM) ? " (SASL authentication failed)" : ""));
            assertThat(login.database("absent").password("wrong").refusal().sqlState())
                    .isEqualTo("28P01");
            assertThat(login.database("absent").refusal().sqlState()).isEqualTo("3D000");
        }
    }

    @OnEachEngine
    void underMd5AnUnknownUserGetsTheChallengeThatMostUsersGet(Rig rig) {
        Site site = rig.ownSite(MD5, "");
        assertThat(challenge(rig, site, "stranger")).isEqualTo(challenge(rig, site, "postgres"));
        site.pgring().reload(files -> files.user("a", Secrets.scram("a")).user("b", Secrets.scram("b")));
        assertThat(challenge(rig, site, "stranger"))
                .isEqualTo(challenge(rig, site, "a"))
                .isNotEqualTo(challenge(rig, site, "postgres"));
    }

    @OnEachEngine
    void queryInPlaceOfAPasswordIsRefused(Rig rig) {
        Site site = rig.site(SCRAM, "");
        assertFatal(
                rig.open(site.login()).send(site.login().startupMessage(), query("insert into t values (1)")), "08P01");
        assertThat(site.database().rows()).isZero();
    }

    @OnEachEngine
    void serverLoginByEveryMethodFromAPlainSecret(Rig rig) {
        Site site = rig.site(MD5, "");
        for (String role : List.of(
                Shared.role("password", _ -> "pw"),
                Shared.role("md5", name -> Secrets.md5(name, "pw")),
                Shared.role("scram", _ -> Secrets.scram("pw")))) {
            assertThat(rig.connect(site.addUser(role, "pw", "").password("pw")).value("select current_user"))
                    .isEqualTo(role);
        }
    }

    @OnEachEngine
    void serverLoginFromAnMd5Hash(Rig rig) {
        String role = Shared.role("md5", name -> Secrets.md5(name, "pw"));
        Login login =
                rig.site(MD5, "").addUser(role, Secrets.md5(role, "pw"), "").password("pw");
        assertThat(rig.connect(login).value("select current_user")).isEqualTo(role);
    }

    @OnEachEngine
    void serverLoginFromAVerifierReusesTheClientsKeyAndFollowsARotation(Rig rig) {
        Site site = rig.site(SCRAM, "");
        String first = Secrets.scram("first");
        String role = Shared.role("scram", _ -> first);
        Login login = site.addUser(role, first, "");
        WireClient old = rig.connect(login.password("first"));
        assertThat(old.value("begin; select current_user")).isEqualTo(role);

        String second = Secrets.scram("second");
        site.database().sql("alter role " + role + " password '" + second + "'");
        site.addUser(role, second, "");
        assertThat(login.password("first").refusal().sqlState()).isEqualTo("28P01");
        for (int i = 0; i < 3; i++) {
            assertThat(rig.connect(login.password("second")).value("begin; select current_user"))
                    .isEqualTo(role);
        }
        old.value("commit");
        assertThat(old.value("select 1")).isEqualTo("1");
    }

    @OnEachEngine
    void forcedUserServesEveryClientFromOnePool(Rig rig) {
        String role = Shared.role("scram", _ -> Secrets.scram("pw"));
        Site site = rig.site(SCRAM, "pool_size=1 user=" + role + " password=pw");
        String who = "select current_user || pg_backend_pid()";
        Login other = site.addUser(Shared.uniqueName("guest"), "own", "");
        assertThat(rig.connect(other.password("own")).value(who))
                .isEqualTo(site.connect().value(who))
                .startsWith(role);
        assertThat(other.password("pw").refusal().sqlState()).isEqualTo("28P01");
    }

    @OnEachEngine
    void serversRefusalOfOurPasswordReachesTheClientAndNoSecretIsLogged(Rig rig) {
        Site site = rig.site(SCRAM, "");
        String role = Shared.role("scram", _ -> Secrets.scram("theirs"));
        assertThat(site.addUser(role, "ours-4711", "")
                        .password("ours-4711")
                        .refusal()
                        .comparable())
                .isEqualTo("E FATAL 28P01");
        site.pgring().awaitLog(role);
        assertThat(site.pgring().log()).doesNotContain("ours-4711");
    }

    @OnEachEngine
    void stormOfScramLoginsDerivesKeysOnceAndOffTheShard(Rig rig) {
        // So many rounds that deriving for each login would take minutes.
        Site site = rig.ownSite(
                SCRAM.with("scram_iterations", 300_000).and(files -> files.user("visitor", "pw")), "user=postgres");
        Login login = site.login().user("visitor").password("pw");
        Set<String> salts = ConcurrentHashMap.newKeySet();
        inParallel(10, _ -> {
            for (int i = 0; i < 100; i++) {
                try (WireClient client = login.connect()) {
                    salts.add(
                            new String(client.greeting().ofType('R').get(1).body(), UTF_8).replaceAll("(?s).*,s=", ""));
                }
            }
            return true;
        });
        assertThat(salts).singleElement().asString().endsWith(",i=300000");
    }

    @OnEachEngine
    void trustNeedsAKnownUserAndAnyDoesNot(Rig rig) {
        Site site = rig.ownSite(Profile.SPREAD, "user=postgres");
        assertThat(site.connect().authenticationMethod()).isEqualTo("trust");
        assertThat(site.login().user("stranger").refusal())
                .hasToString("E FATAL 28000 \"trust\" authentication failed: no such user");
        site.pgring().reload(files -> files.set("auth_type", "any"));
        assertThat(rig.connect(site.login().user("stranger")).value("select current_user"))
                .isEqualTo("postgres");
    }

    private static int challenge(Rig rig, Site site, String user) {
        Login login = site.login().user(user);
        return ByteBuffer.wrap(
                        rig.open(login).send(login.startupMessage()).read().body())
                .getInt();
    }

    private static void assertAsked(Rig rig, Site site, Function<String, String> secretOfRole, String method) {
        String role = Shared.role();
        Login login = site.addUser(role, secretOfRole.apply(role), "");
        WireClient client = rig.connect(login.password(PASSWORD));
        assertThat(client.authenticationMethod()).isEqualTo(method);
        assertThat(client.value("select current_user")).isEqualTo(role);
        assertThat(login.password(PASSWORD + "x").refusal().comparable()).isEqualTo("E FATAL 28P01");
        if (!secretOfRole.apply(role).equals(PASSWORD)) {
            assertThat(login.password(secretOfRole.apply(role)).refusal().sqlState())
                    .as("a hash is no password")
                    .isEqualTo("28P01");
        }
    }
}
