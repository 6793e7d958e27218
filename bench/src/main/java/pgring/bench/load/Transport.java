package pgring.bench.load;

import java.util.Locale;

/** The kind of socket that a client connects through. */
public enum Transport {
    TCP,
    UNIX;

    public String label() {
        return name().toLowerCase(Locale.ROOT);
    }
}
