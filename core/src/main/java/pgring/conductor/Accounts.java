package pgring.conductor;

import java.util.HashMap;
import java.util.Map;

/** The accounts of one kind, each for as long as a pool has a part in it. */
final class Accounts<K> {
    private final Map<K, Account> byName = new HashMap<>();

    Account join(K name) {
        Account account = byName.computeIfAbsent(name, _ -> new Account());
        account.pools++;
        return account;
    }

    void leave(K name) {
        byName.computeIfPresent(name, (_, account) -> --account.pools == 0 ? null : account);
    }

    int permits() {
        return byName.values().stream().mapToInt(account -> account.permits).sum();
    }
}
