package pgring.drivers.runner;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** The text of the report. */
final class Table {
    private static final int MAX_FAILURE_LINES = 40;

    private Table() {}

    static String results(List<Scenario> scenarios, List<Row> rows) {
        var text = new StringBuilder("%-18s".formatted("driver"));
        scenarios.forEach(scenario -> text.append(padded(scenario.toString(), scenario)));
        text.append("seconds\n");
        for (Row row : rows) {
            text.append("%-18s".formatted(row.driver()));
            scenarios.forEach(scenario -> text.append(padded(cell(row, scenario), scenario)));
            text.append(String.format(Locale.ROOT, "%7.1f%n", row.seconds()));
        }
        for (Row row : rows) {
            row.failures()
                    .forEach((scenario, why) ->
                            text.append("\nFAIL %s %s\n%s".formatted(row.driver(), scenario, shortened(why))));
        }
        return text.toString();
    }

    /** The reason for each {@code n/a} and {@code part} among these drivers and scenarios. */
    static String notes(List<Driver> drivers, List<Scenario> scenarios) {
        var text = new StringBuilder();
        for (Driver driver : drivers) {
            text.append(notes("n/a", driver, driver.lacks(), scenarios));
        }
        for (Driver driver : drivers) {
            text.append(notes("part", driver, driver.limits(), scenarios));
        }
        return text.toString();
    }

    private static String notes(String mark, Driver driver, Map<Scenario, String> reasons, List<Scenario> scenarios) {
        Map<String, List<String>> byReason = new LinkedHashMap<>();
        reasons.forEach((scenario, reason) -> {
            if (scenarios.contains(scenario)) {
                byReason.computeIfAbsent(reason, _ -> new ArrayList<>()).add(scenario.toString());
            }
        });
        return byReason.entrySet().stream()
                .map(note ->
                        "%-5s %s %s: %s\n".formatted(mark, driver, String.join(", ", note.getValue()), note.getKey()))
                .collect(joining());
    }

    private static String cell(Row row, Scenario scenario) {
        if (row.passed().contains(scenario)) {
            return row.driver().limits().containsKey(scenario) ? "part" : "ok";
        }
        return row.failures().containsKey(scenario) ? "FAIL" : "n/a";
    }

    private static String padded(String cell, Scenario column) {
        return cell + " ".repeat(Math.max(column.toString().length(), 4) + 2 - cell.length());
    }

    /** Python puts the cause last and the others put it first, so both ends are kept. */
    private static String shortened(String why) {
        List<String> lines = new ArrayList<>(why.lines().toList());
        if (lines.size() > MAX_FAILURE_LINES) {
            lines.subList(MAX_FAILURE_LINES / 2, lines.size() - MAX_FAILURE_LINES / 2)
                    .clear();
            lines.add(MAX_FAILURE_LINES / 2, "...");
        }
        return String.join("\n", lines).indent(4);
    }
}
