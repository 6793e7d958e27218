package pgring.config;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import pgring.config.Sections.Definition;

/** Reads an ini file and the files it includes. Sections merge, and the last value of a key wins. */
final class IniReader {
    private enum Section {
        NONE,
        MAIN,
        DATABASES,
        USERS,
        PEERS
    }

    private static final String INCLUDE = "%include";
    private static final Map<String, Section> SECTIONS = Map.of(
            "pgbouncer",
            Section.MAIN,
            "pgring",
            Section.MAIN,
            "databases",
            Section.DATABASES,
            "users",
            Section.USERS,
            "peers",
            Section.PEERS);

    private final Reading reading;
    private final Map<String, Definition> databases = new HashMap<>();
    private final Map<String, Definition> users = new HashMap<>();
    private final Map<Integer, Definition> peers = new HashMap<>();
    private Settings settings;
    private Section section = Section.NONE;
    private boolean sawMainSection;

    IniReader(Reading reading, Settings start) {
        this.reading = reading;
        this.settings = start;
    }

    void read(List<Line> lines) {
        read(lines, 0);
    }

    Settings settings() {
        return settings;
    }

    Sections sections() {
        return new Sections(Map.copyOf(databases), Map.copyOf(users), Map.copyOf(peers));
    }

    boolean sawMainSection() {
        return sawMainSection;
    }

    private void read(List<Line> lines, int depth) {
        for (Line line : lines) {
            if (line.text().regionMatches(true, 0, INCLUDE, 0, INCLUDE.length())) {
                // As in PgBouncer, the current section carries into the included file and back out of it.
                read(ConfigException.at(line.place(), () -> included(line, depth + 1)), depth + 1);
            } else {
                Line.each(List.of(line), this::accept);
            }
        }
    }

    private List<Line> included(Line line, int depth) {
        String rest = line.text().substring(INCLUDE.length());
        String file = ValueTypes.PATH.parse(ValueTypes.PATH.bare(Text.trim(rest)));
        if (file.isEmpty() || !Text.isSpace(rest.charAt(0))) {
            throw new ConfigException("expected %include FILE");
        }
        return reading.lines(Path.of(file), depth);
    }

    private void accept(Line line) {
        String text = line.text();
        if (text.startsWith("[")) {
            enterSection(Text.beforeComment(text, false));
            return;
        }
        int nameEnd = Text.isQuote(text.charAt(0)) ? Text.quoted(text, 0).end() : Text.wordEnd(text, 0, "=");
        String name = Text.unquoted(text.substring(0, nameEnd));
        int equals = Text.skipSpaces(text, nameEnd);
        if (name.isEmpty() || !text.startsWith("=", equals)) {
            throw new ConfigException("expected name = value, [section] or %include FILE");
        }
        String value = Text.trim(text.substring(equals + 1));
        switch (section) {
            case NONE -> throw new ConfigException("a section such as [pgbouncer] or [databases] must come first");
            case MAIN -> set(Keys.require(name), value, line);
            case DATABASES -> addDatabase(name, definition(line, value, SectionKeys.OF_DATABASE));
            case USERS -> users.put(name, definition(line, value, SectionKeys.OF_USER));
            case PEERS ->
                peers.put(
                        ConfigException.at("peer id", () -> Numbers.integer(name, 1, PeerConfig.MAX_ID)),
                        definition(line, value, SectionKeys.OF_PEER));
        }
    }

    private void enterSection(String header) {
        if (header.indexOf(']') != header.length() - 1) {
            throw new ConfigException("expected [section] alone on its line");
        }
        String name = Text.trim(header.substring(1, header.length() - 1));
        Section named = SECTIONS.get(name.toLowerCase(Locale.ROOT));
        if (named == null) {
            throw new ConfigException(Spelling.unknown("section", name, SECTIONS.keySet()));
        }
        section = named;
        sawMainSection |= named == Section.MAIN;
    }

    private void set(Key<?> key, String rest, Line line) {
        settings = settings.with(
                key, ConfigException.at(key.name(), () -> key.type().bare(rest)), line.place());
    }

    private void addDatabase(String name, Definition definition) {
        if (name.equals(Config.CONSOLE_DATABASE)) {
            throw new ConfigException("database name \"pgbouncer\" is reserved for the console");
        }
        Options options = definition.options();
        if (options.get(SectionKeys.PASSWORD) != null && options.get(SectionKeys.USER) == null) {
            reading.notice(definition.place() + ": password has no effect without user");
        }
        databases.put(name, definition);
    }

    private static Definition definition(Line line, String value, List<Option<?>> known) {
        boolean quoted = !value.isEmpty() && Text.isQuote(value.charAt(0));
        return new Definition(line.place(), Options.parse(quoted ? ValueTypes.NAME.bare(value) : value, known));
    }
}
