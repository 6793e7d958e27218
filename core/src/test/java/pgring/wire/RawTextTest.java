package pgring.wire;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RawTextTest {
    @Test
    void utf8ReadsAsItself() {
        assertThat(RawText.name("caf\303\251")).isEqualTo("café");
    }

    /** Latin-1, a cut character, U+FFFD itself, and the UTF-8 of a character that stands for a byte. */
    @ParameterizedTest
    @ValueSource(strings = {"caf\351", "\303\251\303", "\357\277\275", "caf\364\217\273\251"})
    void anyBytesSurviveTheRoundTrip(String raw) {
        assertThat(RawText.raw(RawText.name(raw))).isEqualTo(raw);
    }
}
