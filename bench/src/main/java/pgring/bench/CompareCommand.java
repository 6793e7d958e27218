package pgring.bench;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import pgring.bench.report.Comparison;
import pgring.bench.report.Printer;
import pgring.bench.report.ReportFile;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(name = "compare", description = "Did pgring get worse? Warns at 5%% and fails at 10%%.")
final class CompareCommand implements Callable<Integer> {
    @Spec
    private @Nullable CommandSpec spec;

    @Parameters(index = "0", paramLabel = "OLD", description = "A report.json, or its directory.")
    private Path before = Path.of("");

    @Parameters(index = "1", paramLabel = "NEW", description = "Another.")
    private Path after = Path.of("");

    @Option(names = "--markdown", description = "Prints Markdown.")
    private boolean markdown;

    @Override
    public Integer call() throws IOException {
        Comparison comparison = Comparison.of(ReportFile.read(before), ReportFile.read(after));
        if (comparison.changes().isEmpty()) {
            throw new IOException("the reports have no figure of pgring in common");
        }
        requireNonNull(spec).commandLine().getOut().println(new Printer(markdown, true).comparison(comparison));
        return comparison.failed() ? 1 : 0;
    }
}
