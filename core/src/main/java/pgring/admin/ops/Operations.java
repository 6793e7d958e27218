package pgring.admin.ops;

import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.ToIntFunction;
import java.util.stream.Collectors;
import pgring.control.Console;
import pgring.control.Control;
import pgring.control.ControlException;
import pgring.control.ControlException.Kind;
import pgring.control.Lifecycle.ShutdownMode;
import pgring.control.PoolInfo;
import pgring.control.Scope;
import pgring.control.Snapshot;
import pgring.log.Log;

/** The commands, with PgBouncer's checks, messages and log lines. Each throws {@link ControlException} to refuse. */
public final class Operations {
    private static final long FIRST_POLL_MS = 1;
    private static final long LONGEST_POLL_MS = 50;
    private static final int MAX_NAMED_HOLDERS = 3;

    private final Observer observer;

    public Operations(Observer observer) {
        this.observer = observer;
    }

    /** Returns once no server of the scope is left. Fails if a RESUME overtakes it. */
    public void pause(Scope scope, Patience patience) {
        requireNotPaused();
        begin("PAUSE", scope, "pause");
        boolean began = control().pause(scope);
        try {
            awaitNone(
                    "PAUSE",
                    scope,
                    PoolInfo::servers,
                    patience,
                    snapshot -> snapshot.pauses().contains(scope));
        } catch (ControlException e) {
            boolean givenUp = e.kind() == Kind.CANCELED || e.kind() == Kind.TIMEOUT;
            if (!began || !givenUp || observer.lifecycle().draining()) {
                throw e;
            }
            control().resume(scope);
            throw new ControlException(e.kind(), e.getMessage() + ", so the pause was undone");
        }
    }

    public void resume(Scope scope) {
        announce("RESUME", scope);
        if (scope.equals(Scope.ALL) && observer.lifecycle().draining()) {
            throw new ControlException(Kind.CONFLICT, "pooler is shutting down");
        }
        if (control().resume(scope)) {
            return;
        }
        requireKnownDatabase(scope);
        if (scope.equals(Scope.ALL)) {
            throw new ControlException(Kind.CONFLICT, "pooler is not paused/suspended");
        }
        boolean byUser = control().pauses().stream()
                .anyMatch(pause -> pause.user() != null && Objects.equals(pause.database(), scope.database()));
        throw new ControlException(
                Kind.CONFLICT,
                describe(scope) + " is not paused" + (byUser ? "; SHOW PAUSES lists its users that are" : ""));
    }

    public void setDisabled(String database, boolean disabled) {
        begin(disabled ? "DISABLE" : "ENABLE", Scope.ofDatabase(database), "disable");
        control().setDisabled(database, disabled);
    }

    public void reconnect(Scope scope) {
        begin("RECONNECT", scope, "reconnect");
        control().reconnect(scope);
    }

    /** Leaves each database that it touched paused, until a RESUME of that database. */
    public void kill(Scope scope) {
        requireNotPaused();
        begin("KILL", scope, "kill");
        List<Scope> databases = !scope.equals(Scope.ALL)
                ? List.of(scope)
                : control().snapshot().applicationPools().stream()
                        .map(pool -> Scope.ofDatabase(pool.id().database()))
                        .distinct()
                        .toList();
        databases.forEach(control()::pause);
        databases.forEach(control()::kill);
    }

    public void cancelClient(long id) {
        Log.info("CANCEL_CLIENT " + id + " command issued");
        if (!control().cancelClient(id)) {
            throw new ControlException(Kind.NOT_FOUND, "client not found");
        }
    }

    public void killClient(long id) {
        Log.info("KILL_CLIENT " + id + " command issued");
        if (!control().killClient(id)) {
            throw new ControlException(Kind.NOT_FOUND, "client not found");
        }
    }

    /** Returns once no server of the scope is marked close_needed. */
    public void waitClose(Scope scope, Patience patience) {
        begin("WAIT_CLOSE", scope, "wait in");
        awaitNone("WAIT_CLOSE", scope, PoolInfo::closeNeeded, patience, _ -> true);
    }

    /** Returns the keys whose new values wait for a restart. */
    public List<String> reload() {
        Log.info("RELOAD command issued");
        try {
            observer.lifecycle().reload();
            return observer.lifecycle().lastReload().needRestart();
        } catch (ControlException e) {
            throw new ControlException(e.kind(), "RELOAD failed, see logs for additional details: " + e.getMessage());
        }
    }

    /** Returns a warning if the change is held back. */
    public Optional<String> set(String key, String value) {
        Optional<String> warning;
        try {
            warning = observer.lifecycle().set(key, value);
        } catch (ControlException e) {
            throw new ControlException(e.kind(), "SET failed: " + e.getMessage());
        }
        // The value may be a secret.
        Log.info("SET " + key + " command issued");
        warning.ifPresent(Log::warn);
        return warning;
    }

    public void shutdown(ShutdownMode mode) {
        Log.info(mode == ShutdownMode.IMMEDIATE ? "SHUTDOWN command issued" : "SHUTDOWN " + mode + " command issued");
        observer.lifecycle().shutdown(mode);
    }

    /** Polls, so that the shards need to know nothing of who waits for what. */
    private void awaitNone(
            String command,
            Scope scope,
            ToIntFunction<PoolInfo> servers,
            Patience patience,
            Predicate<Snapshot> inForce) {
        for (long pollMs = FIRST_POLL_MS; ; pollMs = Math.min(pollMs * 2, LONGEST_POLL_MS)) {
            Snapshot snapshot = control().snapshot();
            if (!inForce.test(snapshot)) {
                throw new ControlException(Kind.CONFLICT, command + " was overtaken by RESUME");
            }
            int left = snapshot.pools().stream()
                    .filter(pool -> scope.covers(pool.id().database(), pool.id().user()))
                    .mapToInt(servers)
                    .sum();
            if (left == 0) {
                return;
            }
            String rest = " with " + left + (left == 1 ? " server" : " servers") + " still open";
            switch (patience.wish()) {
                case KEEP_WAITING -> sleep(pollMs);
                case LEAVE -> throw new ControlException(Kind.UNAVAILABLE, command + " was left" + rest);
                case CANCEL ->
                    throw new ControlException(
                            Kind.CANCELED, command + " was canceled" + rest + heldBy(scope, snapshot));
                case TIME_OUT ->
                    throw new ControlException(Kind.TIMEOUT, command + " timed out" + rest + heldBy(scope, snapshot));
            }
        }
    }

    private String heldBy(Scope scope, Snapshot now) {
        List<Holder> holders = Holder.all(observer, now, 0).stream()
                .filter(holder ->
                        scope.covers(holder.pool().database(), holder.pool().user()))
                .toList();
        if (holders.isEmpty()) {
            return "";
        }
        int others = holders.size() - MAX_NAMED_HOLDERS;
        return holders.stream()
                .limit(MAX_NAMED_HOLDERS)
                .map(Holder::describe)
                .collect(Collectors.joining(", ", ", held by ", others > 0 ? " and " + others + " more" : ""));
    }

    private static void sleep(long ms) {
        try {
            Thread.sleep(ms);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new ControlException(Kind.UNAVAILABLE, "pooler is shutting down");
        }
    }

    private void begin(String command, Scope scope, String verb) {
        announce(command, scope);
        if (Console.DATABASE.equals(scope.database())) {
            throw new ControlException(Kind.BAD_REQUEST, "cannot " + verb + " admin db: " + scope.database());
        }
        requireKnownDatabase(scope);
    }

    private static void announce(String command, Scope scope) {
        String database = scope.database() == null ? "" : " '" + scope.database() + "'";
        String user = scope.user() == null ? "" : " for user '" + scope.user() + "'";
        Log.info(command + database + user + " command issued");
    }

    private void requireKnownDatabase(Scope scope) {
        String name = scope.database();
        if (name != null && !name.equals(Console.DATABASE) && observer.config().database(name) == null) {
            throw new ControlException(Kind.NOT_FOUND, "no such database: " + name);
        }
    }

    private void requireNotPaused() {
        if (control().pauses().contains(Scope.ALL)) {
            throw new ControlException(Kind.CONFLICT, "already suspended/paused");
        }
    }

    private static String describe(Scope scope) {
        if (scope.user() == null) {
            return "database " + scope.database();
        }
        return "user " + scope.user() + (scope.database() == null ? "" : " of database " + scope.database());
    }

    private Control control() {
        return observer.control();
    }
}
