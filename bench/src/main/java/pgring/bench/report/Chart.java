package pgring.bench.report;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Draws an experiment as SVG: for each headline metric, bars that start at zero, with whiskers for the range. */
public final class Chart {
    /** Okabe and Ito's colours, which people with colour blindness can tell apart. */
    private static final List<String> COLOURS =
            List.of("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#999999");

    private static final int WIDTH = 820;
    private static final int MARGIN = 16;
    private static final int BARS_FROM = 300;
    private static final int BARS_WIDTH = 420;
    private static final int ROW_HEIGHT = 20;
    private static final int LINE_CHARACTERS = 100;

    private final Experiment experiment;
    private final StringBuilder body = new StringBuilder();
    private int top = MARGIN;

    private Chart(Experiment experiment) {
        this.experiment = experiment;
    }

    /** Writes one file for each experiment that has something to draw. */
    public static void writeAll(Report report, Path directory) throws IOException {
        Files.createDirectories(directory);
        for (Experiment experiment : report.experiments()) {
            write(experiment, directory);
        }
    }

    static void write(Experiment experiment, Path directory) throws IOException {
        if (canDraw(experiment)) {
            Files.writeString(directory.resolve(fileName(experiment)), svg(experiment));
        }
    }

    static boolean canDraw(Experiment experiment) {
        return experiment.series().stream().anyMatch(Series::headline);
    }

    static String fileName(Experiment experiment) {
        return experiment.id().replaceAll("[^\\w-]", "_") + ".svg";
    }

    static String svg(Experiment experiment) {
        return new Chart(experiment).draw();
    }

    private String draw() {
        experiment
                .question()
                .replaceAll("(.{1," + LINE_CHARACTERS + "})(?: |$)", "$1\n")
                .lines()
                .forEach(this::heading);
        Map<String, List<Series>> panels = new LinkedHashMap<>();
        for (Series series : experiment.series()) {
            if (series.headline()) {
                panels.computeIfAbsent(series.metric(), _ -> new ArrayList<>()).add(series);
            }
        }
        panels.values().forEach(this::panel);
        return String.format(Locale.ROOT, """
                <svg xmlns="http://www.w3.org/2000/svg" width="%1$d" height="%2$d" viewBox="0 0 %1$d %2$d" \
                font-family="sans-serif" font-size="12">
                <title>%3$s</title>
                <rect width="%1$d" height="%2$d" fill="white"/>
                %4$s</svg>
                """, WIDTH, top + MARGIN, escape(experiment.question()), body);
    }

    private void panel(List<Series> bars) {
        Series first = bars.getFirst();
        top += ROW_HEIGHT / 2;
        heading(first.title() + ", " + first.better().name().toLowerCase(Locale.ROOT) + " is better");
        double greatest = bars.stream().mapToDouble(s -> s.range().max()).max().orElseThrow();
        double scale = greatest > 0 ? BARS_WIDTH / greatest : 0;
        String point = null;
        for (Series series : bars) {
            if (!series.point().equals(point)) {
                point = series.point();
                top += ROW_HEIGHT / 4;
                label(MARGIN, "", point);
            }
            bar(series, scale);
        }
    }

    private void bar(Series series, double scale) {
        Range range = series.range();
        String colour = COLOURS.get(experiment.targets().indexOf(series.target()) % COLOURS.size());
        double left = BARS_FROM + Math.max(0, range.min()) * scale;
        double right = BARS_FROM + Math.max(0, range.max()) * scale;
        label(BARS_FROM - 8, " text-anchor=\"end\"", series.target());
        element(
                "<rect x=\"%d\" y=\"%d\" width=\"%.1f\" height=\"16\" fill=\"%s\"/>",
                BARS_FROM, top + 2, Math.max(0, range.median()) * scale, colour);
        element("<path d=\"M%.1f %dv8m0 -4H%.1fm0 -4v8\" stroke=\"black\" fill=\"none\"/>", left, top + 6, right);
        label(right + 6, "", Numbers.format(range.median()));
        top += ROW_HEIGHT;
    }

    private void heading(String text) {
        label(MARGIN, " font-weight=\"bold\"", text);
        top += ROW_HEIGHT;
    }

    private void label(double x, String attributes, String text) {
        element("<text x=\"%.1f\" y=\"%d\"%s>%s</text>", x, top + 14, attributes, escape(text));
    }

    @SuppressWarnings("AnnotateFormatMethod")
    private void element(String format, Object... values) {
        body.append(String.format(Locale.ROOT, format, values)).append('\n');
    }

    private static String escape(String text) {
        return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;");
    }
}
