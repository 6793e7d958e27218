package pgring.uring;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.SocketAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import pgring.io.Descriptors;
import pgring.io.Engine;
import pgring.io.EngineProvider;
import pgring.io.ListenOptions;
import pgring.io.Listener;
import pgring.io.support.DrivenEngine;

/** Provides the {@code io_uring} engine. Nothing native is loaded until it is asked for more than its name. */
public final class UringProvider implements EngineProvider {
    private record Outcome(@Nullable Features features, Optional<String> whyNot) {}

    /** Probes once, on first use. */
    private static final class Host {
        static final Outcome OUTCOME = probe();
    }

    @Override
    public String name() {
        return "io_uring";
    }

    @Override
    public Optional<String> whyUnavailable() {
        return Host.OUTCOME.whyNot();
    }

    @Override
    public List<String> unsupported(ListenOptions options) {
        return List.of();
    }

    @Override
    public Map<String, String> features() {
        Features features = Host.OUTCOME.features();
        return features == null ? Map.of() : features.describe();
    }

    @Override
    public Listener listen(SocketAddress address, ListenOptions options) throws IOException {
        available();
        return UringListener.bind(address, options);
    }

    @Override
    public Descriptors descriptors() {
        return new UringDescriptors();
    }

    @Override
    public Engine open() throws IOException {
        Features features = available();
        try {
            return UringDriver.open(features);
        } catch (SystemCallException e) {
            throw new IOException(explain(e), e);
        }
    }

    private static Features available() throws IOException {
        Features features = Host.OUTCOME.features();
        if (features == null) {
            throw new IOException(Host.OUTCOME.whyNot().orElseThrow());
        }
        return features;
    }

    private static Outcome probe() {
        Optional<String> wrongPlatform =
                Unavailable.onPlatform(System.getProperty("os.name"), System.getProperty("os.arch"));
        if (wrongPlatform.isPresent()) {
            return new Outcome(null, wrongPlatform);
        }
        try {
            return new Outcome(Probe.run(), Optional.empty());
        } catch (IOException e) {
            return new Outcome(null, Optional.of(explain(e)));
        } catch (UncheckedIOException e) {
            return new Outcome(null, Optional.of(explain(requireNonNull(e.getCause()))));
        } catch (LinkageError e) {
            return new Outcome(
                    null,
                    Optional.of("the C library cannot be called: " + Objects.requireNonNullElse(e.getCause(), e)));
        }
    }

    private static String explain(IOException failure) {
        return failure instanceof SystemCallException call
                ? Unavailable.explain(call, Path.of("/proc"), System.getProperty("os.version"))
                : DrivenEngine.describe(failure);
    }
}
