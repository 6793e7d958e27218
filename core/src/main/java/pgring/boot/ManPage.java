package pgring.boot;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Spec;

/** Renders the commands' declarations as roff. picocli's own generator would need Asciidoctor to finish the job. */
@Command(name = "man", description = "Print the manual page: pgring man | man -l -")
final class ManPage implements Runnable {
    private final StringBuilder page = new StringBuilder();

    @Spec
    private @Nullable CommandSpec spec;

    @Override
    public void run() {
        CommandSpec root = requireNonNull(spec).root();
        var usage = root.usageMessage();
        page.append(".TH PGRING 1 \"\" \"").append(Version.LINE).append("\"\n");
        page.append(".SH NAME\npgring \\- ").append(text(usage.header()));
        page.append(".SH SYNOPSIS\n.nf\n");
        Arrays.stream(usage.customSynopsis()).forEach(line -> page.append(text(line)));
        page.append(".fi\n.SH DESCRIPTION\n").append(text(usage.description()));
        page.append(".SH OPTIONS\n");
        options(root);
        page.append(".SH COMMANDS\n");
        root.subcommands().values().stream()
                .map(CommandLine::getCommandSpec)
                .filter(command -> !command.usageMessage().hidden())
                .forEach(this::command);
        // The footer is made of headings, each followed by indented lines of a term and its meaning.
        for (String line : usage.footer()) {
            if (line.startsWith(" ")) {
                String[] parts = line.strip().split(" +", 2);
                item(parts[0], parts[1]);
            } else if (!line.isEmpty()) {
                page.append(".SH ").append(text(line.replace(":", "").toUpperCase(Locale.ROOT)));
            }
        }
        System.out.print(page);
    }

    private void command(CommandSpec command) {
        page.append(".SS ")
                .append(text(command.name()))
                .append(text(command.usageMessage().description()));
        options(command);
    }

    private void options(CommandSpec command) {
        for (OptionSpec option : command.options()) {
            boolean repeatsRoot = command.parent() != null && command.root().findOption(option.longestName()) != null;
            if (!option.hidden() && !repeatsRoot) {
                String value = option.arity().max() > 0 ? " " + option.paramLabel() : "";
                item(String.join(", ", option.names()) + value, option.description());
            }
        }
    }

    private void item(String term, String... meaning) {
        page.append(".TP\n.B ").append(text(term)).append(text(meaning));
    }

    private static String text(String... lines) {
        return "\\&" + String.join(" ", lines).strip().replace("\\", "\\e").replace("-", "\\-") + "\n";
    }
}
