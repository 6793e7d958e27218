package pgring.fuzz.differential;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.ShrinkingMode;
import net.jqwik.api.Tuple;
import net.jqwik.api.lifecycle.AddLifecycleHook;
import net.jqwik.api.lifecycle.AfterContainer;
import net.jqwik.api.lifecycle.BeforeContainer;
import pgring.fuzz.Campaign;

/** The differential fuzzer for clients that speak at once. */
class CrowdTest {
    private static final List<String> QUIET = List.of(
            "select $1::int",
            "select -$1::int, a from t",
            "select $1::int from t where false",
            "select 'it''s; ' || $1::int as \"a;b\"",
            "select $1::int -- a comment",
            "select generate_series($1::int, $1::int + 20)");

    /** Errors when it is parsed, planned and run, notices, large answers and a slow one. */
    private static final List<String> UNRULY = List.of(
            "select nonsense, $1::int",
            "select $1::int +",
            "select 6 / ($1::int % 3)",
            "select $1::int / (3 - a) from generate_series(1, 5) a",
            "select $1::int as " + "long".repeat(20),
            "select $1::int, localtime(7) is null",
            "select repeat($1::int::text, 20000)",
            "select generate_series($1::int, $1::int + 20000)",
            "select $1::int from pg_sleep(0.01)");

    private static Stage stage;

    @BeforeContainer
    static void start() {
        stage = new Stage();
    }

    @AfterContainer
    static void stop() {
        try (Stage ending = stage) {
            assertThat(ending.count(Setup.NATIVE, "SHARDS", "batched_reads"))
                    .isGreaterThan(ending.count(Setup.NATIVE, "SHARDS", "resent_reads"));
        }
    }

    /** Most reads of a round are alike, as an application's are. Reads that stall leave a server for the others. */
    @Provide
    Arbitrary<List<Crowd.Round>> rounds() {
        Arbitrary<Crowd.Protocol> protocols = Arbitraries.of(Crowd.Protocol.class);
        Arbitrary<Crowd.Read> quiet =
                Combinators.combine(Arbitraries.of(QUIET), protocols).as(Crowd.Read::new);
        Arbitrary<Crowd.Round> round = Combinators.combine(quiet, Arbitraries.of(0, 0, 1, 3))
                .flatAs((usual, unruliness) -> Combinators.combine(
                                readsLike(usual, quiet, unruliness)
                                        .list()
                                        .ofSize(Crowd.SIZE)
                                        .filter(CrowdTest::leaveAServer),
                                Arbitraries.integers().between(0, 3 * Crowd.SIZE))
                        .as(Crowd.Round::new));
        return round.list().ofSize(12);
    }

    @Provide
    Arbitrary<Setup> setups() {
        return Arbitraries.of(Setup.NATIVE, Setup.NATIVE, Setup.NIO, Setup.TWO_SHARDS);
    }

    @AddLifecycleHook(Campaign.class)
    @Property(tries = 12, shrinking = ShrinkingMode.OFF, edgeCases = EdgeCasesMode.NONE)
    void clientsCannotTellTheirBatches(@ForAll("rounds") List<Crowd.Round> rounds, @ForAll("setups") Setup setup) {
        try (Crowd crowd = new Crowd(stage, setup)) {
            for (Crowd.Round round : rounds) {
                try {
                    crowd.play(round);
                } catch (RuntimeException difference) {
                    throw new AssertionError(
                            "%s at %s%n%s".formatted(setup, round, stage.logOfPool(setup)), difference);
                }
            }
        }
        assertThat(stage.complaint(setup)).isEmpty();
    }

    private static Arbitrary<Crowd.Read> readsLike(Crowd.Read usual, Arbitrary<Crowd.Read> quiet, int unruliness) {
        Arbitrary<String> unruly = Arbitraries.frequencyOf(
                Tuple.of(5, Arbitraries.of(UNRULY)),
                Tuple.of(2, Arbitraries.just(Crowd.STALLS)),
                Tuple.of(1, Arbitraries.just(Crowd.KILLS)));
        return Arbitraries.frequencyOf(
                Tuple.of(5, Arbitraries.just(usual)),
                Tuple.of(1, quiet),
                Tuple.of(1, Arbitraries.of(QUIET).map(sql -> new Crowd.Read(sql, usual.protocol()))),
                Tuple.of(unruliness, unruly.map(sql -> new Crowd.Read(sql, usual.protocol()))));
    }

    private static boolean leaveAServer(List<Crowd.Read> reads) {
        return reads.stream().filter(read -> read.sql().equals(Crowd.STALLS)).count() < Setup.POOL_SIZE - 1;
    }
}
