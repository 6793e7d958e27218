package pgring.sql;

import java.util.HashSet;
import java.util.Set;
import org.agrona.collections.LongHashSet;

/** What the scan of a routine's body shows besides its verdict. */
public final class Vocabulary {
    /** Its words, and those of them that it may call, as by {@link Reach#hashOf}. */
    public final LongHashSet words = new LongHashSet();

    public final LongHashSet calls = new LongHashSet();

    public final Set<Declarations.Type> declared = new HashSet<>();

    /** The names of the temporary relations that it makes. */
    public final Set<String> temporary = new HashSet<>();
}
