package pgring.bench.load;

import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Understands what pgbench 14 and later prints. */
final class PgbenchOutput {
    private static final Pattern PROGRESS = Pattern.compile("^progress: ([\\d.]+) s, ([\\d.]+) tps");
    private static final Pattern PROCESSED = Pattern.compile("^number of transactions actually processed: (\\d+)");
    private static final Pattern PROBLEM =
            Pattern.compile("error:|fatal:|FATAL:|ERROR:|aborted|^number of failed transactions: [1-9]");

    private long transactions;
    private @Nullable String problem;

    /** Takes one line, and returns it as a tick if it reports progress. */
    Optional<Tick> accept(String line) {
        Matcher progress = PROGRESS.matcher(line);
        if (progress.find()) {
            return Optional.of(new Tick(Double.parseDouble(progress.group(1)), Double.parseDouble(progress.group(2))));
        }
        Matcher processed = PROCESSED.matcher(line);
        if (processed.find()) {
            transactions = Long.parseLong(processed.group(1));
        } else if (problem == null && PROBLEM.matcher(line).find()) {
            problem = line;
        }
        return Optional.empty();
    }

    long transactions() {
        return transactions;
    }

    /** The first complaint, which is usually the cause of the others. */
    Optional<String> problem() {
        return Optional.ofNullable(problem);
    }
}
