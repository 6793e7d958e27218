package pgring.admin.console;

import java.util.Iterator;
import java.util.Locale;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import pgring.admin.ops.Observer;
import pgring.admin.ops.Operations;
import pgring.admin.ops.Patience.Wish;
import pgring.admin.view.View;
import pgring.admin.view.Views;
import pgring.control.ControlException;
import pgring.control.Lifecycle.ShutdownMode;
import pgring.control.Scope;
import pgring.log.Log;
import pgring.wire.MessageWriter;
import pgring.wire.PgError;
import pgring.wire.SqlState;

/** Carries out one client's commands. It looks the client's role up anew for each, so a reload revokes at once. */
final class Interpreter {
    private static final String USAGE = """

            \tSHOW HELP|CONFIG|DATABASES|POOLS|CLIENTS|SERVERS|USERS|VERSION
            \tSHOW PEERS|PEER_POOLS
            \tSHOW SOCKETS|ACTIVE_SOCKETS|LISTS|MEM|STATE
            \tSHOW DNS_HOSTS|DNS_ZONES
            \tSHOW STATS|STATS_TOTALS|STATS_AVERAGES|TOTALS
            \tSHOW SHARDS|PREPARED|PINNING|ROUTINES|LATENCY|RUNTIME|MEMORY
            \tSHOW BACKPRESSURE|ROUTES|REPLICAS|PAUSES
            \tSHOW HOLDERS|QUERIES|DISCONNECTS
            \tSET key = arg
            \tRELOAD
            \tPAUSE [<db> [<user>]]
            \tRESUME [<db> [<user>]]
            \tDISABLE <db>
            \tENABLE <db>
            \tRECONNECT [<db>]
            \tKILL [<db>]
            \tKILL_CLIENT <client_id>
            \tCANCEL_CLIENT <client_id>
            \tSHUTDOWN [WAIT_FOR_SERVERS|WAIT_FOR_CLIENTS]
            \tWAIT_CLOSE [<db>]\
            """;

    /** A command's tag, and its rows if it has any. */
    record Outcome(String tag, @Nullable Iterator<Map<String, @Nullable Object>> rows) {}

    private final Observer observer;
    private final Operations operations;
    private final Supplier<Role> role;
    private volatile boolean canceled;
    private volatile boolean gone;

    Interpreter(Observer observer, Operations operations, Supplier<Role> role) {
        this.observer = observer;
        this.operations = operations;
        this.role = role;
    }

    /** Any thread may call it. It affects only a command that is running. */
    void cancel() {
        canceled = true;
    }

    /** Any thread may call it. */
    void leave() {
        gone = true;
    }

    /** Writes only notices. */
    Outcome run(Command command, MessageWriter out) {
        if (role.get() == Role.NONE) {
            throw new ConsoleError(PgError.fatal(SqlState.PROTOCOL_VIOLATION, "not allowed"));
        }
        canceled = false;
        observer.onConsoleCommand();
        try {
            return switch (command) {
                case Command.Show show -> new Outcome("SHOW", rows(show.view()));
                case Command.Help _ -> new Outcome(help(out), null);
                case Command.Assign assign -> new Outcome(assign(assign, out), null);
                case Command.Act act -> new Outcome(act(act.verb(), act.argument(), scopeOf(act), out), null);
                case Command.ActOnUser act -> new Outcome(act(act.verb(), "", act.scope(), out), null);
                case Command.Transaction transaction -> new Outcome(ignore(transaction, out), null);
                case Command.Empty _ -> new Outcome("", null);
            };
        } catch (ControlException e) {
            // A failed reload has logged its own cause.
            if (!(command instanceof Command.Act && e.kind() == ControlException.Kind.BAD_CONFIG)) {
                Log.warn("console command failed: " + e.getMessage());
            }
            throw ConsoleError.of(e);
        }
    }

    private <T> Iterator<Map<String, @Nullable Object>> rows(View<T> view) {
        return view.rows(observer).stream().map(view::toMap).iterator();
    }

    private static String help(MessageWriter out) {
        out.begin('N').int8('S').string("NOTICE").int8('C').string("00000");
        out.int8('M').string("Console usage").int8('D').string(USAGE).int8(0).end();
        return "SHOW";
    }

    private static String ignore(Command.Transaction transaction, MessageWriter out) {
        out.notice(PgError.notice(transaction.tag() + " ignored: console commands take effect at once"));
        return transaction.tag();
    }

    private String assign(Command.Assign assign, MessageWriter out) {
        if (Views.DRIVER_SETTINGS.containsKey(assign.key())) {
            out.notice(PgError.notice("SET ignored"));
            return "SET";
        }
        requireAdmin();
        operations.set(assign.key(), assign.value()).ifPresent(warning -> out.notice(PgError.notice(warning)));
        return "SET " + assign.key() + "=" + assign.value();
    }

    private static Scope scopeOf(Command.Act act) {
        return act.argument().isEmpty() ? Scope.ALL : Scope.ofDatabase(act.argument());
    }

    private String act(Command.Verb verb, String argument, Scope scope, MessageWriter out) {
        requireAdmin();
        switch (verb) {
            case CANCEL_CLIENT -> operations.cancelClient(clientId(argument));
            case DISABLE -> operations.setDisabled(database(argument), true);
            case ENABLE -> operations.setDisabled(database(argument), false);
            case KILL -> operations.kill(scope);
            case KILL_CLIENT -> operations.killClient(clientId(argument));
            case PAUSE -> operations.pause(scope, this::wish);
            case RECONNECT -> operations.reconnect(scope);
            case RELOAD ->
                operations
                        .reload()
                        .forEach(key -> out.notice(PgError.notice(key + " keeps its value until a restart")));
            case RESUME -> operations.resume(scope);
            case SHUTDOWN ->
                operations.shutdown(
                        argument.isEmpty()
                                ? ShutdownMode.IMMEDIATE
                                : ShutdownMode.valueOf(argument.toUpperCase(Locale.ROOT)));
            case WAIT_CLOSE -> operations.waitClose(scope, this::wish);
        }
        return verb.name();
    }

    private Wish wish() {
        if (canceled) {
            return Wish.CANCEL;
        }
        return gone ? Wish.LEAVE : Wish.KEEP_WAITING;
    }

    private void requireAdmin() {
        if (role.get() != Role.ADMIN) {
            throw new ControlException(ControlException.Kind.FORBIDDEN, "admin access needed");
        }
    }

    private static String database(String argument) {
        if (argument.isEmpty()) {
            throw ConsoleError.plain("a database is required");
        }
        return argument;
    }

    private static long clientId(String argument) {
        try {
            return Long.parseLong(argument);
        } catch (NumberFormatException e) {
            throw ConsoleError.plain("invalid client pointer supplied");
        }
    }
}
