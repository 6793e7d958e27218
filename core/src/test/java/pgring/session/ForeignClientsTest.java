package pgring.session;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import pgring.handover.Fields;
import pgring.session.ForeignClients.Seat;

class ForeignClientsTest {
    @Test
    void eachClientIsCountedOnceAndGoesOnce() {
        ForeignClients.Roster roster = new ForeignClients.Roster();
        roster.add(Integer.MAX_VALUE, "app", "ann");
        roster.add(7, "app", "bob");
        roster.add(5, "app", "ann");
        Seat ann = new Seat("app", "ann");
        Seat bob = new Seat("app", "bob");
        Map<Seat, Integer> counted = new HashMap<>();

        ForeignClients clients =
                new ForeignClients(Fields.parse(roster.toFields().toBytes()), counted::put);

        assertThat(counted).isEqualTo(Map.of(ann, 2, bob, 1));
        assertThat(List.of(4, 5, 6, 7, 8, Integer.MAX_VALUE))
                .filteredOn(clients::has)
                .containsExactly(5, 7, Integer.MAX_VALUE);
        assertThat(clients.remove(7)).isEqualTo(bob);
        assertThat(clients.remove(7)).isNull();
        assertThat(clients.has(7)).isFalse();
        List<Seat> rest = new ArrayList<>();
        clients.removeAll(rest::add);
        assertThat(rest).containsExactly(ann, ann);
    }
}
