package pgring.pool;

import pgring.collect.Chain;

/** A server of a pool with one shard, which never closes. */
final class StubServer implements PooledServer {
    final Chain.Node<PooledServer> idleNode = new Chain.Node<>(this);
    Waiter writer;
    int kind;
    long idleSinceNs;

    @Override
    public Chain.Node<PooledServer> idleNode() {
        return idleNode;
    }

    @Override
    public long idleSinceNs() {
        return idleSinceNs;
    }

    @Override
    public void reserve() {}

    @Override
    public void giveBackUnused() {
        throw new IllegalStateException("every waiter takes its server");
    }

    @Override
    public boolean isClosed() {
        return false;
    }

    @Override
    public void lendTo(int shard) {
        throw new IllegalStateException("there is one shard");
    }

    @Override
    public void retire(String reason) {
        throw new IllegalStateException(reason);
    }
}
