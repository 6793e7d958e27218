package pgring.dynamic;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import pgring.dynamic.Fragment.Hole;
import pgring.dynamic.Fragment.Row;
import pgring.dynamic.Pieces.Range;

/** What the queries in one statement read, which decides what a name in it may hold. */
final class FromItems {
    /** They hold names and what PostgreSQL spells from definitions. */
    private static final Set<String> CATALOGS = Piece.words("""
            information_schema pg_am pg_attrdef pg_attribute pg_auth_members pg_authid pg_class pg_collation pg_constraint
            pg_database pg_depend pg_description pg_event_trigger pg_event_trigger_ddl_commands
            pg_event_trigger_dropped_objects pg_extension pg_foreign_server pg_foreign_table pg_index pg_indexes pg_inherits
            pg_language pg_locks pg_matviews pg_namespace pg_partition_ancestors pg_partition_tree pg_partitioned_table
            pg_policies pg_policy pg_proc pg_publication pg_publication_tables pg_range pg_rewrite pg_roles pg_rules
            pg_sequence pg_sequences pg_stat_activity pg_stat_all_indexes pg_stat_all_tables pg_stat_user_indexes
            pg_stat_user_tables pg_statio_user_tables pg_tables pg_tablespace pg_trigger pg_type pg_user pg_views""");

    static final Set<String> WRITES = Piece.words("insert update delete merge");
    private static final Set<String> JOINS =
            Piece.words("join cross full inner left natural right on using tablesample");

    /** Past so many in one statement, any name is unknown. */
    private static final int MAX_ITEMS = 64;

    /** A table, subquery or function. An empty name stands for any. It is read when it is first needed. */
    private static final class Item {
        final String name;
        final Range range;
        private final Supplier<Fragment> reader;
        private @Nullable Fragment row;

        Item(String name, Range range, Supplier<Fragment> reader) {
            this.name = name;
            this.range = range;
            this.reader = reader;
        }

        Fragment row() {
            if (row == null) {
                // For one that reads itself.
                row = Hole.UNKNOWN;
                row = reader.get();
            }
            return row;
        }
    }

    /** Those of one pair of parentheses, and where its query starts behind a WITH. */
    private record Level(List<Item> items, List<Item> withQueries, int start) {}

    private final Pieces code;
    private final Values values;
    private final boolean amongRows;
    private final Map<Integer, Level> levels = new HashMap<>();
    private int count;

    FromItems(Pieces code, Values values, boolean amongRows) {
        this.code = code;
        this.values = values;
        this.amongRows = amongRows;
    }

    /** The rows that the name at this index may qualify a column with. */
    List<Fragment> named(int index) {
        return visibleAt(index).stream()
                .filter(item ->
                        item.name.isEmpty() || item.name.equals(code.at(index).text()))
                .map(Item::row)
                .toList();
    }

    /** What the bare name at this index may be in them. */
    List<Fragment> columnsNamed(int index) {
        String name = code.at(index).text();
        List<Fragment> found = new ArrayList<>();
        List<Fragment> rows = new ArrayList<>();
        for (Item item : visibleAt(index)) {
            if (item.name.equals(name)) {
                found.add(item.row());
            } else if (!(item.row() instanceof Row row) || row.mayHave(name)) {
                rows.add(item.row());
            }
        }
        if (!rows.isEmpty()) {
            found.add(Parts.column(Fragment.oneOf(rows), name));
        }
        return found;
    }

    /** What a star at this index stands for. */
    Fragment all(int index) {
        List<Fragment> rows =
                levelOf(code.groupAround(index)).items.stream().map(Item::row).toList();
        return rows.isEmpty() ? Hole.UNKNOWN : Fragment.oneOf(rows);
    }

    boolean existAt(int index) {
        return !visibleAt(index).isEmpty();
    }

    int afterWith(int with) {
        return withQueries(with, new ArrayList<>());
    }

    private List<Item> visibleAt(int index) {
        List<Item> visible = new ArrayList<>();
        int group = index;
        do {
            group = code.groupAround(group);
            Level level = levelOf(group);
            // An item sees those before it, and a WITH query sees none.
            boolean isInItem =
                    level.items.stream().anyMatch(item -> item.range.from() <= index && index < item.range.to());
            level.items.stream()
                    .filter(item -> index >= level.start && (!isInItem || item.range.to() <= index))
                    .forEach(visible::add);
        } while (group != Pieces.OUTERMOST);
        if (amongRows || count > MAX_ITEMS) {
            visible.add(unknown(""));
        }
        return visible;
    }

    private Level levelOf(int group) {
        return levels.computeIfAbsent(group, _ -> {
            Range inside = code.inside(group);
            List<Item> withQueries = new ArrayList<>();
            int with = code.find(inside.from(), inside.to(), this::startsWith);
            int start = with < inside.to() ? withQueries(with, withQueries) : inside.from();
            List<Item> items = new ArrayList<>();
            // Without a SELECT, a FROM in parentheses is a function's, such as that of extract.
            findItems(new Range(start, inside.to()), group == Pieces.OUTERMOST, false, items);
            return new Level(items, withQueries, start);
        });
    }

    private boolean startsWith(int index) {
        int name = code.at(index + 1).is("recursive") ? index + 2 : index + 1;
        int as = code.at(name + 1).is("(") ? code.after(name + 1) : name + 1;
        return code.at(index).is("with")
                && !code.at(name).is("ordinality")
                && code.at(as).is("as");
    }

    /** Returns the index behind them. */
    private int withQueries(int with, List<Item> found) {
        int i = code.at(with + 1).is("recursive") ? with + 1 : with;
        do {
            int name = i + 1;
            int as = code.at(name + 1).is("(") ? code.after(name + 1) : name + 1;
            int open = code.find(as, code.size(), at -> code.at(at).is("("));
            found.add(new Item(
                    code.at(name).text(),
                    new Range(name, code.after(open)),
                    () -> renamed(values.queries.of(code.inside(open)), name + 1)));
            i = code.after(open);
        } while (code.at(i).is(",") && found.size() < MAX_ITEMS);
        return i;
    }

    private void findItems(Range range, boolean startsAsQuery, boolean startsWithItem, List<Item> items) {
        boolean isQuery = startsAsQuery;
        boolean inFrom = startsWithItem;
        if (startsWithItem) {
            addItem(range.from(), items);
        }
        for (int i = range.from(); i < range.to(); i = code.after(i)) {
            Piece piece = code.at(i);
            isQuery |= piece.is("select");
            if (piece.isAny(WRITES)
                    && !code.at(i - 1).is("for")
                    && !code.at(i - 1).is("key")
                    && count++ < MAX_ITEMS) {
                items.add(unknown(""));
            }
            boolean startsClause = Queries.startsClause(code, i);
            inFrom = startsClause ? isQuery && piece.is("from") : inFrom;
            if (inFrom && (startsClause || piece.is("join") || piece.is(","))) {
                addItem(i + 1, items);
            }
        }
    }

    private void addItem(int first, List<Item> items) {
        int start = code.at(first).is("lateral") || code.at(first).is("only") ? first + 1 : first;
        if (count++ >= MAX_ITEMS) {
            return;
        }
        boolean isGroup = code.at(start).is("(");
        if (isGroup && !code.isQuery(code.inside(start))) {
            findItems(code.inside(start), true, true, items);
            return;
        }
        int nameEnd = isGroup ? start : code.afterName(start);
        int end = code.at(nameEnd).is("(") ? code.after(nameEnd) : nameEnd;
        int as = code.at(end).is("with") ? end + 2 : end;
        int alias = code.at(as).is("as") ? as + 1 : as;
        boolean hasAlias =
                code.at(alias).isName() && !code.at(alias).isAny(JOINS) && !Queries.startsClause(code, alias);
        items.add(new Item(code.at(hasAlias ? alias : nameEnd - 1).text(), new Range(start, end), () -> {
            Fragment row = isGroup ? values.queries.of(code.inside(start)) : rowOf(start, end);
            return hasAlias ? renamed(row, alias + 1) : row;
        }));
    }

    /** For a table or a function. */
    private Fragment rowOf(int start, int end) {
        String name = code.at(start).text();
        for (int group = start; group != Pieces.OUTERMOST && end == start + 1; ) {
            group = code.groupAround(group);
            for (Item query : levelOf(group).withQueries) {
                if (query.name.equals(name)) {
                    // A later one is meant only with RECURSIVE.
                    return query.range.to() <= start ? query.row() : Hole.UNKNOWN;
                }
            }
        }
        if (CATALOGS.contains(name.equals("pg_catalog") ? code.at(start + 2).text() : name)) {
            return Hole.CATALOG_ROW;
        }
        return code.at(end - 1).is(")") ? Row.ofAny(values.of(new Range(start, end))) : Hole.UNKNOWN;
    }

    /** A list of its columns' names may stand at the index. */
    private Fragment renamed(Fragment original, int list) {
        if (!code.at(list).is("(")) {
            return original;
        }
        List<String> names = code.splitAtCommas(code.inside(list)).stream()
                .map(name -> code.at(name.from()).text())
                .toList();
        return original instanceof Row row && row.hasWidth(names.size())
                ? new Row(names, row.values())
                : Row.ofAny(original);
    }

    private static Item unknown(String name) {
        return new Item(name, new Range(0, 0), () -> Hole.UNKNOWN);
    }
}
