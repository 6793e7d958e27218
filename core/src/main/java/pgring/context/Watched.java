package pgring.context;

import pgring.collect.Chain;

/** Something with a deadline. A shard visits each of them about ten times a second. */
public interface Watched {
    Chain.Node<Watched> watchNode();

    void onTick();
}
