package pgring.sql;

import org.agrona.collections.LongHashSet;

/** The words in a routine's body, and those of them that it may call, as by {@link Reach#hashOf}. */
public final class Vocabulary {
    public final LongHashSet words = new LongHashSet();
    public final LongHashSet calls = new LongHashSet();
}
