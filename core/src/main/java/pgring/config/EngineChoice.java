package pgring.config;

import java.util.Locale;

/** Which I/O engine to start. */
public enum EngineChoice implements Keyword {
    AUTO,
    IO_URING,
    NIO;

    @Override
    public String keyword() {
        return name().toLowerCase(Locale.ROOT);
    }
}
