package pgring.handover;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnixDomainSocketAddress;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import pgring.wire.Parameters;
import pgring.wire.ProtocolViolation;

class FieldsTest {
    @Test
    void everyKindOfValueComesBackAsItWas() {
        var ip = new InetSocketAddress(InetAddress.ofLiteral("::1"), 6432);
        var unix = UnixDomainSocketAddress.of("/run/pgring/.s.PGSQL.6432");
        Parameters settings = Parameters.of(Map.of("work_mem", "7MB", "app.name", Parameters.raw("é")));
        List<String> texts = List.of("", "\u00ff\0", "名\udc80");

        Fields read = Fields.parse(new Fields()
                .put("number", Long.MIN_VALUE)
                .putAll("text", texts)
                .put("inner", new Fields().put("ip", ip).put("unix", unix).put("settings", settings))
                .toBytes());

        assertThat(read.number("number")).isEqualTo(Long.MIN_VALUE);
        assertThat(read.texts("text")).isEqualTo(texts);
        assertThat(read.nested("inner").address("ip")).isEqualTo(ip);
        assertThat(read.nested("inner").address("unix")).isEqualTo(unix);
        assertThat(read.nested("inner").parameters("settings")).isEqualTo(settings);
    }

    @Test
    void whatAnEarlierReleaseDidNotWriteIsEmptyAndALaterOnesKindIsUnknown() {
        Fields read = Fields.parse(new Fields().put("kind", "NEWER").toBytes());

        assertThat(Kind.of(read)).isEqualTo(Kind.UNKNOWN);
        assertThat(read.nested("absent").text("absent")).isEmpty();
        assertThat(read.flag("absent")).isFalse();
        assertThat(read.parameters("absent")).isEqualTo(Parameters.NONE);
    }

    @Test
    void aRecordThatIsCutShortIsRefused() {
        byte[] whole = new Fields().put("inner", new Fields().put("number", 1)).toBytes();
        for (int length = 1; length < whole.length; length++) {
            byte[] cut = Arrays.copyOf(whole, length);
            assertThatThrownBy(() -> Fields.parse(cut)).isInstanceOf(ProtocolViolation.class);
        }
    }
}
