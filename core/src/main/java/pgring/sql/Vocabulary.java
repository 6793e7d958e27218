package pgring.sql;

import java.util.HashSet;
import java.util.Set;
import org.agrona.collections.LongHashSet;

/** What the scan of a routine's body shows besides its verdict. */
public final class Vocabulary {
    /** Its words, and those of them that it may call, as by {@link Reach#hashOf}. */
    public final LongHashSet words = new LongHashSet();

    public final LongHashSet calls = new LongHashSet();

    /** The settings that it gives a value which may be NULL, named as in {@link Verdict.PossibleReset}. */
    public final Set<String> computedSettings = new HashSet<>();

    public boolean runsStrings;
}
