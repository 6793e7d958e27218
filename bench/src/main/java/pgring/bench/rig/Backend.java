package pgring.bench.rig;

import pgring.bench.load.Endpoint;

/** What stands behind a pooler. */
public interface Backend extends AutoCloseable {

    /** The statements run so far, and the blocks that they touched if that is known. */
    record Work(long calls, long blocks) {}

    Endpoint endpoint();

    Work work();

    @Override
    void close();
}
