package pgring.context;

import java.util.ArrayList;
import java.util.List;
import pgring.collect.Chain;

/** Everything on one shard that has a deadline. A pass visits each of them once, a slice in each turn of the loop. */
public final class Deadlines {
    static final int VISITS_PER_SLICE = 512;

    /** Those that the pass under way has yet to visit, and the rest. The two swap when a pass begins. */
    private Chain<Watched> due = new Chain<>();

    private Chain<Watched> later = new Chain<>();
    private boolean passWanted;

    void watch(Watched subject) {
        if (!subject.watchNode().isLinked()) {
            later.add(subject.watchNode());
        }
    }

    List<Watched> all() {
        List<Watched> all = new ArrayList<>(due.size() + later.size());
        later.copyTo(all);
        due.copyTo(all);
        return all;
    }

    /** Asks for a pass, which follows the one under way if there is one, and does a slice at once. */
    public void beginPass() {
        passWanted = true;
        advance();
    }

    public boolean hasWork() {
        return passWanted || !due.isEmpty();
    }

    /** Does one slice, if there is work. */
    public void advance() {
        if (passWanted && due.isEmpty()) {
            passWanted = false;
            Chain<Watched> empty = due;
            due = later;
            later = empty;
        }
        Watched next;
        for (int left = VISITS_PER_SLICE; left > 0 && (next = due.first()) != null; left--) {
            later.add(next.watchNode());
            next.onTick();
        }
    }
}
