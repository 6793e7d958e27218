package pgring.fuzz.simulation;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import pgring.fuzz.simulation.Violation.Check;

/** The state of one backend's session, what clients' statements do to it, and whose it is. */
final class BackendSession {
    final Map<String, String> statements = new HashMap<>();
    final Set<String> channels = new TreeSet<>();
    Map<String, String> settings = new TreeMap<>();
    char status = 'I';
    Client lockHolder;

    /** Only a batch's transactions are. */
    boolean readOnly;

    /** The application under which the open transaction began. */
    String route;

    /** The client that it last worked for. */
    Client client;

    private final Backend backend;
    private final Postgres postgres;
    private final List<Op> uncommitted = new ArrayList<>();
    private Map<String, String> committed = Map.of();
    private boolean discarded = true;
    private int transactions;

    BackendSession(Backend backend, Postgres postgres) {
        this.backend = backend;
        this.postgres = postgres;
    }

    boolean isServing(String application) {
        // A read that has been sent elsewhere counts there.
        return !uncommitted.isEmpty()
                && !((status == 'I' || readOnly) && uncommitted.getFirst().onlyReads() && uncommitted.size() == 1)
                && !client.isGone()
                && route.equals(application);
    }

    /** Checks that the statement belongs here, and takes it on. */
    void begin(Op op, String sql) {
        Client asker = op.client;
        // A read may be sent again, or answered by the pooler while it runs.
        op.ran &= !op.onlyReads();
        op.refused &= !op.onlyReads();
        if ((op.ran && !op.interrupted) || op.refused || !sql.equals(op.sql)) {
            String what = op.ran ? "ran twice" : op.refused ? "ran although it was refused" : "ran as " + sql;
            throw new Violation(Check.WRONG_REQUEST, op + " " + what, backend, asker);
        }
        if (readOnly && (!op.onlyReads() || !uncommitted.isEmpty())) {
            throw new Violation(Check.WRONG_REQUEST, op + " is no read with a transaction of its own", backend, asker);
        }
        if (!asker.database.equals(backend.database) || !asker.user.equals(backend.user) || backend.isListener()) {
            throw new Violation(Check.WRONG_REQUEST, op + " reached a server of another pool", backend, asker);
        }
        if (op.begin != null && (op.begin.bare ? status == 'I' : !op.begin.ran)) {
            throw new Violation(Check.HALF_TRANSACTION, op + "  ran although its BEGIN did not", backend, asker);
        }
        boolean unclean = !channels.isEmpty() || (!discarded && backend.world.scenario.isIn("session"));
        if (client != null && asker != client && (!uncommitted.isEmpty() || lockHolder != null || unclean)) {
            throw new Violation(
                    Check.LENT_TWICE, op + " of " + asker + " ran in the session of " + client, backend, asker, client);
        }
        client = asker;
        discarded = false;
        op.ran = true;
        op.interrupted = false;
        uncommitted.add(op);
        if (uncommitted.size() == 1) {
            route = settings.getOrDefault("application_name", "");
            postgres.caps.onTransaction(backend);
        }
    }

    void onTerminatedIn(Op running) {
        running.interrupted = uncommitted.size() == 1;
    }

    /** The row that tells a client what its statement found. */
    List<String> row(Op op, int number) {
        return Arrays.asList(
                Integer.toString(op.id),
                op.payload(number),
                settings.get("application_name"),
                settings.get("work_mem"),
                Boolean.toString(lockHolder != null),
                backend.pid + "/" + transactions);
    }

    /** Returns the command tag. */
    String complete(Op op) {
        switch (op.kind) {
            case BEGIN -> status = 'T';
            case COMMIT, ROLLBACK -> {
                boolean commits = op.kind == Op.Kind.COMMIT && status != 'E';
                end(commits);
                return commits ? "COMMIT" : "ROLLBACK";
            }
            case SET -> settings.put(op.name, op.value);
            case LOCK -> lockHolder = op.client;
            case UNLOCK -> lockHolder = null;
            default -> {}
        }
        return op.rows > 0 ? "SELECT " + op.rows : op.kind == Op.Kind.COPY ? "COPY 3" : op.kind.name();
    }

    void onError() {
        if (status == 'I') {
            end(false);
        } else {
            status = 'E';
            settings = new TreeMap<>(committed);
        }
    }

    /** Ends any transaction, and begins a read-only one. */
    void chain() {
        end(true);
        status = 'T';
        readOnly = true;
    }

    void end(boolean commit) {
        readOnly = false;
        status = 'I';
        transactions++;
        if (commit) {
            committed = new TreeMap<>(settings);
            uncommitted.forEach(this::commit);
        } else {
            settings = new TreeMap<>(committed);
        }
        uncommitted.clear();
    }

    void discardAll() {
        settings.clear();
        statements.keySet().removeIf(name -> !name.isEmpty());
        channels.clear();
        lockHolder = null;
        discarded = true;
    }

    private void commit(Op op) {
        if (op.unfinished && !op.onlyReads()) {
            throw new Violation(Check.WRONG_REQUEST, op + " was committed without its client's Sync", backend, client);
        }
        switch (op.kind) {
            case LISTEN -> channels.add(op.name);
            case UNLISTEN -> channels.remove(op.name);
            case NOTIFY -> postgres.publish(backend.database, op.name);
            default -> {}
        }
    }
}
