package pgring.boot;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import pgring.boot.host.StartupException;
import pgring.boot.os.Daemon;
import pgring.boot.os.ServiceManager;
import pgring.config.Config;
import pgring.config.ConfigException;
import pgring.config.ConfigSource;
import pgring.config.Keys;
import pgring.log.Log;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** The command line's root, which runs the pooler. */
@Command(
        name = "pgring",
        header = "A PostgreSQL connection pooler",
        customSynopsis = {
            "pgring [OPTIONS] FILE.ini",
            "       pgring [OPTIONS] postgres://user:password@host/database",
            "       pgring COMMAND [--help]"
        },
        description = {
            "",
            "Lets many clients share few PostgreSQL connections. Given a file, it reads PgBouncer's ini, userlist and hba"
                    + " formats. Given a URL, it pools that database by transaction on 127.0.0.1:6432.",
            ""
        },
        commandListHeading = "%nCommands:%n",
        footer = {
            "",
            "Environment:",
            "  PGRING_<KEY>      Overrides that key of the file; --set overrides both.",
            "  PGRING_JAVA_OPTS  Extra options for the JVM, such as -Xmx512m.",
            "",
            "Signals:",
            "  HUP   Reload the configuration and reopen the log file.",
            "  TERM  Stop listening, and wait for clients until shutdown_grace.",
            "  INT   Stop listening, and wait for transactions until shutdown_timeout.",
            "  QUIT  Exit at once, as after a second TERM or INT.",
            "  USR1  Pause all databases.",
            "  USR2  Resume."
        },
        mixinStandardHelpOptions = true,
        sortOptions = false,
        versionProvider = Version.class,
        subcommands = {CheckCommand.class, ManPage.class})
final class ServeCommand implements Callable<Integer> {
    static final String TARGET_LABEL = "FILE.ini|URL";

    @Spec
    private @Nullable CommandSpec spec;

    @Parameters(arity = "0..1", paramLabel = TARGET_LABEL, description = "The configuration.")
    private @Nullable String target;

    @Mixin
    private ConfigOptions options = new ConfigOptions();

    @Option(
            names = {"-d", "--daemon"},
            description = "Go into the background once listening. Needs pidfile, and logfile or syslog.")
    private boolean daemon;

    @Option(
            names = {"-q", "--quiet"},
            description = "Write only fatal errors to standard error.")
    private boolean quiet;

    @Option(
            names = {"-v", "--verbose"},
            description = "Log debug lines too.")
    private boolean[] verbose = {};

    @Option(
            names = {"-R", "--reboot"},
            description = "Take over from the process that runs on FILE.ini, with all its clients.")
    private boolean reboot;

    @Command(name = "demo", description = "Run pgring in front of a throwaway PostgreSQL (source checkouts only).")
    @SuppressWarnings("DoNotCallSuggester") // picocli is the caller.
    int demo() {
        throw usage("the demo is left out of the packages; run bin/pgring demo in a source checkout");
    }

    @Override
    public Integer call() {
        if (target == null) {
            throw usage("expected an ini file or a PostgreSQL URL");
        }
        ConfigSource source = options.source(target);
        if (reboot && source.isUrl()) {
            throw usage("-R needs an ini file, by which it finds the running process");
        }
        List<String> arguments =
                requireNonNull(spec).commandLine().getParseResult().originalArgs();
        Logging logging = new Logging(quiet || daemon, verbose.length > 0);
        try {
            if (daemon && !Daemon.isChild()) {
                requireDaemonKeys(source.load());
                return Daemon.spawn(Main.class, arguments);
            }
            Path file = source.isUrl() ? null : Path.of(target);
            return Instance.run(
                    source, new Start(file, reboot, options.changeKeys(), successorCommand(arguments)), logging);
        } catch (ConfigException | StartupException e) {
            Log.write(Log.Level.FATAL, String.valueOf(e.getMessage()));
        } catch (IOException | InterruptedException e) {
            Log.write(Log.Level.FATAL, "cannot go into the background: " + e.getMessage());
        } catch (RuntimeException | Error e) {
            Crash.report("main", e);
            Log.write(Log.Level.FATAL, "exiting, because thread main failed: " + e);
        } finally {
            logging.flush();
        }
        return 1;
    }

    private List<String> successorCommand(List<String> arguments) {
        if (ServiceManager.invocation().isEmpty()) {
            return List.of();
        }
        return Daemon.restartCommand(
                Main.class,
                reboot
                        ? arguments
                        : Stream.concat(Stream.of("-R"), arguments.stream()).toList());
    }

    private static void requireDaemonKeys(Config config) {
        if (config.get(Keys.PIDFILE).isEmpty()) {
            throw new StartupException("--daemon needs pidfile to be set");
        }
        if (config.get(Keys.LOGFILE).isEmpty() && !config.get(Keys.SYSLOG)) {
            throw new StartupException("--daemon needs logfile or syslog to be set");
        }
    }

    private ParameterException usage(String message) {
        return new ParameterException(requireNonNull(spec).commandLine(), message);
    }
}
