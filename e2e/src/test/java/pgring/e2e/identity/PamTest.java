package pgring.e2e.identity;

import static org.assertj.core.api.Assertions.assertThat;
import static pgring.e2e.rig.Checks.eventuallyEquals;

import java.nio.file.Path;
import pgring.e2e.rig.OnEachEngine;
import pgring.e2e.rig.Profile;
import pgring.e2e.rig.Rig;
import pgring.e2e.rig.Shared;
import pgring.e2e.rig.Site;
import pgring.testkit.IdentityTools;
import pgring.testkit.Io;
import pgring.testkit.Pgring;
import pgring.testkit.Scratch;
import pgring.testkit.wire.Login;
import pgring.testkit.wire.Secrets;

/** Logins that Linux-PAM judges. pam_wrapper gives it a configuration of the test's own. */
class PamTest {
    @OnEachEngine
    void thePasswordAndTheAccountMustBothPass(Rig rig) {
        String user = Shared.role("scram", _ -> Secrets.scram("sécret"));
        Path services = Scratch.directory("pam");
        // The module's account check passes for the one service that a user's line names.
        Path accounts = Io.write(
                Scratch.directory("pam").resolve("accounts"), user + ":sécret:pgbouncer\nbarred:sécret:sshd\n");
        String module = IdentityTools.libraries().resolve("pam_wrapper/pam_matrix.so") + " passdb=" + accounts;
        Io.write(
                services.resolve("pgbouncer"),
                "auth required " + module + " verbose\naccount required " + module + "\n");
        Io.write(services.resolve("broken"), "auth required /nonexistent/module.so\n");
        Site site = rig.ownSite(Profile.SPREAD.with("auth_type", "pam").and(files -> preload(files, services)), "");
        Login login = site.login().user(user).password("sécret");

        assertThat(rig.connect(login).value("select current_user")).isEqualTo(user);
        assertThat(login.password("wrong").refusal())
                .hasToString("E FATAL 28P01 PAM authentication failed for user \"" + user + "\"");
        assertThat(login.user("stranger").refusal().sqlState()).isEqualTo("28P01");
        assertThat(login.user("barred").refusal().sqlState()).isEqualTo("28P01");
        site.pgring().awaitLog("pam_acct_mgmt");

        site.pgring().rewrite(files -> files.set("auth_pam_options", "pamservice=broken"));
        site.pgring().signal("HUP");
        eventuallyEquals("08006", () -> login.user("barred").refusal().sqlState());
    }

    /** Skips the launcher, since pam_wrapper leaves a directory in /tmp for each program that it is loaded into. */
    private static void preload(Pgring.Builder files, Path services) {
        files.environment("PAM_WRAPPER", "1")
                .environment("PAM_WRAPPER_SERVICE_DIR", services.toString())
                .environment(
                        "WRAPPER",
                        IdentityTools.libraries().resolve("libpam_wrapper.so").toString())
                .wrapper("sh", "-c", """
                        LD_PRELOAD=$WRAPPER exec "$JAVA_HOME/bin/java" -XX:TieredStopAtLevel=1 -XX:+UseSerialGC \\
                          -jar "${0%/bin/pgring}/dist/target/pgring.jar" "$@"
                        """);
    }
}
