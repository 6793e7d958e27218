package pgring.handover;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import org.junit.jupiter.api.Test;
import pgring.state.ClientState;

class CarriedStateTest {
    /** A field that is left out of the record is lost in an upgrade, and no other test would say so. */
    @Test
    void everyFieldOfASessionIsCarriedOrKnownToMeanNothingInAnotherProcess() {
        assertThat(Arrays.stream(ClientState.class.getDeclaredFields())
                        .filter(field -> !Modifier.isStatic(field.getModifiers()))
                        .map(Field::getName))
                .as("add a new field to ClientState.toFields and resume, and then here")
                .containsExactlyInAnyOrder(
                        // Carried.
                        "startup",
                        "login",
                        "settings",
                        "told",
                        "customSettings",
                        "pins",
                        "sharedChannels",
                        "libraries",
                        "lastDraw",
                        "asksForSequences",
                        "rules",
                        "statements",
                        // Only compared with this process's servers.
                        "id",
                        "lastWritingLoan",
                        "resetsHash",
                        "privateContext",
                        "privateContextOf");
    }
}
