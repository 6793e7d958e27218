package pgring.boot.host;

import java.util.Optional;
import java.util.ServiceLoader;
import pgring.config.EngineChoice;
import pgring.io.EngineProvider;
import pgring.log.Log;

/** Chooses the I/O engine. */
public final class Engines {

    private final Iterable<EngineProvider> providers;

    Engines(Iterable<EngineProvider> providers) {
        this.providers = providers;
    }

    public static Engines installed() {
        return new Engines(ServiceLoader.load(EngineProvider.class));
    }

    /** Why the named engine cannot run here, or empty if it can. */
    public Optional<String> whyUnavailable(EngineChoice choice) {
        return find(choice).map(EngineProvider::whyUnavailable).orElse(Optional.of("it is not part of this build"));
    }

    /** The engine of that name. For {@code auto} it is io_uring, or else NIO with the reason in the log. */
    public EngineProvider choose(EngineChoice choice) {
        EngineChoice wanted = choice == EngineChoice.AUTO ? EngineChoice.IO_URING : choice;
        Optional<String> obstacle = whyUnavailable(wanted);
        if (obstacle.isEmpty()) {
            return find(wanted).orElseThrow();
        }
        if (choice != EngineChoice.AUTO) {
            throw new StartupException("engine " + choice.keyword() + " cannot start: " + obstacle.get());
        }
        Log.warn("using the nio engine, because io_uring is not available: " + obstacle.get());
        return choose(EngineChoice.NIO);
    }

    private Optional<EngineProvider> find(EngineChoice choice) {
        for (EngineProvider provider : providers) {
            if (provider.name().equals(choice.keyword())) {
                return Optional.of(provider);
            }
        }
        return Optional.empty();
    }
}
