package pgring.bench.report;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static pgring.bench.report.Reports.tps;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PageTest {
    private static final Series PEER = tps("peer", 90.0, 100.0, 110.0);
    private static final Report WON = Reports.of(PEER, tps("ours", 120.0, 130.0, 140.0));
    private static final Report LOST = Reports.of(PEER, tps("ours", 60.0, 70.0, 80.0));

    @TempDir
    Path directory;

    private Path page;

    @BeforeEach
    void writePage() throws IOException {
        page = Files.writeString(
                directory.resolve("speed.md"), "before\n" + Page.START + "\nstale\n" + Page.END + "\nafter\n");
    }

    @Test
    void onlyTheMarkedPartIsReplacedAndItsLinksLeadToFiles() throws IOException {
        String text = publish(WON);
        assertThat(text)
                .startsWith("before\n")
                .endsWith("\nafter\n")
                .contains("| 130 [120 to 140] | peer 100 (1.30x) |", "(speed/throughput.svg)", "(speed/report-1.json)")
                .doesNotContain("stale");
        assertThat(directory.resolve("speed/throughput.svg")).exists();
        assertThat(ReportFile.read(directory.resolve("speed/report-1.json"))).isEqualTo(WON);
        assertThat(publish(WON)).isEqualTo(text);
    }

    @Test
    void aLaterReportReplacesAnExperimentWithItsVerdicts() throws IOException {
        assertThat(publish(withGoal(WON, 1.3), withGoal(LOST, 0.7)))
                .contains("0.70x", "met 0 of the 1 targets", "ratio is 0.700, and must be at least 1.")
                .doesNotContain("1.30x");
        publish(WON);
        assertThat(directory.resolve("speed/report-2.json")).doesNotExist();
    }

    @Test
    void aRunWithoutVerdictsCannotHideAMiss() {
        assertThatThrownBy(() -> publish(withGoal(LOST, 0.7), WON)).hasMessageContaining("verdicts of throughput");
    }

    @Test
    void aLossIsListedOnlyWhenTheRangesLieApart() throws IOException {
        assertThat(publish(LOST)).contains("ours has 70 and peer has 100.");
        assertThat(publish(Reports.of(PEER, tps("ours", 60.0, 70.0, 90.0)))).contains("in no figure", "(about 0.70x)");
        assertThat(publish(WON)).contains("in no figure");
    }

    @Test
    void aDifferenceTooSmallToPrintIsNoLoss() throws IOException {
        assertThat(publish(Reports.of(tps("peer", 4.003, 4.003, 4.004), tps("ours", 4.001, 4.001, 4.002))))
                .contains("in no figure");
    }

    @Test
    void severalRunsMakeOneChartAndOneTable() throws IOException {
        Report stored = ReportFile.read(Path.of("src/test/resources/format-1.json"));
        String text = publish(changed(LOST, "bin/bench other", stored.machine(), List.of()), stored);
        assertThat(text)
                .containsOnlyOnce("![")
                .containsOnlyOnce("|---|---|---|---|")
                .contains("(speed/peak.svg)", "bin/bench other\n", "peak: The machine was already 20% busy")
                .containsSubsequence("| 1,250 [1,200 to 1,300] | pgbouncer 1,000 (1.25x) |", "peer 100 (0.70x)");
        assertThat(directory.resolve("speed/throughput.svg")).doesNotExist();
    }

    @Test
    void lossesOfOneKindShareTheLineOfTheWorst() throws IOException {
        Report twice = Reports.of(
                PEER,
                tps("ours", 60.0, 70.0, 80.0),
                Metric.TPS.series("crowded", "peer", PEER.rounds()),
                Metric.TPS.series("crowded", "ours", List.of(10.0, 20.0, 30.0)));
        assertThat(publish(twice))
                .containsOnlyOnce("ours has")
                .contains("ours has 20 and peer has 100. That is the worst of 2");
    }

    @Test
    void aTargetThatFailedIsNamedWithoutItsLog() throws IOException {
        String failure = Comparison.failurePrefix("9 clients", "ours") + "it hung\n/home/me/log";
        assertThat(publish(Reports.of(List.of(failure), PEER)))
                .contains("throughput: 9 clients, ours: failed\n")
                .doesNotContain("/home");
    }

    @Test
    void localPathsAreLeftOut() throws IOException {
        String command =
                "bin/bench ab nio:bin=/home/me/old/pgring,name=old nio -o /home/me/out --odyssey /home/me/odyssey";
        assertThat(publish(changed(WON, command, WON.machine(), List.of())))
                .contains("\nbin/bench ab nio:bin=path/to/pgring,name=old nio --odyssey path/to/odyssey\n");
        assertThat(directory.resolve("speed/report-1.json")).content().doesNotContain("/home");
    }

    @Test
    void smokeRunsMixedMachinesAndUnmarkedPagesAreRefused() throws IOException {
        assertThatThrownBy(() -> publish(Reports.of(tps("ours", 1.0)))).hasMessageContaining("under three rounds");
        assertThatThrownBy(() -> publish(WON, changed(WON, "", Map.of("cores", "64"), List.of())))
                .hasMessageContaining("one machine");
        Files.writeString(page, "plain");
        assertThatThrownBy(() -> publish(WON)).hasMessageContaining(Page.START);
        assertThat(page).hasContent("plain");
    }

    private String publish(Report... reports) throws IOException {
        new Page(List.of(reports)).writeInto(page);
        return Files.readString(page);
    }

    private static Report withGoal(Report report, double ratio) {
        Goal goal = new Goal("throughput", "ratio", "", Better.HIGHER, 1, 1, Range.of(List.of(ratio)));
        return changed(report, report.command(), report.machine(), List.of(goal));
    }

    private static Report changed(Report report, String command, Map<String, String> machine, List<Goal> goals) {
        return new Report(
                report.formatVersion(),
                report.startedAt(),
                command,
                machine,
                report.targets(),
                report.warnings(),
                report.experiments(),
                goals);
    }
}
