package pgring.boot;

import pgring.boot.os.ServiceManager;
import pgring.boot.os.Signals;
import picocli.AutoComplete;
import picocli.CommandLine;

/** The entry point. Exit statuses: 0 done, 1 failed, 2 wrong usage. */
public final class Main {
    private static final int USAGE = 2;
    private static final int SIGNALLED = 128;

    private Main() {}

    public static void main(String[] arguments) {
        VirtualOffload.provideCarriers(Runtime.getRuntime().availableProcessors());
        // Until a pooler takes them over, signals do what they do to any command.
        Signals.deliverTo(signal -> Runtime.getRuntime().halt(SIGNALLED + signal.number()));
        if (!ServiceManager.invocation().isEmpty()) {
            // A service starts its successor after a package has replaced the JVM, whose spawn helper would then
            // refuse.
            System.getProperties().putIfAbsent("jdk.lang.Process.launchMechanism", "FORK");
        }
        // No option has these types, and loading their converters would slow every start.
        System.setProperty("picocli.converters.excludes", "java\\.(sql|time)\\..*");
        System.exit(commandLine().execute(arguments));
    }

    static CommandLine commandLine() {
        CommandLine completion = new CommandLine(new AutoComplete.GenerateCompletion());
        completion
                .getCommandSpec()
                .name("completion")
                .usageMessage()
                .description("Print a completion script for bash and zsh: source <(pgring completion)");
        return new CommandLine(new ServeCommand())
                .addSubcommand(completion)
                .setExpandAtFiles(false)
                .setParameterExceptionHandler((failure, _) -> {
                    CommandLine command = failure.getCommandLine();
                    command.getErr().println("pgring: " + withoutSecrets(String.valueOf(failure.getMessage())));
                    CommandLine.UnmatchedArgumentException.printSuggestions(failure, command.getErr());
                    command.getErr().println("Try '" + command.getCommandSpec().qualifiedName() + " --help'.");
                    return USAGE;
                });
    }

    /** A complaint quotes the arguments, and a URL or an assignment among them may hold a password. */
    private static String withoutSecrets(String message) {
        return message.replaceAll("(?is)(://|(?:password|token) *=).*", "$1...");
    }
}
