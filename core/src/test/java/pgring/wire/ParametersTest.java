package pgring.wire;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ParametersTest {
    private static final Map<String, String> ENTRIES = Map.of("b", "1", "d", "2", "f", "3");

    @ParameterizedTest
    @ValueSource(strings = {"a", "b", "c", "d", "f", "g"})
    void aChangeIsThatOfAMapAndLeavesTheOriginalAlone(String name) {
        Parameters original = Parameters.of(ENTRIES);
        Map<String, String> expected = new HashMap<>(ENTRIES);

        expected.put(name, "new");
        assertThat(original.with(name, "new")).isEqualTo(Parameters.of(expected));
        expected.remove(name);
        assertThat(original.without(name)).isEqualTo(Parameters.of(expected));
        assertThat(original.toMap()).isEqualTo(ENTRIES);
        assertThat(Parameters.NONE.with(name, "only").without(name)).isSameAs(Parameters.NONE);
    }
}
