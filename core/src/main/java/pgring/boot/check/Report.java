package pgring.boot.check;

import static pgring.boot.logging.Escapes.printable;

import java.util.LinkedHashSet;
import java.util.Set;
import java.util.StringJoiner;
import pgring.boot.check.Finding.Status;
import pgring.boot.logging.Escapes;

/** The findings of one run, in order. */
public final class Report {
    private final Set<Finding> findings = new LinkedHashSet<>();

    void ok(String check, String message) {
        findings.add(new Finding(Status.OK, check, message, ""));
    }

    void warning(String check, String message, String fix) {
        findings.add(new Finding(Status.WARNING, check, message, fix));
    }

    void error(String check, String message, String fix) {
        findings.add(new Finding(Status.ERROR, check, message, fix));
    }

    void addAll(Report other) {
        findings.addAll(other.findings);
    }

    public boolean passes(boolean strict) {
        return count(Status.ERROR) == 0 && (!strict || count(Status.WARNING) == 0);
    }

    public String text() {
        StringBuilder out = new StringBuilder();
        for (Finding finding : findings) {
            out.append("%-8s %-16s %s\n"
                    .formatted(finding.status().word(), finding.check(), printable(finding.message())));
            if (!finding.fix().isEmpty()) {
                out.append("%25s %s\n".formatted("fix:", printable(finding.fix())));
            }
        }
        return out + "\nerrors: " + count(Status.ERROR) + ", warnings: " + count(Status.WARNING) + "\n";
    }

    public String json(boolean strict) {
        StringJoiner list = new StringJoiner(",\n  ", "[\n  ", "\n]");
        for (Finding finding : findings) {
            list.add("{\"status\":\"" + finding.status().word() + "\",\"check\":" + Escapes.json(finding.check())
                    + ",\"message\":" + Escapes.json(finding.message()) + ",\"fix\":"
                    + (finding.fix().isEmpty() ? "null" : Escapes.json(finding.fix())) + "}");
        }
        return "{\"ok\":" + passes(strict) + ",\"errors\":" + count(Status.ERROR) + ",\"warnings\":"
                + count(Status.WARNING) + ",\"findings\":" + list + "}\n";
    }

    private long count(Status status) {
        return findings.stream().filter(finding -> finding.status() == status).count();
    }
}
