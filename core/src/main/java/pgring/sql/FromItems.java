package pgring.sql;

import java.util.BitSet;
import java.util.Set;

/** What the queries in one statement read, which decides what a bare name in it may hold. */
final class FromItems {
    /** They hold names and what PostgreSQL spells from definitions. */
    private static final Set<String> CATALOGS = Set.of("""
            information_schema pg_am pg_attribute pg_authid pg_class pg_constraint pg_database pg_depend
            pg_event_trigger_ddl_commands pg_event_trigger_dropped_objects pg_extension pg_index pg_indexes pg_inherits
            pg_matviews pg_namespace pg_partition_tree pg_partitioned_table pg_policies pg_policy pg_proc pg_range pg_roles
            pg_sequence pg_sequences pg_stat_all_tables pg_stat_user_indexes pg_stat_user_tables pg_tables pg_tablespace
            pg_trigger pg_type pg_user pg_views""".split("\\s+", -1));

    private static final Set<String> AFTER_FROM = Set.of("where", "group", "order", "limit", "union", "into", "for");

    private final Pieces code;
    private final BitSet clauses = new BitSet();
    private boolean readsRows;

    /** The first and the last item that is a function or a subquery. */
    private int firstComputed = Integer.MAX_VALUE;

    private int lastComputed = -1;

    /** With {@code amongRows}, the code is a part of a query that is not at hand. */
    FromItems(Pieces code, boolean amongRows) {
        this.code = code;
        readsRows = amongRows;
        find(0, code.size(), true);
        for (int i = 0; i < code.size(); i++) {
            if (code.at(i).token() == Token.OPEN) {
                find(i + 1, code.after(i), false);
            }
        }
    }

    static boolean isCatalog(Piece name) {
        return CATALOGS.contains(name.word());
    }

    /** Whether one is a table other than those of the catalog. */
    boolean readRows() {
        return readsRows;
    }

    boolean exist() {
        return !clauses.isEmpty();
    }

    boolean startAt(int index) {
        return clauses.get(index);
    }

    /** Whether every column is the catalog's, or comes from an expression within these pieces. */
    boolean areKnownWithin(int from, int to) {
        return exist() && !readsRows && firstComputed >= from && lastComputed < to;
    }

    /** Looks at one level of parentheses. Without a SELECT, a FROM in parentheses is a function's, such as that of extract. */
    private void find(int from, int to, boolean isOutermost) {
        boolean isQuery = isOutermost;
        boolean inFrom = false;
        for (int i = from; i < to; i = code.after(i)) {
            Piece piece = code.at(i);
            isQuery |= piece.token() == Token.QUERY;
            readsRows |= piece.is("table")
                    || piece.is("returning")
                    || piece.token() == Token.UPDATE
                    || piece.token() == Token.DELETE
                    || piece.is("merge");
            boolean starts =
                    isQuery && piece.token() == Token.FROM && !code.at(i - 1).is("distinct");
            inFrom = starts || (inFrom && !AFTER_FROM.contains(piece.word()));
            clauses.set(i, starts);
            if (starts || piece.is("join") || (inFrom && piece.token() == Token.COMMA)) {
                add(i + 1);
            }
        }
    }

    private void add(int start) {
        int i = start;
        while (code.at(i).is("lateral")
                || code.at(i).token() == Token.PG_CATALOG
                || code.at(i).token() == Token.DOT
                || code.at(i).opens()) {
            i++;
        }
        if (isCatalog(code.at(i))) {
            return;
        }
        if (code.at(i).token() == Token.QUERY || code.at(i + 1).token() == Token.OPEN) {
            firstComputed = Math.min(firstComputed, i);
            lastComputed = Math.max(lastComputed, i);
        } else {
            readsRows = true;
        }
    }
}
