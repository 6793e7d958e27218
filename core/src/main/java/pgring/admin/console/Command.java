package pgring.admin.console;

import pgring.admin.view.View;
import pgring.control.Scope;

/** One parsed console command. */
sealed interface Command {
    record Empty() implements Command {}

    record Help() implements Command {}

    record Show(View<?> view) implements Command {}

    record Assign(String key, String value) implements Command {
        @Override
        public String toString() {
            return "SET " + key;
        }
    }

    /** PAUSE or RESUME of one user, in one database or in all. */
    record ActOnUser(Verb verb, Scope scope) implements Command {}

    /** BEGIN, COMMIT or ROLLBACK, which drivers send by themselves unless they are in autocommit mode. */
    record Transaction(String tag) implements Command {}

    /** A command that only admin_users may give. The argument is empty if there was none. */
    record Act(Verb verb, String argument) implements Command {}

    /** Each name is also the command's tag. */
    enum Verb {
        CANCEL_CLIENT,
        DISABLE,
        ENABLE,
        KILL,
        KILL_CLIENT,
        PAUSE,
        RECONNECT,
        RELOAD,
        RESUME,
        SHUTDOWN,
        WAIT_CLOSE
    }
}
