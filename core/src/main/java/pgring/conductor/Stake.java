package pgring.conductor;

import pgring.collect.Chain;
import pgring.config.Endpoint;

/** One pool's part in the account of a host. Unlike its database and user, a pool's hosts may be several, and may change. */
final class Stake {
    final Endpoint host;
    final Account account;

    /** Its pool's place in {@link Account#holders}. */
    final Chain.Node<Ledger> holderNode;

    private int pooledPermits;
    private int dedicatedPermits;

    Stake(Ledger ledger, Endpoint host, Account account) {
        this.host = host;
        this.account = account;
        holderNode = new Chain.Node<>(ledger);
    }

    boolean isEmpty() {
        return pooledPermits == 0 && dedicatedPermits == 0;
    }

    void count(boolean dedicated, int change) {
        account.permits += change;
        if (dedicated) {
            dedicatedPermits += change;
            account.dedicatedPermits += change;
            return;
        }
        pooledPermits += change;
        if (pooledPermits == 0) {
            holderNode.unlink();
        } else if (!holderNode.isLinked()) {
            account.holders.add(holderNode);
        }
    }
}
