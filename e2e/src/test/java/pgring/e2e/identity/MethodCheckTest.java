package pgring.e2e.identity;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import pgring.e2e.rig.Shared;
import pgring.testkit.Command;
import pgring.testkit.Io;
import pgring.testkit.Scratch;
import pgring.testkit.Slapd;
import pgring.testkit.wire.Secrets;

/** What {@code pgring check} says of each method. */
class MethodCheckTest {
    @Test
    void everyMethodIsTriedAndEachFaultIsNamed() {
        String user = Shared.role("scram", _ -> Secrets.scram("hunter2"));
        Path dir = Scratch.directory("check");
        try (Slapd directory = new Slapd(Shared.POOLER_IDENTITY, Map.of(user, "hunter2"));
                TokenIssuer issuer = new TokenIssuer()) {
            Path hba = Io.write(
                    dir.resolve("hba.conf"), """
                    host all all all ldap ldapserver=127.0.0.1:%1$d ldaptls=1 ldapprefix=uid= ldapsuffix=",%2$s"
                    host all all all ldap ldapserver=127.0.0.1:%1$d ldapbasedn="%2$s" ldapbinddn="%3$s" ldapbindpasswd=hunter3
                    host all all all oauth issuer=%4$s audience=a
                    host all all all oauth issuer=%4$s/other audience=a
                    host all all all gss
                    host all all all passthrough
                    """.formatted(directory.port(), Slapd.BASE, Slapd.SEARCHER, issuer.url()));
            Path ini = Io.write(dir.resolve("pgring.ini"), """
                    [databases]
                    app = %1$s
                    fetched = %1$s user=%2$s password_command='echo hunter2'
                    broken = %1$s user=visitor password_command='exit 3'
                    [pgbouncer]
                    auth_type = hba
                    auth_hba_file = %3$s
                    auth_ca_file = %4$s
                    krb_server_keyfile = %3$s
                    """.formatted(
                            Shared.POSTGRES.target("postgres"), user, hba, Shared.AUTHORITY.ca()));
            var check = new ProcessBuilder(
                    System.getProperty("pgring.root") + "/bin/pgring", "check", "--login", user, ini.toString());
            check.environment().put("PGPASSWORD", "hunter2");

            try (Command command = Command.start(check)) {
                Command.Result result = command.await();
                assertThat(result.status()).isEqualTo(1);
                assertThat(result.output())
                        .containsPattern("ok +method +ldap .*:1\\): 127.0.0.1:\\d+ answers")
                        .containsPattern("ok +method +ldap .*:1\\): " + user + " is accepted")
                        .containsPattern("warn\\w* +method +ldap .*:2\\): passwords reach the directory in clear")
                        .containsPattern("error +method +ldap .*:2\\): the directory refused ldapbinddn")
                        .containsPattern("ok +method +oauth .*:3\\): .* publishes its keys: 1")
                        .containsPattern("error +method +oauth .*:4\\)")
                        .containsPattern("error +method +gss .* is not a key table")
                        .containsPattern("ok +method +passthrough to app: the server checked")
                        .containsPattern("error +database +broken .* password_command ended with status 3")
                        .doesNotContain("hunter", "nobody can log in");
            }
        }
    }
}
