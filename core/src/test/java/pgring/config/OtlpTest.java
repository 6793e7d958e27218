package pgring.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class OtlpTest {
    @Test
    void headersMayBePercentEncoded() {
        assertThat(Otlp.headers("Authorization=Basic%20a+b==, x-team = db"))
                .isEqualTo(Map.of("Authorization", "Basic a+b==", "x-team", "db"));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "otlp_endpoint = localhost:4318",
                "otlp_endpoint = http://me:hunter2@localhost",
                "otlp_headers = hunter2",
                "otlp_headers = key=hunter2%0a",
                "otlp_headers = key=hunter2%"
            })
    void aBadValueIsRefusedWithoutBeingQuoted(String line) {
        assertThatThrownBy(() -> Config.parse("[pgbouncer]\nauth_type = any\n" + line, ""))
                .hasMessageContaining("otlp_")
                .hasMessageNotContaining("hunter2");
    }
}
