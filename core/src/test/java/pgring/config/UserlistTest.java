package pgring.config;

import static org.assertj.core.api.Assertions.assertThat;
import static pgring.config.Configs.assertRefused;

import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class UserlistTest {
    @Test
    void readsQuotesCommentsAndExtraFields() {
        Config config = Config.parse("[users]\nlimited = pool_size=1", """
                ; one comment
                # another
                  "a ""b"" c"\t"p ""q"" ;#" "ignored"
                "empty" ""
                "twice" "old"
                "twice" "new"; rotated
                "zoë" ""\"quoted""\"
                """);

        assertThat(config.secret("a \"b\" c")).isEqualTo("p \"q\" ;#");
        assertThat(config.secret("empty")).isEmpty();
        assertThat(config.secret("twice")).isEqualTo("new");
        assertThat(config.secret("zoë")).isEqualTo("\"quoted\"");
        assertThat(config.secret("limited")).isNull();
        assertThat(config.userNames()).containsExactly("a \"b\" c", "empty", "limited", "twice", "zoë");
    }

    @Test
    void onlyTheExactNameFindsASecret() {
        Config config = Config.parse("", "\"bob\" \"one\"\n\"bo\" \"two\"\n\"bob?\" \"three\"");

        assertThat(Stream.of("bo", "bob", "bob?").map(config::secret)).containsExactly("two", "one", "three");
        assertThat(Stream.of("", "b", "bob\0one", "bob\ud800").map(config::secret))
                .containsOnlyNulls();
    }

    @Test
    void onlyTheWordAlsoAddsASecondSecret() {
        Config config = Config.parse("", """
                "rotating" "new" also "old" ; until Friday
                "third" "new" "old"
                "comment" "new" ; also "old"
                """);
        assertThat(config.secrets("rotating")).containsExactly("new", "old");
        assertThat(config.secrets("third")).containsExactly("new");
        assertThat(config.secrets("comment")).containsExactly("new");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "bob hunter2",
                "\"bob\" hunter2",
                "\"bob\"",
                "\"bob\" \"hunter2",
                "\"bob\" \"a\"hunter2\"",
                "\"bob\" \"hunter2\" also \"\"",
                "\"bob\" \"a\" also \"hunter2",
                "\"bob\" \"SCRAM-SHA-256$1:hunter2$a:b\" also \"SCRAM-SHA-256$1:other$a:b\"",
                "“bob” “hunter2”"
            })
    void aBadLineFailsTheLoadWithoutShowingIt(String line) {
        assertRefused(() -> Config.parse("", "\"ok\" \"ok\"\n" + line))
                .hasMessageStartingWith("userlist:2: ")
                .hasMessageNotContaining("hunter2");
    }
}
