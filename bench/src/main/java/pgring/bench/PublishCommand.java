package pgring.bench;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import pgring.bench.report.Page;
import pgring.bench.report.Report;
import pgring.bench.report.ReportFile;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "publish",
        description = "Replaces the figures and the chart of docs/benchmarks.md with those of reports.")
final class PublishCommand implements Callable<Integer> {
    @Parameters(
            arity = "1..*",
            paramLabel = "REPORT",
            description = "A report.json, or its directory. Where two hold the same experiment, the later one counts.")
    private List<Path> files = new ArrayList<>();

    @Option(names = "--page", paramLabel = "FILE", description = "Another page to fill in.")
    private Path page = Path.of(System.getProperty("pgring.root", "."), "docs", "benchmarks.md");

    @Override
    public Integer call() throws IOException {
        List<Report> reports = new ArrayList<>();
        for (Path file : files) {
            reports.add(ReportFile.read(file));
        }
        new Page(reports).writeInto(page);
        return 0;
    }
}
