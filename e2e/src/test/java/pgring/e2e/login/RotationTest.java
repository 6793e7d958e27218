package pgring.e2e.login;

import static org.assertj.core.api.Assertions.assertThat;
import static pgring.e2e.rig.Checks.eventually;
import static pgring.e2e.rig.Checks.inParallel;

import java.nio.file.Path;
import java.util.Map;
import pgring.e2e.rig.OnEachEngine;
import pgring.e2e.rig.Profile;
import pgring.e2e.rig.Rig;
import pgring.e2e.rig.Shared;
import pgring.e2e.rig.Site;
import pgring.testkit.Io;
import pgring.testkit.Scratch;
import pgring.testkit.wire.Login;
import pgring.testkit.wire.Secrets;

/** Passwords that change while pgring runs. */
class RotationTest {
    private static final Profile PROFILE = Profile.SPREAD
            .with("auth_type", "scram-sha-256")
            .and(files -> files.environment("SERVER_PASSWORD", "from-env"));

    @OnEachEngine
    void aRefusedPasswordIsFetchedAgainAtOnceAndOnlyOnce(Rig rig) {
        Path dir = Scratch.directory("password");
        Io.write(dir.resolve("token"), "first-4711\n");
        String role = Shared.role("scram", _ -> Secrets.scram("first-4711"));
        Site site = rig.site(
                PROFILE, "user=%s password_command='cd %s; echo $PGUSER >>runs; cat token'".formatted(role, dir));
        site.holder();
        site.holder();
        assertThat(Io.read(dir.resolve("runs")).lines()).containsExactly(role);

        Io.write(dir.resolve("token"), "second-4711\n");
        Shared.POSTGRES.sql("alter role " + role + " password 'second-4711'");
        inParallel(4, _ -> site.holder());
        assertThat(Io.read(dir.resolve("runs")).lines()).hasSize(2);
        assertThat(site.pgring().log()).doesNotContain("-4711");
    }

    @OnEachEngine
    void aPasswordIsRenewedBeforeAnybodyWaitsForIt(Rig rig) {
        Path runs = Scratch.directory("password").resolve("runs");
        String role = Shared.role("scram", _ -> Secrets.scram("pw"));
        rig.site(PROFILE, "user=%s password_lifetime=2 password_command='echo >>%s; echo pw'".formatted(role, runs))
                .holder();
        eventually(() -> assertThat(Io.read(runs).lines()).hasSizeGreaterThan(1));
    }

    @OnEachEngine
    void aUsersLineMayNameAFileOrAVariable(Rig rig) {
        Site site = rig.site(PROFILE, "");
        Path file = Io.write(Scratch.directory("password").resolve("token"), "from-file");
        Map.of("from-file", "password_file=" + file, "from-env", "password_env=SERVER_PASSWORD")
                .forEach((password, source) -> {
                    String role = Shared.role("scram", _ -> Secrets.scram(password));
                    Login login = site.addUser(role, "the client's", source);
                    assertThat(rig.connect(login.password("the client's")).value("select current_user"))
                            .isEqualTo(role);
                    assertThat(login.password(password).refusal().sqlState()).isEqualTo("28P01");
                });
    }

    @OnEachEngine
    void bothOfTwoSecretsWorkWhicheverTheServerHas(Rig rig) {
        String role = Shared.role("scram", _ -> Secrets.scram("old"));
        String userlist = "\"postgres\" \"secret\"\n\"%s\" \"new\" also \"old\"".formatted(role);
        Site site = rig.ownSite(PROFILE.and(files -> files.file("userlist.txt", userlist)), "");
        Login login = site.login().user(role);
        assertThat(rig.connect(login.password("new")).value("begin; select current_user"))
                .isEqualTo(role);
        Shared.POSTGRES.sql("alter role " + role + " password 'new'");
        assertThat(rig.connect(login.password("old")).value("begin; select current_user"))
                .isEqualTo(role);
        assertThat(login.password("older").refusal().sqlState()).isEqualTo("28P01");
    }
}
