package pgring.fuzz.differential;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import pgring.fuzz.differential.Conversation.Turn;

/**
 * Removes turns, messages and splits for as long as a conversation still fails. Each try runs on real servers, and this
 * needs far fewer of them than shrinking the generator's choices does.
 */
final class Shrinker {
    private static final Duration LIMIT = Duration.ofSeconds(Long.getLong("pgring.fuzz.shrinkSeconds", 120));

    private final Predicate<Conversation> fails;
    private final long start = System.nanoTime();

    private Shrinker(Predicate<Conversation> fails) {
        this.fails = fails;
    }

    static Conversation shrink(Conversation conversation, Predicate<Conversation> fails) {
        Shrinker shrinker = new Shrinker(fails);
        List<Turn> turns = conversation.turns();
        for (List<Turn> before = List.of(); !turns.equals(before); ) {
            before = turns;
            turns = fewest(turns, shrinker::stillFails);
            for (int i = 0; i < turns.size(); i++) {
                turns = shrinker.shrinkTurn(turns, i);
            }
        }
        return new Conversation(turns);
    }

    private List<Turn> shrinkTurn(List<Turn> turns, int index) {
        Turn turn = turns.get(index);
        boolean splitMatters = turn.pieceSize() > 0 && !stillFails(with(turns, index, 0, turn.messages()));
        int pieceSize = splitMatters ? turn.pieceSize() : 0;
        List<String> messages = fewest(turn.messages(), fewer -> stillFails(with(turns, index, pieceSize, fewer)));
        return with(turns, index, pieceSize, messages);
    }

    private static List<Turn> with(List<Turn> turns, int index, int pieceSize, List<String> messages) {
        List<Turn> changed = new ArrayList<>(turns);
        changed.set(index, new Turn(turns.get(index).client(), pieceSize, messages));
        return changed;
    }

    private static <T> List<T> fewest(List<T> all, Predicate<List<T>> fails) {
        List<T> kept = all;
        for (int run = all.size() / 2; run > 0; run /= 2) {
            for (int end = kept.size(); end > 0; end -= run) {
                List<T> fewer = new ArrayList<>(kept);
                fewer.subList(Math.max(0, end - run), end).clear();
                if (!fewer.isEmpty() && fails.test(fewer)) {
                    kept = fewer;
                }
            }
        }
        return kept;
    }

    private boolean stillFails(List<Turn> turns) {
        return System.nanoTime() - start < LIMIT.toNanos() && fails.test(new Conversation(turns));
    }
}
