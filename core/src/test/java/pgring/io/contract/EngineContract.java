package pgring.io.contract;

import java.util.ServiceLoader;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Timeout;
import pgring.io.EngineProvider;

/** What every {@link Engine} must do, on real sockets. An engine that cannot run here fails; nothing is skipped. */
@Timeout(120)
public abstract class EngineContract {
    protected abstract EngineProvider provider();

    /** Finds a provider the way the program does. */
    public static EngineProvider load(String name) {
        return ServiceLoader.load(EngineProvider.class).stream()
                .map(ServiceLoader.Provider::get)
                .filter(provider -> provider.name().equals(name))
                .findFirst()
                .orElseThrow();
    }

    @Nested
    class Transfer extends TransferContract {
        Transfer() {
            super(provider());
        }
    }

    @Nested
    class Ending extends EndingContract {
        Ending() {
            super(provider());
        }
    }

    @Nested
    class Threads extends ThreadsContract {
        Threads() {
            super(provider());
        }
    }

    @Nested
    class Connecting extends ConnectingContract {
        Connecting() {
            super(provider());
        }
    }
}
