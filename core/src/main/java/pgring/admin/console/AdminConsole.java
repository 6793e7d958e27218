package pgring.admin.console;

import java.util.Map;
import pgring.admin.ops.Observer;
import pgring.admin.ops.Operations;
import pgring.control.Console;
import pgring.control.Conversation;

/** Lets users into the console and gives each a conversation. */
public final class AdminConsole implements Console {
    /** Drivers and tools take this for the version of PgBouncer whose console they are talking to. */
    private static final String SERVER_VERSION = "1.25.2/bouncer";

    private final Observer observer;
    private final Operations operations;

    public AdminConsole(Observer observer, Operations operations) {
        this.observer = observer;
        this.operations = operations;
    }

    @Override
    public boolean admits(String user, boolean ownUnixAccount) {
        return Role.of(observer.config(), user, ownUnixAccount) != Role.NONE;
    }

    @Override
    public Map<String, String> parameters() {
        return Map.of(
                "server_version", SERVER_VERSION,
                "client_encoding", "UTF8",
                "server_encoding", "UTF8",
                "DateStyle", "ISO",
                "TimeZone", "GMT",
                "standard_conforming_strings", "on",
                "integer_datetimes", "on",
                "is_superuser", "on");
    }

    @Override
    public Conversation open(String user, boolean ownUnixAccount) {
        return new ConsoleConversation(
                new Interpreter(observer, operations, () -> Role.of(observer.config(), user, ownUnixAccount)));
    }
}
