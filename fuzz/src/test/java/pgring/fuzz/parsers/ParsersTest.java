package pgring.fuzz.parsers;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.junit.jupiter.api.Assertions.assertTimeoutPreemptively;

import java.time.Duration;
import java.util.List;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.RandomDistribution;
import net.jqwik.api.lifecycle.AddLifecycleHook;
import pgring.fuzz.Campaign;

class ParsersTest {
    /** Far above any honest reading, so that only a parser that never ends reaches it. */
    private static final Duration HANG = Duration.ofSeconds(30);

    private static final List<String> AWKWARD = List.of(
            "\0",
            "\n",
            "\r",
            " ",
            "\"",
            "'",
            "\\",
            ",",
            "=",
            ":",
            "/",
            "[",
            "]",
            "%",
            "$",
            "-1",
            "1e999",
            "NaN",
            "2147483648",
            "99999999999999999999",
            "\377",
            "\303",
            "\177\377\377\377",
            "\377\377\377\377",
            "\0\0\0\0",
            "\77\377\377\377",
            "x".repeat(300));

    /** Puts bytes in the place of some, at a position given in ten-thousandths of the input's length. */
    record Edit(int position, int removed, String inserted) {
        void applyTo(StringBuilder input) {
            int start = input.length() * position / 10_000;
            input.replace(start, Math.min(input.length(), start + removed), inserted);
        }
    }

    record Input(Parser parser, String bytes) {
        @Override
        public String toString() {
            StringBuilder text = new StringBuilder(parser + ": ");
            bytes.chars().forEach(c -> text.append(c >= ' ' && c < 127 ? (char) c : "\\%02x".formatted(c)));
            return text.toString();
        }
    }

    @Provide
    Arbitrary<Input> damagedExamples() {
        Arbitrary<String> inserted = Arbitraries.oneOf(
                Arbitraries.of(AWKWARD),
                Arbitraries.strings().withCharRange('\0', '\377').ofMaxLength(3));
        Arbitrary<Integer> position =
                Arbitraries.integers().between(0, 10_000).withDistribution(RandomDistribution.uniform());
        Arbitrary<Edit> edit = Arbitraries.oneOf(
                Combinators.combine(position, Arbitraries.of(0, 1, 4, 20, 10_000), inserted)
                        .as(Edit::new),
                Combinators.combine(position, inserted).as((at, bytes) -> new Edit(at, bytes.length(), bytes)));
        return Combinators.combine(
                        Arbitraries.of(Parser.all()),
                        Arbitraries.integers().between(0, 59),
                        edit.list().ofMaxSize(4))
                .as(ParsersTest::damage);
    }

    private static Input damage(Parser parser, int choice, List<Edit> edits) {
        byte[] example = parser.examples().get(choice % parser.examples().size());
        StringBuilder bytes = new StringBuilder(new String(example, ISO_8859_1));
        edits.forEach(edit -> edit.applyTo(bytes));
        return new Input(parser, bytes.toString());
    }

    @AddLifecycleHook(Campaign.class)
    @Property(tries = 10_000, edgeCases = EdgeCasesMode.NONE)
    void anyInputGivesAValueOrACleanError(@ForAll("damagedExamples") Input input) {
        assertTimeoutPreemptively(HANG, () -> input.parser().read(input.bytes().getBytes(ISO_8859_1)));
    }
}
