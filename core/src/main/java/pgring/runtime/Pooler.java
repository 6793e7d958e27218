package pgring.runtime;

import java.util.*;
import pgring.config.*;
import pgring.io.*;
import pgring.tls.*;

public final class Pooler implements AutoCloseable {
    public static Pooler start(Config c, TlsContexts t, EngineProvider e, int s, Offload o, pgring.control.Console k)
            throws java.io.IOException {
        return new Pooler();
    }

    public void accept(List<Listener> l) {}

    public void stopAccepting() {}

    public void beginShutdown() {}

    public void apply(Config c, TlsContexts t) {}

    public void closeClientsWhenIdle() {}

    @Override
    public void close() {}
}
