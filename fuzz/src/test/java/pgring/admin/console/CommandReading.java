package pgring.admin.console;

/** Gives the fuzzers this package's reader of commands. */
public final class CommandReading {
    private CommandReading() {}

    public static void read(String sql) {
        try {
            CommandParser.parse(sql);
        } catch (ConsoleError refused) {
            if (refused.error().message().isEmpty()) {
                throw new AssertionError("an error names no cause", refused);
            }
        }
    }
}
