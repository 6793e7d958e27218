package pgring.admin.http;

import java.io.BufferedOutputStream;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.Objects;
import java.util.concurrent.Semaphore;
import java.util.function.Supplier;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;

/**
 * Sends the answers that can be large, in bounded memory. Few are rendered at a time, straight into gzip. A slow reader
 * then holds only those bytes, which are a twentieth of the text as a rule, and keeps nobody else waiting.
 */
final class Pages {
    private static final int MAX_RENDERING = 2;
    private static final int MAX_UNREAD_BYTES = 16 << 20;

    interface Content {
        void writeTo(OutputStream out) throws IOException;
    }

    private final Semaphore rendering = new Semaphore(MAX_RENDERING, true);
    private final Semaphore unreadBytes = new Semaphore(MAX_UNREAD_BYTES);

    void json(Call call, Supplier<Object> document) throws IOException {
        send(call, "application/json", render(out -> Call.writeJson(document.get(), out)));
    }

    byte[] render(Content content) {
        ByteArrayOutputStream gzipped = new ByteArrayOutputStream();
        rendering.acquireUninterruptibly();
        try (OutputStream out = new BufferedOutputStream(new GZIPOutputStream(gzipped))) {
            content.writeTo(out);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } finally {
            rendering.release();
        }
        return gzipped.toByteArray();
    }

    void send(Call call, String contentType, byte[] gzipped) throws IOException {
        if (!unreadBytes.tryAcquire(gzipped.length)) {
            throw new HttpError(503, "too many answers are waiting for slow readers");
        }
        try {
            if (Objects.toString(call.header("Accept-Encoding"), "").contains("gzip")) {
                call.setHeader("Content-Encoding", "gzip");
                call.send(200, contentType, gzipped);
            } else {
                try (InputStream text = new GZIPInputStream(new ByteArrayInputStream(gzipped))) {
                    text.transferTo(call.stream(contentType));
                }
            }
        } finally {
            unreadBytes.release(gzipped.length);
        }
    }
}
