package pgring.fuzz.differential;

import static net.jqwik.api.Arbitraries.frequency;
import static net.jqwik.api.Arbitraries.frequencyOf;
import static net.jqwik.api.Arbitraries.just;
import static net.jqwik.api.Combinators.combine;

import java.util.Arrays;
import java.util.List;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Tuple;

/** Generates conversations as text. Each keeps to a few topics, so that its statements meet each other. */
final class Conversations {
    /** Stands for the client's name, at the start of a further turn of the same client. */
    private static final String NEXT_TURN = "\n@: ";

    private Conversations() {}

    static Arbitrary<Conversation> any() {
        List<String> state = List.of("{state}");
        return Arbitraries.oneOf(
                about(8, 1, Sql.QUERIES, Sql.TRANSACTIONS),
                about(8, 0, Sql.QUERIES, Sql.DEALLOCATIONS, Sql.TRANSACTIONS),
                about(8, 0, Sql.SCHEMA_CHANGES, Sql.SCHEMA_CHANGES, Sql.TRANSACTIONS),
                about(1, 0, Sql.SETTINGS, Sql.SETTINGS, Sql.SETTINGS, Sql.TRANSACTIONS, state),
                about(1, 0, Sql.PINS, Sql.PINS, Sql.PINS, Sql.TRANSACTIONS),
                about(1, 0, Sql.NOTIFICATIONS, Sql.NOTIFICATIONS, Sql.NOTIFICATIONS, Sql.TRANSACTIONS),
                about(2, 8, Sql.QUERIES, Sql.TRANSACTIONS),
                withStartupValues(about(2, 0, Sql.RESETS, Sql.RESETS, Sql.RESETS, Sql.TRANSACTIONS, state)),
                about(2, 0, Sql.ROUTINES, Sql.ROUTINES, Sql.ROUTINES, Sql.TRANSACTIONS, state),
                about(
                        4,
                        1,
                        Sql.QUERIES,
                        Sql.TRANSACTIONS,
                        Sql.SCHEMA_CHANGES,
                        Sql.DEALLOCATIONS,
                        Sql.SETTINGS,
                        Sql.PINS,
                        Sql.NOTIFICATIONS));
    }

    @SafeVarargs
    private static Arbitrary<Conversation> about(int statementWeight, int copyWeight, List<String>... topics) {
        Arbitrary<String> sql = Arbitraries.of(Arrays.asList(topics)).flatMap(Arbitraries::of);
        Arbitrary<String> messages = frequencyOf(
                Tuple.of(4, sql.list().ofMinSize(1).ofMaxSize(3).map(all -> "query " + String.join("; ", all))),
                Tuple.of(4, sql.map(one -> "query " + one)),
                Tuple.of(3, sql.map(one -> "parse - " + one + " | bind - - | describe-portal - | execute -")),
                Tuple.of(2 * statementWeight, statementMessages(sql)),
                Tuple.of(2, Arbitraries.of("sync", "sync", "sync", "flush")),
                Tuple.of(1, rareMessages()),
                Tuple.of(copyWeight, copy()));
        Arbitrary<String> pipeline = frequency(Tuple.of(5, 1), Tuple.of(3, 2), Tuple.of(2, 4), Tuple.of(1, 8))
                .flatMap(size -> messages.list().ofSize(size))
                .map(all -> String.join(" | ", all));
        Arbitrary<String> speech = frequencyOf(
                Tuple.of(24, pipeline.map(all -> all.matches("query [^|]*") ? all : all + " | sync")),
                Tuple.of(5, pipeline),
                Tuple.of(1, Arbitraries.of(Sql.STARTUP).map(parameter -> "connect " + parameter)),
                Tuple.of(1, Arbitraries.of("terminate", "vanish")));
        Arbitrary<String> client = Arbitraries.of("A", "A", "A", "A", "B", "B", "C");
        Arbitrary<String> split = frequencyOf(
                Tuple.of(3, just("")),
                Tuple.of(1, Arbitraries.integers().between(1, 60).map(size -> "/" + size)));
        Arbitrary<String> turn =
                combine(client, split, speech).as((name, pieces, said) -> ("@: " + said).replace("@", name + pieces));
        Arbitrary<String> opening = fill(
                "A: parse a %s | sync | parse b %s | sync | parse p %s | sync\nB: parse a %s | sync | parse b %1$s | sync",
                sql, sql, Arbitraries.of(Sql.WITH_PARAMETER), sql);
        return combine(opening, turn.list().ofMinSize(12).ofMaxSize(50))
                .as((first, rest) -> first + "\n" + String.join("\n", rest))
                .map(KnownDifferences::withoutNestedStatementNames)
                .map(Conversation::parse)
                .withoutEdgeCases();
    }

    private static Arbitrary<Conversation> withStartupValues(Arbitrary<Conversation> conversations) {
        Arbitrary<String> startup = Arbitraries.of(Sql.STARTUP);
        return fill(
                        "A: connect %s %s\nB: connect %s\n%s",
                        startup, startup, startup, conversations.map(String::valueOf))
                .map(Conversation::parse);
    }

    /** Statement p takes a parameter and the others none, so that most Binds fit. */
    private static Arbitrary<String> statementMessages(Arbitrary<String> sql) {
        Arbitrary<String> name = Arbitraries.of("a", "a", "a", "b", "b", "c", "-");
        Arbitrary<String> anyName = Arbitraries.of("a", "b", "c", "p", "-");
        Arbitrary<String> parse = Arbitraries.of("parse", "parse", "parse-int4", "parse-int8");
        Arbitrary<String> value = Arbitraries.of(Sql.VALUES);
        return frequencyOf(
                Tuple.of(3, fill("parse %s %s", name, sql)),
                Tuple.of(5, fill("close %1$s | parse %1$s %2$s | describe %1$s", name, sql)),
                Tuple.of(3, fill("close %1$s | parse %1$s %2$s | bind - %1$s | execute -", name, sql)),
                Tuple.of(8, fill("bind - %s%s | execute -", name, Arbitraries.of("", " | describe-portal -"))),
                Tuple.of(2, fill("close p | %s p %s", parse, Arbitraries.of(Sql.WITH_PARAMETER))),
                Tuple.of(3, fill("bind - p %s | execute -", value)),
                Tuple.of(1, fill("parse - %s | bind - - %s | execute -", Arbitraries.of(Sql.WITH_PARAMETER), value)),
                Tuple.of(2, fill("describe %s", anyName)),
                Tuple.of(1, fill("close %s", anyName)),
                Tuple.of(1, fill("bind %s %s", Arbitraries.of("x", "-"), anyName)),
                Tuple.of(1, fill("bind x %s | execute x 2", name)),
                Tuple.of(1, fill("bind-binary-results %s | execute -", name)),
                Tuple.of(
                        2, fill("%s", Arbitraries.of("execute x 2", "execute x", "execute - 1", "describe-portal x"))));
    }

    /** Function 177 adds two integers, and 154 divides them. */
    private static Arbitrary<String> rareMessages() {
        return Arbitraries.of(
                "call 177 20 22",
                "call 154 1 0",
                "query",
                "close-portal x",
                "close-portal -",
                "copydata 7",
                "copydone",
                "copyfail");
    }

    private static Arbitrary<String> copy() {
        Arbitrary<String> start = Arbitraries.of(
                "query copy copied from stdin",
                "query select 1; copy copied from stdin; select 2",
                "query copy deferred from stdin",
                "query copy nowhere from stdin",
                "parse - copy copied from stdin | bind - - | execute -",
                "parse - copy copied from stdin | bind - - | execute - | sync",
                "close k | parse k copy deferred from stdin | bind - k | execute - | sync");
        Arbitrary<String> data = Arbitraries.of(
                        "copydata 1", "copydata 2", "copydata 3", Messages.BAD_ROW, "sync", "flush")
                .list()
                .ofMaxSize(3)
                .map(all -> String.join("", all.stream().map(one -> one + " | ").toList()));
        Arbitrary<String> end = Arbitraries.of("copydone", "copydone | sync", "copydone | sync", "copyfail | sync");
        return fill("%s%s%s%s", start, Arbitraries.of(" | ", NEXT_TURN), data, end);
    }

    @SafeVarargs
    private static Arbitrary<String> fill(String template, Arbitrary<String>... parts) {
        return combine(Arrays.asList(parts)).as(values -> String.format(template, values.toArray()));
    }
}
