package pgring.bench.report;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The generated part of a Markdown page, made from any number of reports: one chart, one table, the losses, and how to
 * repeat the runs. The chart and the reports go to a folder beside the page.
 */
public final class Page {
    static final String START = "<!-- figures: written by bin/bench publish -->";
    static final String END = "<!-- end of figures -->";
    private static final String HEADLINE = "peak";

    private final Map<String, Finding> findings = new LinkedHashMap<>();
    private final List<Report> reports;

    public Page(List<Report> originals) {
        reports = originals.stream().map(Page::withoutLocalPaths).toList();
        for (Report report : reports) {
            requirePublishable(report, reports.getFirst());
            report.experiments().forEach(experiment -> add(new Finding(report, experiment)));
        }
    }

    private void add(Finding finding) {
        Finding replaced = findings.put(finding.experiment().id(), finding);
        if (replaced != null && !replaced.goals().isEmpty() && finding.goals().isEmpty()) {
            throw new IllegalArgumentException("the run of %s would take the verdicts of %s off the page: name it first"
                    .formatted(
                            finding.report().startedAt(), finding.experiment().id()));
        }
    }

    private static void requirePublishable(Report report, Report first) {
        String run = "the run of " + report.startedAt();
        if (report.experiments().isEmpty()) {
            throw new IllegalArgumentException(run + " holds no experiment");
        }
        if (report.experiments().stream()
                .flatMap(experiment -> experiment.series().stream())
                .anyMatch(series -> series.rounds().size() < Series.LEAST_ROUNDS)) {
            throw new IllegalArgumentException(run + " has under three rounds, so its figures mean nothing");
        }
        if (!report.machine().equals(first.machine())) {
            throw new IllegalArgumentException(
                    "one page is for one machine and set-up, but %s has %s and the first has %s"
                            .formatted(run, report.machine(), first.machine()));
        }
    }

    /** Where the programs lay and where the report went mean nothing to a reader. */
    private static Report withoutLocalPaths(Report report) {
        String command = report.command()
                .replaceAll(" (-o|--out)[ =]?('[^']*'|\\S+)", "")
                .replaceAll("(?<=[ ='])/[^ ,']*/", "path/to/");
        return new Report(
                report.formatVersion(),
                report.startedAt(),
                command,
                report.machine(),
                report.targets(),
                report.warnings(),
                report.experiments(),
                report.goals());
    }

    /** Replaces what stands between the markers, and the chart and reports in the folder of the page's name. */
    public void writeInto(Path page) throws IOException {
        if (!Files.isRegularFile(page) || !page.toString().endsWith(".md")) {
            throw new IOException("there is no Markdown page at " + page);
        }
        String old = Files.readString(page);
        int start = old.indexOf(START);
        int end = old.indexOf(END);
        if (start < 0 || end < start) {
            throw new IOException(page + " needs the line " + START + " and then the line " + END);
        }
        String folder = page.getFileName().toString().replaceFirst("\\.md$", "");
        String text = old.substring(0, start) + START + "\n\n" + markdown(folder) + "\n" + old.substring(end);
        writeFiles(Files.createDirectories(page.resolveSibling(folder)));
        Files.writeString(page, text);
    }

    private void writeFiles(Path folder) throws IOException {
        try (DirectoryStream<Path> stale = Files.newDirectoryStream(folder, "{*.svg,report-*.json}")) {
            for (Path file : stale) {
                Files.delete(file);
            }
        }
        Optional<Experiment> headline = headline();
        if (headline.isPresent()) {
            Chart.write(headline.get(), folder);
        }
        for (Report report : reports) {
            ReportFile.write(report, folder.resolve(fileName(report)));
        }
    }

    private String fileName(Report report) {
        return "report-" + (reports.indexOf(report) + 1) + ".json";
    }

    /** The experiment of the chart. */
    private Optional<Experiment> headline() {
        return Stream.concat(Stream.ofNullable(findings.get(HEADLINE)), findings.values().stream())
                .map(Finding::experiment)
                .filter(Chart::canDraw)
                .findFirst();
    }

    private String markdown(String folder) {
        String chart = headline()
                .map(experiment ->
                        "![%s](%s/%s)\n\n".formatted(experiment.question(), folder, Chart.fileName(experiment)))
                .orElse("");
        return chart
                + Summary.markdown(findings.values()) + "\n" + Summary.LEGEND + "\n"
                + "\n## Where pgring loses\n\n" + Losses.markdown(findings.values())
                + "\n## The runs\n\n" + runs(folder) + warnings();
    }

    private String runs(String folder) {
        String machine = reports.getFirst().machine().entrySet().stream()
                .map(fact -> fact.getKey() + " = " + fact.getValue())
                .collect(Collectors.joining("; ", "The set-up was this: ", "."));
        String programs = reports.stream()
                .flatMap(report -> report.targets().stream())
                .map(Report.Contender::version)
                .filter(version -> !version.equals(Report.Contender.NO_POOLER))
                .distinct()
                .collect(Collectors.joining("; ", "Programs: ", "."));
        String links = reports.stream()
                .map(report -> "[%s](%s/%s)".formatted(Table.escape(report.startedAt()), folder, fileName(report)))
                .collect(Collectors.joining(", "));
        return "%s\n%s\n\n```sh\n%s\n```\n\n`bin/bench report FILE` prints every figure and verdict of a run: %s.\n"
                .formatted(
                        Table.escape(machine),
                        Table.escape(programs),
                        reports.stream().map(Report::command).collect(Collectors.joining("\n")),
                        links);
    }

    /** Each warning once, with the experiments that gave it. A failure keeps its case and target, and loses its log. */
    private String warnings() {
        Map<String, Set<String>> sources = new LinkedHashMap<>();
        for (Finding finding : findings.values()) {
            Stream<String> own = finding.experiment().warnings().stream()
                    .map(warning -> warning.contains(": failed: ")
                            ? warning.replaceFirst("(?s): failed: .*", ": failed")
                            : warning.replaceFirst("^[^:]*, [^:]*: |: \\d+$", ""));
            Stream.concat(finding.report().warnings().stream(), own)
                    .forEach(warning -> sources.computeIfAbsent(warning, _ -> new LinkedHashSet<>())
                            .add(finding.experiment().id()));
        }
        Stream<String> lines =
                sources.entrySet().stream().map(entry -> String.join(", ", entry.getValue()) + ": " + entry.getKey());
        return sources.isEmpty() ? "" : "\nThe runs warned:\n\n" + Losses.bullets(lines);
    }
}
