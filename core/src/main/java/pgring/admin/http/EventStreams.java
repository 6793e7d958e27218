package pgring.admin.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.OutputStream;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/** Server-Sent Events: the overview once a second, with rates and percentiles of that second alone. */
final class EventStreams {
    static final int MAX_STREAMS = 16;

    /** A stream then ends and its reader opens another, which checks the token anew and frees a forgotten one. */
    private static final int MAX_EVENTS = 600;

    private static final long EVENT_MS = 1000;

    private final Overview overview;
    private final Readings readings;
    private final CountDownLatch closing;
    private final Semaphore streams = new Semaphore(MAX_STREAMS);

    EventStreams(Overview overview, Readings readings, CountDownLatch closing) {
        this.overview = overview;
        this.readings = readings;
        this.closing = closing;
    }

    void serve(Call call) throws IOException, InterruptedException {
        if (!streams.tryAcquire()) {
            throw new HttpError(429, "there are already " + MAX_STREAMS + " event streams");
        }
        try {
            stream(call);
        } finally {
            streams.release();
        }
    }

    private void stream(Call call) throws IOException, InterruptedException {
        call.setHeader("X-Accel-Buffering", "no");
        OutputStream out = call.stream("text/event-stream");
        for (int sent = 0; sent < MAX_EVENTS; sent++) {
            out.write("data: ".getBytes(UTF_8));
            Call.writeJson(overview.describe(readings.lastSecond(), PoolQuery.BUSIEST, call.isAuthorized()), out);
            out.write('\n');
            out.flush();
            if (closing.await(EVENT_MS, TimeUnit.MILLISECONDS)) {
                return;
            }
        }
    }
}
