package pgring.tls;

import java.util.ArrayList;
import java.util.List;

/**
 * The buffers that all TLS streams of one shard share. They form a stack, because a stream's callback may use another
 * stream while the first still holds its buffer. Nothing is allocated until the shard first handles TLS.
 */
public final class TlsScratch {
    private final List<Chunk> chunks = new ArrayList<>();
    private int depth;

    /** An empty chunk, to be given back with {@link #pop} in a finally block. */
    Chunk push() {
        if (depth == chunks.size()) {
            chunks.add(new Chunk());
        }
        Chunk chunk = chunks.get(depth++);
        chunk.bytes.clear();
        return chunk;
    }

    void pop() {
        depth--;
    }
}
