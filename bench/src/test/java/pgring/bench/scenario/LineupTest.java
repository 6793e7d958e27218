package pgring.bench.scenario;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import pgring.bench.rig.Kind;
import pgring.bench.rig.Target;

class LineupTest {
    private static final Path PROGRAM = Path.of("/bin/sh");

    @Test
    void rowsGetOnlyTheTargetsThatTheyNeedAndEachOnce() {
        Lineup lineup = new Lineup(
                List.of(
                        Target.of(Kind.PG_DOORMAN, PROGRAM),
                        Target.of(Kind.PGBOUNCER, PROGRAM),
                        Target.parse("io_uring")),
                PROGRAM);
        assertThat(lineup.targetsOf(List.of(Row.PEAK, Row.CROWD)))
                .extracting(Target::name)
                .containsExactly("pgbouncer", "pg_doorman", "direct", "io_uring", "nio");
        assertThat(lineup.targetsOf(List.of(Row.RELEASE)))
                .extracting(Target::isUnderTest)
                .containsExactly(false, true);
    }

    @Test
    void aVariantIsTheBaselineAndKeepsTheCallersSettings() {
        Lineup lineup = new Lineup(List.of(Target.parse("io_uring:shards=1,max_batch_depth=8")), null);
        assertThat(Study.baselineOf(lineup.targetsOf(List.of(Row.LIGHT))).settings())
                .isEqualTo(Map.of("shards", "1", "max_batch_depth", "1"));
    }
}
