package pgring.sql;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HintsTest {
    @ParameterizedTest
    @CsvSource({
        "strict-fresh, true, false, false",
        "strict-fresh stale-ok, true, false, false",
        "stale-ok strict-fresh, true, false, false",
        "replica strict-fresh, true, false, true",
        "strict-fresh primary, false, true, false",
        "primary strict-fresh, false, true, false",
        "primary stale-ok, false, true, false",
        "stale-ok primary, false, true, false"
    })
    void theStrictestHintCounts(String hints, boolean strictFresh, boolean primary, boolean replica) {
        long effects = Scans.scan(hints.replaceAll("\\S+", "/* pgring: $0 */") + " select 1")
                .effects();
        long others = Hints.withoutStrictFresh(effects);

        assertThat(Hints.isStrictFresh(effects)).isEqualTo(strictFresh);
        assertThat((others & Effect.HINT_PRIMARY) != 0).isEqualTo(primary);
        assertThat((others & Effect.HINT_REPLICA) != 0).isEqualTo(replica);
        assertThat(others & Effect.HINT_STALE_OK).isZero();
    }
}
