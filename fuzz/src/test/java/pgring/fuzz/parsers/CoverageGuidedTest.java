package pgring.fuzz.parsers;

import com.code_intelligence.jazzer.junit.FuzzTest;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import pgring.testkit.wire.Frontend;

/** Jazzer's target, which bin/fuzz runs. The first byte of an input chooses the parser. */
class CoverageGuidedTest {
    static Stream<Arguments> examples() {
        List<Parser> parsers = Parser.all();
        return IntStream.range(0, parsers.size())
                .boxed()
                .flatMap(index -> parsers.get(index).examples().stream()
                        .map(example -> Arguments.of(Frontend.concat(new byte[] {index.byteValue()}, example))));
    }

    @MethodSource("examples")
    @FuzzTest
    void anyInputGivesAValueOrACleanError(byte[] input) {
        if (input != null && input.length > 0 && input.length <= Parser.MAX_INPUT_BYTES) {
            Parser parser = Parser.all().get((input[0] & 0xff) % Parser.all().size());
            parser.read(Arrays.copyOfRange(input, 1, input.length));
        }
    }
}
