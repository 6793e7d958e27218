package pgring.admin.http;

import java.io.IOException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import pgring.admin.ops.Observer;
import pgring.admin.prometheus.Exposition;

/** {@code /metrics}. Scrapers that come together share one rendering. The Prometheus client loads at the first. */
final class MetricsPage {
    private static final Duration MAX_AGE = Duration.ofMillis(200);

    private final Observer observer;
    private final Pages pages;
    private final Recent<byte[]> page = new Recent<>(MAX_AGE, this::render);
    private @Nullable Exposition exposition;

    MetricsPage(Observer observer, Pages pages) {
        this.observer = observer;
        this.pages = pages;
    }

    void serve(Call call) throws IOException {
        pages.send(call, Exposition.CONTENT_TYPE, page.get());
    }

    /** Under the lock of {@link #page}. */
    private byte[] render() {
        Exposition metrics = exposition != null ? exposition : new Exposition(observer);
        exposition = metrics;
        return pages.render(out -> metrics.write(observer.snapshot(), out));
    }
}
