package pgring.state;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import pgring.routines.Knowledge;
import pgring.routines.Libraries;
import pgring.routines.Stateless;
import pgring.sql.Effect;
import pgring.sql.Verdict;
import pgring.wire.Parameters;

class SequenceUseTest {
    private static final long HALF_A_SECOND_NS = 500_000_000;
    private static final long ORDERS = 1;
    private static final long INVOICES = 2;
    private static final Verdict LASTVAL = Verdict.of(Effect.SEQUENCE_STATE, List.of());

    private final Knowledge knowledge =
            new Knowledge("shop", new AtomicLong(), () -> new Stateless(new Libraries(List.of()), List.of()));

    @Test
    void insertsThatNobodyAsksAboutAreHeldOnceAndBriefly() {
        SequenceUse first = insert(ORDERS, newClient());
        assertThat(first.holds(0)).isTrue();
        assertThat(first.holds(HALF_A_SECOND_NS)).isFalse();
        first.onLoanEnded(knowledge);

        assertThat(insert(ORDERS, newClient()).holds(0)).isFalse();
    }

    @Test
    void onceAnyClientHasAskedEveryOtherInsertIsGivenALongerTrial() {
        insert(INVOICES, newClient()).onLoanEnded(knowledge);
        ClientState asker = newClient();
        insert(ORDERS, asker).note(LASTVAL, asker, knowledge);

        SequenceUse trial = insert(INVOICES, newClient());
        assertThat(trial.holds(HALF_A_SECOND_NS)).isTrue();
        trial.onLoanEnded(knowledge);
        assertThat(insert(INVOICES, newClient()).holds(0)).isFalse();
    }

    private SequenceUse insert(long table, ClientState client) {
        SequenceUse use = new SequenceUse();
        Verdict verdict = new Verdict(
                Effect.RUNS_ROUTINE,
                table,
                0,
                true,
                List.of(),
                List.of(),
                List.of(),
                List.of(),
                List.of(),
                List.of(),
                List.of());
        use.note(verdict, client, knowledge);
        use.onTransactionEnded(client, knowledge, 0);
        return use;
    }

    private static ClientState newClient() {
        return new ClientState(1, Parameters.NONE, new SessionRules(true, 1, false, 0, List.of(), 1, 1, 1, 1));
    }
}
