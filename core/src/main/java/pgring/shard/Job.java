package pgring.shard;

import java.util.ArrayDeque;
import java.util.Iterator;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Work on all of a shard's clients or pools. It is done a slice in each turn of the loop, so that ten thousand of them hold up
 * no query for long. A small job fits one slice, and so sees the shard at one moment.
 */
final class Job {
    static final int STEPS_PER_SLICE = 256;

    private interface Stage {
        /** Returns false, having done nothing, once the stage is over. */
        boolean step();
    }

    private final ArrayDeque<Stage> stages = new ArrayDeque<>();

    /** Adds a stage that acts on each of a list, which is fetched when the stage begins. Its members may be gone later. */
    <E> Job each(Supplier<List<E>> list, Consumer<E> action) {
        stages.add(new Stage() {
            private @Nullable Iterator<E> rest;

            @Override
            public boolean step() {
                if (rest == null) {
                    rest = list.get().iterator();
                }
                boolean more = rest.hasNext();
                if (more) {
                    action.accept(rest.next());
                }
                return more;
            }
        });
        return this;
    }

    /** Adds a stage of one step. */
    Job then(Runnable action) {
        return each(() -> List.of(action), Runnable::run);
    }

    /** Does one slice, and returns whether the job is over. */
    boolean advance() {
        for (int left = STEPS_PER_SLICE; left > 0 && !stages.isEmpty(); left--) {
            if (!stages.getFirst().step()) {
                stages.removeFirst();
            }
        }
        return stages.isEmpty();
    }
}
