package pgring.config;

import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import pgring.config.Key.Trait;

/** Fills the generated blocks of docs/configuration.md from the key declarations. */
final class ReferencePage {
    private static final Pattern BLOCK =
            Pattern.compile("(?s)(<!-- generated: ([a-z ]+) -->\n).*?(<!-- end generated -->)");

    private ReferencePage() {}

    static String refresh(String page) {
        return BLOCK.matcher(page)
                .replaceAll(block -> Matcher.quoteReplacement(
                        block.group(1) + "\n" + content(block.group(2)) + "\n" + block.group(3)));
    }

    private static String content(String block) {
        return switch (block) {
            case "global keys" -> Keys.GROUPS.stream().map(ReferencePage::group).collect(Collectors.joining("\n"));
            case "database keys" -> options(SectionKeys.OF_DATABASE);
            case "user keys" -> options(SectionKeys.OF_USER);
            case "peer keys" -> options(SectionKeys.OF_PEER);
            default -> throw new IllegalArgumentException("no generator for the block " + block);
        };
    }

    private static String group(KeyGroup group) {
        StringBuilder table = new StringBuilder("### " + group.title() + "\n\n");
        if (group.equals(Keys.FOREIGN)) {
            table.append(header("Key", "When set", "Why"));
            for (Key<?> key : group.keys()) {
                table.append(row(
                        code(key.name()),
                        key.has(Trait.REFUSED) ? "Stops the load" : "A notice at start-up",
                        key.help()));
            }
            return table.toString();
        }
        table.append(header("Key", "Type", "Default", "Meaning"));
        for (Key<?> key : group.keys()) {
            String name = code(key.name()) + (key.has(Trait.OWN) ? " †" : "") + (key.reloadable() ? "" : " *restart*");
            table.append(row(name, key.type().description(), code(key.defaultText()), key.help()));
        }
        return table.toString();
    }

    private static String options(List<Option<?>> options) {
        StringBuilder table = new StringBuilder(header("Key", "Type", "Meaning"));
        for (Option<?> option : options) {
            table.append(row(code(option.name()), option.type().description(), meaning(option)));
        }
        return table.toString();
    }

    private static String meaning(Option<?> option) {
        Key<?> global = option.global();
        if (global == null) {
            return option.help();
        }
        return "Overrides " + code(global.name()) + (option.zeroInherits() ? ", unless it is 0." : ".");
    }

    private static String header(String... titles) {
        return row(titles) + "|---".repeat(titles.length) + "|\n";
    }

    private static String row(String... cells) {
        return "| " + String.join(" | ", cells) + " |\n";
    }

    private static String code(String text) {
        return text.isEmpty() ? "" : "`" + text + "`";
    }
}
