package pgring.boot.tracing;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.opentelemetry.api.common.Attributes;
import io.opentelemetry.api.trace.Span;
import io.opentelemetry.api.trace.SpanContext;
import io.opentelemetry.api.trace.SpanKind;
import io.opentelemetry.api.trace.StatusCode;
import io.opentelemetry.api.trace.TraceFlags;
import io.opentelemetry.api.trace.TraceState;
import io.opentelemetry.api.trace.Tracer;
import io.opentelemetry.context.Context;
import io.opentelemetry.exporter.otlp.http.trace.OtlpHttpSpanExporter;
import io.opentelemetry.sdk.resources.Resource;
import io.opentelemetry.sdk.trace.SdkTracerProvider;
import io.opentelemetry.sdk.trace.export.BatchSpanProcessor;
import java.net.URI;
import java.time.Duration;
import java.util.Queue;
import java.util.concurrent.CountDownLatch;
import pgring.config.Config;
import pgring.config.Keys;
import pgring.queries.TracedCall;

/** Turns the shards' traced calls into spans on a thread of its own, and has the OpenTelemetry SDK send them. */
public final class SpanExport implements AutoCloseable {
    private static final int MAX_QUEUED_SPANS = 8192;
    private static final Duration POLL = Duration.ofMillis(50);
    private static final Duration BATCH_DELAY = Duration.ofSeconds(1);
    private static final long LAST_EXPORT_SECONDS = 2;

    private final Config config;
    private final String version;
    private final Queue<TracedCall> calls;
    private final CountDownLatch closing = new CountDownLatch(1);
    private final Thread thread = Thread.ofVirtual().name("pgring-spans").unstarted(this::run);

    private SpanExport(Config config, String version, Queue<TracedCall> calls) {
        this.config = config;
        this.version = version;
        this.calls = calls;
    }

    /** Returns at once. Calls wait in the queue while the SDK loads. */
    public static SpanExport start(Config config, String version, Queue<TracedCall> calls) {
        SpanExport export = new SpanExport(config, version, calls);
        export.thread.start();
        return export;
    }

    /** Sends what is left, unless the collector is slow. */
    @Override
    public void close() {
        closing.countDown();
        try {
            var _ = thread.join(Duration.ofSeconds(LAST_EXPORT_SECONDS + 1));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void run() {
        SdkLog.install();
        SdkTracerProvider provider = provider();
        Tracer tracer = provider.get("pgring", version);
        try {
            for (boolean last = false; !last; ) {
                last = closing.await(POLL.toNanos(), NANOSECONDS);
                for (TracedCall call = calls.poll(); call != null; call = calls.poll()) {
                    emit(tracer, call);
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        provider.shutdown().join(LAST_EXPORT_SECONDS, SECONDS);
    }

    private SdkTracerProvider provider() {
        URI endpoint = URI.create(config.get(Keys.OTLP_ENDPOINT));
        OtlpHttpSpanExporter exporter = OtlpHttpSpanExporter.builder()
                .setEndpoint((endpoint.getPath().length() > 1 ? endpoint : endpoint.resolve("/v1/traces")).toString())
                .setHeaders(() -> config.get(Keys.OTLP_HEADERS))
                .build();
        Attributes service = Attributes.builder()
                .put("service.name", config.get(Keys.OTLP_SERVICE_NAME))
                .put("service.version", version)
                .build();
        return SdkTracerProvider.builder()
                .addResource(Resource.create(service))
                .addSpanProcessor(BatchSpanProcessor.builder(exporter)
                        .setMaxQueueSize(MAX_QUEUED_SPANS)
                        .setScheduleDelay(BATCH_DELAY)
                        .build())
                .build();
    }

    private static void emit(Tracer tracer, TracedCall call) {
        if (call.waitEndEpochNs() != 0) {
            begin(tracer, call, "pgring wait", SpanKind.INTERNAL, call.waitEndEpochNs() - call.waitNs())
                    .end(call.waitEndEpochNs(), NANOSECONDS);
        }
        String name = call.ran() ? "pgring query" : "pgring prepare";
        Span run = begin(tracer, call, name, SpanKind.CLIENT, call.endEpochNs() - call.runNs())
                .setAttribute("db.query.text", call.sql())
                .setAttribute("pgring.rows", call.rows());
        String sqlState = call.sqlState();
        if (sqlState != null) {
            // The error's message may quote a value.
            run.setStatus(StatusCode.ERROR)
                    .setAttribute("db.response.status_code", sqlState)
                    .setAttribute("error.type", sqlState);
        }
        run.end(call.endEpochNs(), NANOSECONDS);
    }

    private static Span begin(Tracer tracer, TracedCall call, String name, SpanKind kind, long startEpochNs) {
        SpanContext parent = SpanContext.createFromRemoteParent(
                call.parent().traceId(), call.parent().spanId(), TraceFlags.getSampled(), TraceState.getDefault());
        return tracer.spanBuilder(name)
                .setParent(Context.root().with(Span.wrap(parent)))
                .setSpanKind(kind)
                .setStartTimestamp(startEpochNs, NANOSECONDS)
                .setAttribute("db.system.name", "postgresql")
                .setAttribute("db.namespace", call.pool().database())
                .setAttribute("pgring.user", call.pool().user())
                .setAttribute("pgring.application_name", call.application())
                .startSpan();
    }
}
