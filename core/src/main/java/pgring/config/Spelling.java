package pgring.config;

import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.Locale;

/** Finds the name that a misspelt one was meant to be. */
final class Spelling {
    private static final int MAX_COMPARED_CHARS = 64;

    private Spelling() {}

    static String unknown(String what, String name, Collection<String> known) {
        return "unknown " + what + " " + Text.quote(name) + "; the nearest is " + nearest(name, known);
    }

    static String nearest(String name, Collection<String> known) {
        String typed =
                name.substring(0, Math.min(name.length(), MAX_COMPARED_CHARS)).toLowerCase(Locale.ROOT);
        // Someone who writes pool_size means default_pool_size, however many edits away that is.
        return Collections.min(
                known,
                Comparator.comparingInt((String candidate) -> Math.min(
                                distance(typed, candidate),
                                candidate.equals("default_" + typed)
                                        ? 0
                                        : candidate.contains(typed) ? 3 : Integer.MAX_VALUE))
                        .thenComparing(Comparator.naturalOrder()));
    }

    /** How many insertions, deletions, substitutions and swaps of neighbours turn one into the other. */
    static int distance(String a, String b) {
        int[][] edits = new int[a.length() + 1][b.length() + 1];
        for (int i = 0; i <= a.length(); i++) {
            for (int j = 0; j <= b.length(); j++) {
                if (i == 0 || j == 0) {
                    edits[i][j] = i + j;
                    continue;
                }
                int substitute = edits[i - 1][j - 1] + (a.charAt(i - 1) == b.charAt(j - 1) ? 0 : 1);
                edits[i][j] = Math.min(substitute, Math.min(edits[i - 1][j], edits[i][j - 1]) + 1);
                if (i > 1 && j > 1 && a.charAt(i - 1) == b.charAt(j - 2) && a.charAt(i - 2) == b.charAt(j - 1)) {
                    edits[i][j] = Math.min(edits[i][j], edits[i - 2][j - 2] + 1);
                }
            }
        }
        return edits[a.length()][b.length()];
    }
}
