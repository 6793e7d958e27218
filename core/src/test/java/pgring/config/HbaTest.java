package pgring.config;

import static org.assertj.core.api.Assertions.assertThat;
import static pgring.config.Configs.assertRefused;
import static pgring.config.Configs.global;
import static pgring.config.Configs.write;

import java.net.InetAddress;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class HbaTest {
    private static final String RULES = """
            local       all          root                          peer
            local       sameuser     all                           trust
            host        all          banned      all               reject  # first match wins
            hostgssenc  all          all         all               trust
            hostssl     a, b         all         10.0.0.0/8        cert
            hostnossl   a            all         10.0.0.0 255.0.0.0 password
            host        "all"        "x ""y"" z" 0.0.0.0/0         md5
            host        replication  standby     fd00::/8          scram-sha-256
            host        all          standby     ::/0              md5
            """;

    @TempDir
    Path dir;

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            any         | root    |          | false | false | PEER
            any         | root    | 10.0.0.1 | false | false | REJECT
            bob         | bob     |          | false | false | TRUST
            sameuser    | bob     |          | false | false | REJECT
            a           | banned  | 10.0.0.1 | true  | false | REJECT
            b           | bob     | 10.9.9.9 | true  | false | CERT
            b           | bob     | 10.9.9.9 | false | false | REJECT
            a           | bob     | 10.9.9.9 | false | false | PLAIN
            a           | bob     | 11.0.0.0 | false | false | REJECT
            a           | bob     |          | false | false | REJECT
            all         | x "y" z | 1.2.3.4  | false | false | MD5
            other       | x "y" z | 1.2.3.4  | false | false | REJECT
            all         | x "y" z | ::1      | false | false | REJECT
            any         | standby | fd00::1  | false | true  | SCRAM_SHA_256
            any         | standby | fe00::1  | false | true  | REJECT
            replication | standby | fd00::1  | false | false | MD5
            """)
    void theFirstMatchingLineDecides(
            String database, String user, String address, boolean tls, boolean physical, AuthMethod expected) {
        InetAddress from = address == null ? null : InetAddress.ofLiteral(address);

        assertThat(load(RULES, "").authRule(database, user, from, tls, physical).method())
                .isEqualTo(expected);
    }

    @Test
    void aRuleKnowsItsLine() {
        Config config = load(RULES, "");

        assertThat(local(config, "bob").place()).endsWith("hba.conf:2");
        assertThat(config.authRule("a", "bob", null, false, false)).isEqualTo(AuthRule.NO_MATCH);
    }

    @ParameterizedTest
    @ValueSource(strings = {"any", "trust", "plain", "md5", "scram-sha-256", "cert"})
    void withoutHbaTheTypeIsTheMethod(String type) {
        Config config = global("client_tls_sslmode = verify-full\nauth_type = " + type);

        assertThat(local(config, "bob").method().keyword()).isEqualTo(type);
    }

    @Test
    void nameFilesAreRelativeToTheFileThatMentionsThem() {
        Path staff = write(dir.resolve("lists/staff"), "ann, bob # and\n\n\"c d\" @more\n");
        Path more = write(dir.resolve("lists/more"), "eve");
        Config config = load("local all @lists/staff trust", "");

        assertThat(List.of("ann", "bob", "c d", "eve"))
                .allMatch(user -> local(config, user).method() == AuthMethod.TRUST);
        assertThat(local(config, "and")).isEqualTo(AuthRule.NO_MATCH);
        assertThat(config.files()).contains(staff, more);

        write(more, "@staff");
        assertRefused(() -> load("local all @lists/staff trust", "")).hasMessageContaining("nested more than 10 deep");
    }

    @Test
    void aMapReplacesTheRuleThatNamesMustBeEqual() {
        Config config = load(
                "local mapped all peer map=\"ops\"\nlocal all all peer",
                "ops root postgres\nops \"Ada B\" all\nops joe \"all\"\nother eve postgres");
        AuthRule mapped = local(config, "mapped");
        AuthRule direct = local(config, "direct");

        assertThat(config.permits(mapped, "root", "postgres")).isTrue();
        assertThat(config.permits(mapped, "Ada B", "anyone")).isTrue();
        assertThat(config.permits(mapped, "root", "root")).isFalse();
        assertThat(config.permits(mapped, "joe", "anyone")).isFalse();
        assertThat(config.permits(mapped, "eve", "postgres")).isFalse();
        assertThat(config.permits(direct, "root", "root")).isTrue();
        assertThat(config.permits(direct, "root", "postgres")).isFalse();
    }

    @Test
    void anAddressWithBitsOutsideItsMaskAdmitsNobodyAndSaysSo() {
        Config config = load("host all all 10.1.2.3/8 trust", "");

        assertThat(config.authRule("a", "b", InetAddress.ofLiteral("10.1.2.3"), false, false))
                .isEqualTo(AuthRule.NO_MATCH);
        assertThat(config.notices()).singleElement().asString().contains("hba.conf:1: this rule matches nobody");
    }

    @Test
    void aRefusalWithBitsOutsideItsMaskRefusesTheWholeRange() {
        Config config = load("host all all 10.1.2.3/8 reject\nhost all all all trust", "");

        assertThat(config.authRule("a", "b", InetAddress.ofLiteral("10.9.9.9"), false, false)
                        .method())
                .isEqualTo(AuthMethod.REJECT);
        assertThat(config.authRule("a", "b", InetAddress.ofLiteral("11.1.2.3"), false, false)
                        .method())
                .isEqualTo(AuthMethod.TRUST);
    }

    @Test
    void theFileIsReadOnceAuthTypeAsksForIt() {
        Config off = global("auth_hba_file = " + write(dir.resolve("hba.conf"), "local all all peer"));

        assertThat(off.notices()).singleElement().asString().contains("auth_hba_file is not read");
        assertThat(local(off.with("auth_type", "hba"), "bob").method()).isEqualTo(AuthMethod.PEER);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            hosts all all all trust                      | "hosts" is not one of
            host all +staff all reject                   | +groups
            host all /^a all reject                      | regular expressions
            host samerole all all reject                 | samerole
            host ALL all all reject                      | write the keyword in lower case
            host all all db.example.com reject           | host names
            host all all 10.0.0.1 reject                 | needs a prefix such as /32
            host all all 10.0.0.0 ffff:: reject          | not both IPv4 or both IPv6
            host all all 010.0.0.0/8 reject              | is not an IP address
            host all all 10.0.0.0/ reject                | is not a whole number
            host all all all                             | expected an authentication method
            host all all all ldap ldapbindpasswd=hunter2 | the option ldapserver is needed
            host all all all radius radiussecrets=hunter2 | the method "radius" is not supported
            hostssl all all all md5 clientcert=hunter2   | the option "clientcert" is not supported
            local all all peer map=absent                | defines no map "absent"
            local all all md5 map=ops                    | works only with the methods cert, peer, oauth and gss
            local all @absent trust                      | no such file
            local all "open trust                        | the closing " is missing
            """)
    void aLineThatCannotBeHonouredFailsTheLoad(String line, String cause) {
        assertRefused(() -> load("# rules\n" + line, "ops a b"))
                .hasMessageContaining("hba.conf:2: ")
                .hasMessageContaining(cause)
                .hasMessageNotContaining("hunter2");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "ops root",
                "ops root a b",
                "ops /^(.*$ a",
                "ops /a \\1",
                "ops /[[:alpha:]] a",
                "ops a /b",
                "ops root +staff"
            })
    void soDoesABadIdentLine(String line) {
        assertRefused(() -> load("", line)).hasMessageContaining("ident.conf:1: ");
    }

    private Config load(String hba, String ident) {
        return global("auth_type = hba\nauth_hba_file = " + write(dir.resolve("hba.conf"), hba) + "\nauth_ident_file = "
                + write(dir.resolve("ident.conf"), ident));
    }

    private static AuthRule local(Config config, String databaseAndUser) {
        return config.authRule(databaseAndUser, databaseAndUser, null, false, false);
    }
}
