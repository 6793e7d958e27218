package pgring.upgrade;

import java.util.HashSet;
import java.util.Set;
import pgring.control.Scope;
import pgring.handover.Fields;
import pgring.shard.SharedState;

/** What a process has learned or been told, and its files do not say: pauses, disabled databases, primaries and secrets. */
final class ProcessRecord {
    private final SharedState shared;
    private Set<Scope> pauses = Set.of();
    private Set<String> disabled = Set.of();

    ProcessRecord(SharedState shared) {
        this.shared = shared;
    }

    static Fields of(SharedState shared) {
        Fields record = new Fields().putAll("disabled", shared.registry().disabled());
        for (Scope scope : shared.catalog().pauses()) {
            Fields pause = new Fields();
            if (scope.database() != null) {
                pause.put("database", scope.database());
            }
            if (scope.user() != null) {
                pause.put("user", scope.user());
            }
            record.put("pause", pause);
        }
        return record.put("primaries", shared.catalog().primaries().toFields())
                .put("secrets", shared.secrets().toFields(_ -> true));
    }

    /** A later record undoes what an earlier one said and it does not. */
    void apply(Fields record) {
        pauses.forEach(scope -> shared.catalog().setPaused(scope, false));
        pauses = new HashSet<>();
        for (Fields pause : record.allNested("pause")) {
            pauses.add(new Scope(
                    pause.has("database") ? pause.text("database") : null,
                    pause.has("user") ? pause.text("user") : null));
        }
        pauses.forEach(scope -> shared.catalog().setPaused(scope, true));
        disabled.forEach(database -> shared.registry().setDisabled(database, false));
        disabled = Set.copyOf(record.texts("disabled"));
        disabled.forEach(database -> shared.registry().setDisabled(database, true));
        shared.catalog().primaries().adopt(record.nested("primaries"));
        shared.secrets()
                .adopt(
                        record.nested("secrets"),
                        shared.catalog().config(),
                        shared.commons().clock.nowNs());
    }
}
