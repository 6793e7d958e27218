package pgring.config;

import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The maps of an ident file: which Unix accounts or certificate names may log in as which users. Immutable. */
public final class Ident {
    static final Ident EMPTY = new Ident(Map.of());

    /** A null {@code user} stands for all of them. */
    private record Mapping(String systemName, @Nullable String user) {}

    private final Map<String, Set<Mapping>> maps;

    private Ident(Map<String, Set<Mapping>> maps) {
        this.maps = maps;
    }

    static Ident parse(List<Line> lines) {
        Map<String, Set<Mapping>> maps = new HashMap<>();
        Line.each(lines, line -> {
            Fields fields = new Fields(line.text());
            Fields.Token map = fields.next("a map name");
            Fields.Token systemName = fields.next("a system user name after the map name");
            Fields.Token user = fields.next("a database user name after the system user name");
            if (fields.hasNext()) {
                throw new ConfigException("expected only a map name, a system user and a database user");
            }
            if (systemName.startsWith("/") || user.startsWith("/") || user.startsWith("+") || user.startsWith("@")) {
                throw new ConfigException(
                        "regular expressions, +groups and @files are not supported here; quote a name that starts with /, + or @");
            }
            maps.computeIfAbsent(map.text(), name -> new HashSet<>())
                    .add(new Mapping(systemName.text(), user.is("all") ? null : user.text()));
        });
        return new Ident(maps);
    }

    boolean hasMap(String map) {
        return maps.containsKey(map);
    }

    public boolean permits(String map, String systemName, String user) {
        Set<Mapping> mappings = maps.getOrDefault(map, Set.of());
        return mappings.contains(new Mapping(systemName, user)) || mappings.contains(new Mapping(systemName, null));
    }
}
