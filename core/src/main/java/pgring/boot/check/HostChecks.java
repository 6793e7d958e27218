package pgring.boot.check;

import java.io.IOException;
import java.net.UnknownHostException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import pgring.boot.host.Capacity;
import pgring.boot.host.Engines;
import pgring.boot.host.Listeners;
import pgring.boot.host.StartupException;
import pgring.boot.os.Account;
import pgring.boot.os.Causes;
import pgring.boot.os.Limits;
import pgring.config.Config;
import pgring.config.EngineChoice;
import pgring.config.Key;
import pgring.config.Keys;
import pgring.io.EngineProvider;

/** Whether this host, and this account on it, can run the configuration. */
final class HostChecks {
    private static final String IO_URING_FIX = "use Linux 5.19 or later with sysctl kernel.io_uring_disabled=0; in a "
            + "container, allow io_uring_setup, io_uring_enter and io_uring_register in the seccomp profile; or set engine = nio";

    /** The kernel's own default, which is ample for all but the largest bursts. */
    private static final int AMPLE_BACKLOG = 4096;

    private HostChecks() {}

    static void run(Config config, Engines engines, Report report) {
        engine(config, engines, report);
        descriptors(config, Limits.descriptors(), report);
        Limits.listenBacklog().ifPresent(limit -> backlog(config, limit, report));
        addresses(config, report);
        account(config.get(Keys.USER), report);
        for (Key<String> key : List.of(Keys.LOGFILE, Keys.PIDFILE)) {
            if (!config.get(key).isEmpty()) {
                Path file = Path.of(config.get(key)).toAbsolutePath();
                boolean appended = key.equals(Keys.LOGFILE) && Files.exists(file);
                writable(key, appended ? file : Objects.requireNonNullElse(file.getParent(), file), report);
            }
        }
        String socketDirectory = config.get(Keys.UNIX_SOCKET_DIR);
        if (!socketDirectory.isEmpty() && !socketDirectory.startsWith("@")) {
            writable(Keys.UNIX_SOCKET_DIR, Path.of(socketDirectory), report);
        }
    }

    private static void engine(Config config, Engines engines, Report report) {
        EngineChoice choice = config.get(Keys.ENGINE);
        if (choice == EngineChoice.AUTO) {
            engines.whyUnavailable(EngineChoice.IO_URING)
                    .ifPresent(why -> report.warning(
                            "engine", "io_uring is not available, so NIO will be used: " + why, IO_URING_FIX));
        }
        try {
            EngineProvider engine = engines.choose(choice);
            report.ok("engine", engine.name() + " works on this host");
            for (Key<?> key : Listeners.unsupportedKeys(config, engine)) {
                report.warning(
                        "engine",
                        "the " + engine.name() + " engine cannot apply " + key,
                        "remove that key, or use io_uring");
            }
        } catch (StartupException e) {
            report.error("engine", String.valueOf(e.getMessage()), IO_URING_FIX);
        }
    }

    static void descriptors(Config config, long limit, Report report) {
        long needed = Capacity.descriptors(config);
        String facts = "the limit is " + limit + ", and max_client_conn with the pools needs up to " + needed;
        if (limit < needed) {
            report.error(
                    "descriptors",
                    facts,
                    "raise it (ulimit -Hn, or LimitNOFILE= under systemd), or lower max_client_conn");
        } else {
            report.ok("descriptors", facts);
        }
    }

    static void backlog(Config config, int somaxconn, Report report) {
        int useful = Math.min(AMPLE_BACKLOG, config.get(Keys.MAX_CLIENT_CONN));
        int backlog = Math.min(somaxconn, config.get(Keys.LISTEN_BACKLOG));
        String facts = backlog + " connections can queue to be accepted (net.core.somaxconn is " + somaxconn + ")";
        if (backlog >= useful) {
            report.ok("backlog", facts);
        } else {
            report.warning(
                    "backlog",
                    facts + ", so a burst of clients will see retries and delays",
                    somaxconn < useful ? "sysctl -w net.core.somaxconn=" + useful : "remove listen_backlog");
        }
    }

    private static void addresses(Config config, Report report) {
        for (String host : config.get(Keys.LISTEN_ADDR)) {
            try {
                Listeners.resolve(host);
            } catch (UnknownHostException e) {
                report.error(
                        "listen", "listen_addr " + host + " does not resolve", "name an address of this host, or *");
            }
        }
        if (config.get(Keys.LISTEN_ADDR).isEmpty()
                && config.get(Keys.UNIX_SOCKET_DIR).isEmpty()) {
            report.error("listen", "there is nowhere to listen", "set listen_addr or unix_socket_dir");
        }
    }

    private static void account(String name, Report report) {
        try {
            if (!name.isEmpty() && !Account.named(name).name().equals(System.getProperty("user.name"))) {
                report.warning(
                        "account",
                        "files were checked with this account's rights, not those of " + name,
                        "run the check as " + name);
            }
        } catch (IOException e) {
            report.error("account", "user " + name + ": " + Causes.of(e), "create the account, or remove the key");
        }
    }

    private static void writable(Key<?> key, Path path, Report report) {
        if (!Files.exists(path)) {
            // A service manager may make it at each start.
            report.warning("files", key + ": " + path + " does not exist", "create it before pgring starts");
        } else if (!Files.isWritable(path)) {
            report.error("files", key + ": " + path + " is not writable", "give it to the account that runs pgring");
        }
    }
}
