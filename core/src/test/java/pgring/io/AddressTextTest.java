package pgring.io;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.InetAddress;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class AddressTextTest {
    @ParameterizedTest
    @ValueSource(
            strings = {
                "10.0.0.1",
                "::",
                "::1",
                "1::",
                "10::10",
                "1:0:2:3:4:5:6:7",
                "1::2:0:0:3:4",
                "1:0:0:2::3",
                "fe80::%1"
            })
    void addressIsWrittenInItsCanonicalForm(String canonical) {
        assertThat(AddressText.of(InetAddress.ofLiteral(canonical))).isEqualTo(canonical);
    }
}
