package pgring.fuzz.differential;

import java.util.Optional;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.ShrinkingMode;
import net.jqwik.api.lifecycle.AddLifecycleHook;
import net.jqwik.api.lifecycle.AfterContainer;
import net.jqwik.api.lifecycle.BeforeContainer;
import pgring.fuzz.Campaign;

class DifferentialTest {
    private static Stage stage;

    @BeforeContainer
    static void start() {
        stage = new Stage();
    }

    @AfterContainer
    static void stop() {
        System.out.print(KnownDifferences.uses());
        stage.close();
    }

    @Provide
    Arbitrary<Conversation> conversations() {
        return Conversations.any();
    }

    @Provide
    Arbitrary<Setup> setups() {
        return Arbitraries.of(Setup.class);
    }

    @AddLifecycleHook(Campaign.class)
    @Property(tries = 60, shrinking = ShrinkingMode.OFF, edgeCases = EdgeCasesMode.NONE)
    void clientsCannotTellThePoolFromPostgres(
            @ForAll("conversations") Conversation conversation, @ForAll("setups") Setup setup) {
        Optional<String> first = stage.difference(conversation, setup);
        if (first.isPresent()) {
            // Shrinking fails by itself if PostgreSQL has crashed.
            System.out.println("Before shrinking: " + first.get());
            Conversation small = Shrinker.shrink(
                    conversation, fewer -> stage.difference(fewer, setup).isPresent());
            String difference = stage.difference(small, setup).orElse("only once, before shrinking: " + first.get());
            throw new AssertionError(
                    "With setup %s:%n%n%s%n%n%s%n%n%s".formatted(setup, small, difference, stage.logOfPool(setup)));
        }
    }
}
