package pgring.bench;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import pgring.bench.report.Chart;
import pgring.bench.report.Printer;
import pgring.bench.report.Report;
import pgring.bench.report.ReportFile;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(name = "report", description = "Prints or draws a stored report.")
final class ReportCommand implements Callable<Integer> {
    @Spec
    private @Nullable CommandSpec spec;

    @Parameters(paramLabel = "REPORT", description = "A report.json, or its directory.")
    private Path file = Path.of("");

    @Option(names = "--markdown", description = "Prints Markdown.")
    private boolean markdown;

    @Option(names = "--headlines", description = "Leaves out all but the headline figures.")
    private boolean headlines;

    @Option(names = "--charts", paramLabel = "DIRECTORY", description = "Also writes the charts there.")
    private @Nullable Path charts;

    @Override
    public Integer call() throws IOException {
        Report report = ReportFile.read(file);
        requireNonNull(spec).commandLine().getOut().println(new Printer(markdown, headlines).report(report));
        if (charts != null) {
            Chart.writeAll(report, charts);
        }
        return 0;
    }
}
