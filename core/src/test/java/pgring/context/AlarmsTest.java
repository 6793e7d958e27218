package pgring.context;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import pgring.context.Alarms.Alarm;

class AlarmsTest {
    private final Alarms alarms = new Alarms();
    private final List<String> rung = new ArrayList<>();
    private final Alarm restless = new Alarm(this::ringAgain);

    @Test
    void alarmsRingOnceAndInOrderOfTheirLatestTimes() {
        set("third", 30);
        set("first", 10);
        alarms.set(set("second", 50), 20);
        set("cancelled", 15).cancel();
        assertThat(alarms.untilNextNs(4)).isEqualTo(6);

        alarms.ring(20);
        assertThat(rung).containsExactly("first", "second");
        alarms.ring(100);
        assertThat(rung).containsExactly("first", "second", "third");
        assertThat(alarms.untilNextNs(100)).isEqualTo(Long.MAX_VALUE);
    }

    @Test
    void alarmThatSetsItselfAgainRingsInTheNextTurn() {
        alarms.set(restless, 0);
        alarms.ring(10);
        assertThat(rung).hasSize(1);
        assertThat(alarms.untilNextNs(10)).isZero();
    }

    private void ringAgain() {
        rung.add("restless");
        alarms.set(restless, 0);
    }

    private Alarm set(String name, long dueNs) {
        Alarm alarm = new Alarm(() -> rung.add(name));
        alarms.set(alarm, dueNs);
        return alarm;
    }
}
