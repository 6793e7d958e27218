package pgring.config;

import static org.assertj.core.api.Assertions.assertThat;
import static pgring.config.Configs.assertRefused;
import static pgring.config.Configs.global;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MethodOptionsTest {
    @Test
    void anLdapUrlStandsForTheOtherOptions() {
        assertThat(options("ldap", "ldapurl=\"ldaps://[::1]/o=A%20B,c=x?cn?sub\""))
                .isEqualTo(
                        options(
                                "ldap",
                                "ldapserver=::1 \"ldapscheme\"=ldaps ,ldapbasedn=\"o=A B,c=x\" ldapport=636 ldapsearchattribute=cn"));
    }

    @Test
    void aNameIsOnlyEverAValue() {
        LdapOptions simple = (LdapOptions) options("ldap", "ldapserver=h ldapprefix=uid= ldapsuffix=\",dc=x\"");
        LdapOptions searching = (LdapOptions) options("ldap", "ldapserver=h ldapbasedn=dc=x ldapbindpasswd=hunter2");
        assertThat(simple.dnOf("a,ou=b+c")).isEqualTo("uid=a\\,ou\\=b\\+c,dc=x");
        assertThat(searching.search().filterFor("*)(\\$username")).isEqualTo("(uid=\\2a\\29\\28\\5c$username)");
        assertThat(searching.toString()).doesNotContain("hunter2");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ldap  | ldapserver=h                                          | needs ldapbasedn, ldapprefix or ldapsuffix
            ldap  | ldapserver=h ldapprefix=a ldapbindpasswd=hunter2      | cannot be mixed
            ldap  | ldapserver=h ldapbasedn=dc=x ldapsearchfilter=(uid=a) | lacks $username
            ldap  | ldapserver=h ldapbasedn=dc=x ldapbindpasswd=a hunter2 | expected options as name=value
            ldap  | ldapserver=h ldapbasedn=x                             | not a distinguished name
            ldap  | ldapserver=h ldapprefix=a ldaptls=maybe               | ldaptls
            ldap  | ldapserver=h ldapprefix=a ldaptsl=1                   | "ldaptsl" is not supported
            ldap  | ldapurl=http://h                                      | ldapurl: expected
            pam   | pamservice=../x                                       | not the name of a service
            oauth | issuer=https://i                                      | audience is needed
            oauth | issuer=http://i audience=a                            | must be an https:// URL
            oauth | issuer=https://i audience=a map=absent                | defines no map
            gss   | include_realm=0                                       | needs krb_server_keyfile
            """)
    void optionsThatCannotBeHonouredFailTheLoad(String method, String text, String cause) {
        assertRefused(() -> options(method, text)).hasMessageContaining(cause).hasMessageNotContaining("hunter2");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            password_command=x                 | needs user=
            user=u password=a password_file=/b | only one of
            """)
    void soDoesAnAmbiguousPasswordSource(String entry, String cause) {
        assertRefused(() -> Configs.database("host=h " + entry)).hasMessageContaining(cause);
    }

    @Test
    void aRegularExpressionMapsOnlyWhatItMatches() {
        Ident ident = Ident.parse(Line.split("ident", "m /^(.*)@corp\\.test$ \\1\nm /^root$ all"));
        assertThat(ident.permits("m", "ada@corp.test", "ada")).isTrue();
        assertThat(ident.permits("m", "root", "ada")).isTrue();
        assertThat(List.of("bob@corp.test", "ada@corp.test.evil", "ada@corp.test\n", "all@corp.test", "root\r"))
                .noneMatch(name -> ident.permits("m", name, "ada"));
    }

    private static MethodOptions options(String method, String text) {
        return global("auth_type = " + method + "\nauth_" + method + "_options = " + text)
                .authRules()
                .getFirst()
                .options();
    }
}
