package pgring.pool;

import pgring.collect.Chain;

/** What a {@link ShardPool} needs only while it is in use. Most of thousands of pools are not, and do without. */
final class WorkingSet {
    static final int BYTES = 300;

    final WaitQueue queue = new WaitQueue();
    final Chain<PooledServer> idle = new Chain<>();
    final Lending lending;
    final Chain.Node<ShardPool> waitingNode;
    final Chain.Node<ShardPool> urgentNode;

    /** When it was made, or last found to be in use. */
    long lookedNs;

    /** Whether anything has been counted since. */
    boolean counted;

    WorkingSet(ShardPool local, int shard, long nowNs) {
        lending = new Lending(local.pool(), shard, queue);
        waitingNode = new Chain.Node<>(local);
        urgentNode = new Chain.Node<>(local);
        lookedNs = nowNs;
    }

    /** Whether a new one would do as well. */
    boolean isEmpty() {
        return queue.isEmpty()
                && idle.isEmpty()
                && !lending.isHungry()
                && !waitingNode.isLinked()
                && !urgentNode.isLinked();
    }
}
