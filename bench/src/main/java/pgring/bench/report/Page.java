package pgring.bench.report;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** The generated part of a Markdown page: the figures of some reports, with their charts and data in a folder beside. */
public final class Page {
    static final String START = "<!-- figures: written by bin/bench publish -->";
    static final String END = "<!-- end of figures -->";

    private final Printer printer = new Printer(true, false);
    private final Map<String, Entry> entries = new LinkedHashMap<>();
    private final List<Report> reports;

    private record Entry(Report report, Experiment experiment) {
        List<Goal> goals() {
            return report.goals().stream()
                    .filter(goal -> goal.row().equals(experiment.id()))
                    .toList();
        }
    }

    public Page(List<Report> originals) {
        reports = originals.stream().map(Page::withoutLocalPaths).toList();
        for (Report report : reports) {
            requirePublishable(report, reports.getFirst());
            report.experiments().forEach(experiment -> add(new Entry(report, experiment)));
        }
    }

    private void add(Entry entry) {
        Entry replaced = entries.put(entry.experiment.id(), entry);
        if (replaced != null && !replaced.goals().isEmpty() && entry.goals().isEmpty()) {
            throw new IllegalArgumentException("the run of %s would take the verdicts of %s off the page: name it first"
                    .formatted(entry.report.startedAt(), entry.experiment.id()));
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

    /** Replaces what stands between the markers, and the charts and reports in the folder of the page's name. */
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
        for (Entry entry : entries.values()) {
            Chart.write(entry.experiment, folder);
        }
        for (Report report : reports) {
            ReportFile.write(report, folder.resolve(fileName(report)));
        }
    }

    private String fileName(Report report) {
        return "report-" + (reports.indexOf(report) + 1) + ".json";
    }

    private String markdown(String folder) {
        Table machine = new Table(List.of("Measured on", ""));
        reports.getFirst().machine().forEach((name, value) -> machine.add(List.of(name, value)));
        StringBuilder out = new StringBuilder(machine.markdown() + "\n" + Printer.LEGEND + "\n");
        List<Goal> goals = entries.values().stream()
                .flatMap(entry -> entry.goals().stream())
                .toList();
        if (!goals.isEmpty()) {
            out.append(printer.goals(goals));
        }
        out.append(losses());
        for (Entry entry : entries.values()) {
            out.append(printer.experiment(entry.experiment));
            if (Chart.canDraw(entry.experiment)) {
                out.append(
                        "\n![Chart of the table above](%s/%s)\n".formatted(folder, Chart.fileName(entry.experiment)));
            }
            out.append(origin(entry, folder));
        }
        return out.toString();
    }

    private String origin(Entry entry, String folder) {
        Report report = entry.report;
        String versions = report.targets().stream()
                .filter(target -> entry.experiment.targets().contains(target.name()))
                .map(target -> target.name() + ": " + target.version())
                .collect(Collectors.joining("; "));
        return "\n```sh\n%s\n```\n\n%s. [Every round](%s/%s).\n%s"
                .formatted(
                        report.command(),
                        Table.escape(report.startedAt() + "; " + versions),
                        folder,
                        fileName(report),
                        printer.warnings(report.warnings()));
    }

    private String losses() {
        Table table = new Table(List.of("Experiment", "Case", "Measure", "pgring", "Better"));
        for (Entry entry : entries.values()) {
            for (Series ours : entry.experiment.series()) {
                for (Series theirs : entry.experiment.series()) {
                    if (isLoss(entry.report, ours, theirs)) {
                        table.add(List.of(entry.experiment.id(), ours.point(), ours.title(), cell(ours), cell(theirs)));
                    }
                }
            }
        }
        return "\n### Where pgring loses\n\n"
                + (table.isEmpty() ? "In these runs, in no figure whose ranges lie apart.\n" : table.markdown());
    }

    private static boolean isLoss(Report report, Series ours, Series theirs) {
        return ours.point().equals(theirs.point())
                && ours.metric().equals(theirs.metric())
                && report.isPgring(ours.target())
                && !report.isPgring(theirs.target())
                && !Numbers.format(ours.range().median())
                        .equals(Numbers.format(theirs.range().median()))
                && switch (ours.better()) {
                    case HIGHER -> ours.range().max() < theirs.range().min();
                    case LOWER -> ours.range().min() > theirs.range().max();
                    case NEITHER -> false;
                };
    }

    private static String cell(Series series) {
        return series.target() + ": " + series.range().format();
    }
}
