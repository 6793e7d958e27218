package pgring.bench.report;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static pgring.bench.report.Reports.tps;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.w3c.dom.Document;
import org.w3c.dom.Element;
import org.w3c.dom.NodeList;

class OutputTest {
    /** Its figures are made up. Never change it: it stands for the reports that users have kept. */
    private static final Path FORMAT_1 = Path.of("src/test/resources/format-1.json");

    @TempDir
    Path directory;

    @Test
    void aStoredReportOfFormat1StillOpensPrintsAndCompares() throws IOException {
        Report report = ReportFile.read(FORMAT_1);
        assertThat(report.experiments().getFirst().range("simple, 64 clients", "io_uring", Metric.TPS))
                .contains(new Range(1200, 1250, 1300));
        assertThat(new Printer(true, false).report(report)).contains("1,250 [1,200 to 1,300] 1.25x", "must met");
        assertThat(Comparison.of(report, report).changes()).isNotEmpty();
    }

    @Test
    void aReportSurvivesBeingStored() throws IOException {
        Report report = Reports.of(List.of("a \"warning\"\n"), tps("ours", 1.5, 2.0));
        ReportFile.write(report, directory.resolve("report.json"));
        assertThat(ReportFile.read(directory)).isEqualTo(report);
    }

    @Test
    void otherFilesAreRefusedWithTheReason() throws IOException {
        String good = Files.readString(FORMAT_1);
        assertRefused("", "no formatVersion");
        assertRefused("{\"formatVersion\": 2}", "has format 2");
        assertRefused("{\"formatVersion\": 1}", "startedAt");
        assertRefused(good.substring(0, 200), "not a benchmark report");
        assertRefused(good.replace("[1200.0, 1250.0, 1300.0]", "[]"), "has no rounds");
        assertRefused(good.replace("[1200.0, 1250.0, 1300.0]", "[null]"), "null");
    }

    @Test
    void aRatioIsAResultOnlyWithThreeRoundsAndRangesApart() {
        Series peer = tps("peer", 90.0, 100.0, 110.0);
        assertThat(text(peer, tps("ours", 111.0, 120.0, 130.0))).contains("] 1.20x");
        assertThat(text(peer, tps("ours", 110.0, 120.0, 130.0))).contains("] (1.20x)");
        assertThat(text(peer, tps("ours", 120.0))).contains("120 (1.20x)");
    }

    @Test
    void markdownKeepsTextFromBecomingMarkup() {
        Report report = Reports.of(List.of("<b>\nnext"), tps("a|b", 1.0));
        assertThat(new Printer(true, false).report(report)).contains("| a\\|b |", "- \\<b> next");
    }

    @Test
    void aChartIsWellFormedAndItsBarsStartAtZero() throws Exception {
        Report report = Reports.of(tps("peer", 100.0), tps("<a&b>", 200.0));
        byte[] svg = Chart.svg(report.experiments().getFirst()).getBytes(UTF_8);
        Document chart =
                DocumentBuilderFactory.newInstance().newDocumentBuilder().parse(new ByteArrayInputStream(svg));
        NodeList rectangles = chart.getElementsByTagName("rect");
        assertThat(width(rectangles, 2)).isEqualTo(2 * width(rectangles, 1));
        assertThat(chart.getDocumentElement().getTextContent()).contains("<a&b>", "higher is better");
    }

    private static double width(NodeList rectangles, int index) {
        return Double.parseDouble(((Element) rectangles.item(index)).getAttribute("width"));
    }

    private static String text(Series... series) {
        return new Printer(false, false).report(Reports.of(series));
    }

    private void assertRefused(String content, String reason) throws IOException {
        Path file = Files.writeString(directory.resolve("bad.json"), content);
        assertThatThrownBy(() -> ReportFile.read(file))
                .isInstanceOf(IOException.class)
                .hasMessageContaining(reason);
    }
}
