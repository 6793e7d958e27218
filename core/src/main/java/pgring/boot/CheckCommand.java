package pgring.boot;

import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import pgring.boot.check.Preflight;
import pgring.boot.check.Report;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The command line of {@code pgring check}. */
@Command(
        name = "check",
        description = {
            "Validate a configuration, this host and each database before a rollout.",
            "Exits with 1 if it finds an error. It binds nothing, so it can run beside a live pooler."
        },
        mixinStandardHelpOptions = true,
        sortOptions = false,
        versionProvider = Version.class)
final class CheckCommand implements Callable<Integer> {
    @Parameters(paramLabel = ServeCommand.TARGET_LABEL, description = "The configuration.")
    private String target = "";

    @Option(names = "--json", description = "Print the findings as one JSON object.")
    private boolean json;

    @Option(names = "--strict", description = "Exit with 1 on warnings too.")
    private boolean strict;

    @Option(names = "--offline", description = "Do not connect to the databases.")
    private boolean offline;

    @Option(
            names = "--login",
            paramLabel = "USER",
            description = "Log in as this user, with the password in PGPASSWORD if that is set.")
    private @Nullable String login;

    @Mixin
    private ConfigOptions options = new ConfigOptions();

    @Override
    public Integer call() {
        Report report = Preflight.run(options.source(target), offline, login, System.getenv("PGPASSWORD"));
        System.out.print(json ? report.json(strict) : report.text());
        return report.passes(strict) ? 0 : 1;
    }
}
