package pgring.context;

import static org.assertj.core.api.Assertions.assertThat;
import static pgring.context.Deadlines.VISITS_PER_SLICE;

import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import pgring.collect.Chain;

class DeadlinesTest {
    private final Deadlines deadlines = new Deadlines();
    private final List<Subject> subjects =
            Stream.generate(Subject::new).limit(3L * VISITS_PER_SLICE).toList();

    private static final class Subject implements Watched {
        final Chain.Node<Watched> node = new Chain.Node<>(this);
        int visits;

        @Override
        public Chain.Node<Watched> watchNode() {
            return node;
        }

        @Override
        public void onTick() {
            visits++;
        }
    }

    @BeforeEach
    void watchAll() {
        subjects.forEach(deadlines::watch);
    }

    @Test
    void aPassVisitsEachOnceAndOnlyASliceAtATime() {
        deadlines.beginPass();
        assertThat(subjects).filteredOn(subject -> subject.visits > 0).hasSize(VISITS_PER_SLICE);
        assertThat(deadlines.all()).isEqualTo(subjects);

        finish();
        assertThat(subjects).allMatch(subject -> subject.visits == 1);
    }

    @Test
    void oneThatLeavesBetweenSlicesIsNotVisited() {
        deadlines.beginPass();
        subjects.getLast().node.unlink();
        finish();

        assertThat(subjects.getLast().visits).isZero();
    }

    @Test
    void aTickDuringAPassStarvesNobody() {
        deadlines.beginPass();
        deadlines.beginPass();
        deadlines.beginPass();
        assertThat(subjects).allMatch(subject -> subject.visits == 1);

        finish();
        assertThat(subjects).allMatch(subject -> subject.visits == 2);
    }

    private void finish() {
        while (deadlines.hasWork()) {
            deadlines.advance();
        }
    }
}
