package pgring.statements;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.IntStream;
import org.agrona.concurrent.UnsafeBuffer;
import org.junit.jupiter.api.Test;
import pgring.wire.Frame;
import pgring.wire.MessageWriter;

class SharedParseTest {
    private static final int DATE = 1082;
    private static final int TIMESTAMP = 1114;

    private final SharedParse shared = new SharedParse();

    @Test
    void everyFifthReadAndTheLastParseForThemselves() {
        assertThat(IntStream.range(0, 13).filter(i -> !SharedParse.spares(i, 13)))
                .containsExactly(0, 5, 10, 12);
    }

    @Test
    void typesThatChangeWithinARunAreNoticed() {
        describe(true, DATE);
        describe(false, DATE);
        describe(true, TIMESTAMP);
        assertThat(shared.disagrees()).isFalse();

        describe(false, DATE);
        describe(false, DATE);
        assertThat(shared.disagrees()).isTrue();

        shared.beginBatch();
        assertThat(shared.disagrees()).isFalse();
    }

    @Test
    void textWithAStringIsParsedForEachRead() {
        assertThat(suits("select a from t where b = $1")).isTrue();
        assertThat(suits("select 'now'::timestamp")).isFalse();
        assertThat(suits("select $$now$$::timestamp")).isFalse();
        assertThat(suits("select $a1$now$a1$::timestamp")).isFalse();
    }

    private static boolean suits(String sql) {
        return SharedParse.suits(new UnsafeBuffer((sql + "\0").getBytes(UTF_8)), 0, sql.length());
    }

    private void describe(boolean firstOfRun, int type) {
        byte[] bytes = new MessageWriter().begin('t').int16(1).int32(type).end().toBytes();
        Frame frame = new Frame();
        frame.wrap(new UnsafeBuffer(bytes), 0, bytes.length);
        shared.onDescription(firstOfRun, frame);
    }
}
