package pgring.statements;

import static java.nio.ByteOrder.BIG_ENDIAN;
import static java.util.Objects.requireNonNull;

import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;
import pgring.pipeline.Reply;
import pgring.pipeline.Requests;
import pgring.wire.ClientMessage;
import pgring.wire.Dialect;
import pgring.wire.Frame;
import pgring.wire.Frames;
import pgring.wire.MessageReader;
import pgring.wire.MessageWriter;
import pgring.wire.PgError;
import pgring.wire.SqlState;

/**
 * Sends a {@link WholeRequest} to a server that other clients use too, and changes its client's statements only once the
 * answer is delivered. So the request can be given up, and sent elsewhere, at any time before that. Reusable.
 */
public final class BatchedStatement {
    public final WholeRequest request = new WholeRequest();

    private Unnamed unnamed = Unnamed.NONE;
    private @Nullable ServerCopy copy;
    private @Nullable ServerStatements cache;

    /** Whether the server has what the request needs. A named statement's first use on a server goes there alone. */
    public boolean fits(ServerStatements serverCache, Object context) {
        Prepared prepared = request.prepared;
        ServerCopy found = prepared == null ? null : serverCache.find(prepared.statement, context);
        return prepared == null
                || (found != null
                        && found.pendingFor == null
                        && found.shape != Shape.UNKNOWN
                        && found.shape == prepared.shape
                        && ParseClock.isRecentFor(found, prepared.parsedAt));
    }

    /** The request that starts with the frame, and that {@link #fits}, will go to this server. */
    public void assign(Frame first, ServerStatements serverCache, Object context, Workspace workspace) {
        cache = serverCache;
        if (request.prepared != null) {
            copy = requireNonNull(serverCache.find(request.prepared.statement, context));
        } else if (request.parses()) {
            unnamed = workspace.keepUnnamed(first, request);
        }
    }

    /** Whether another read's Parse could stand for its own, if that were the same. */
    public boolean mayShareParse(DirectBuffer copyOfRequest) {
        return request.parses() && SharedParse.suits(copyOfRequest, Frames.HEADER_BYTES + 1, request.textBytes - 1);
    }

    /** The size of the Parse that the request starts with, or 0. */
    public int parseBytes() {
        return Math.max(0, request.bind);
    }

    /** Writes the text of a Query, without its terminator. */
    public void writeText(DirectBuffer copyOfRequest, MessageWriter out) {
        out.bytes(copyOfRequest, Frames.HEADER_BYTES, request.textBytes - 1);
    }

    /**
     * Sends it by the extended protocol, without a Sync. Copies that it evicts stay open, since a later read may have been
     * assigned one.
     *
     * @param cacheLimit if positive, an unnamed statement is served from the server's cache, of this size
     * @param parsed whether the server's unnamed statement is the same as its own
     * @return whether the server will not answer its Parse, since it has the statement already
     */
    public boolean send(
            Frame first, Requests requests, Object context, int cacheLimit, boolean parsed, Workspace workspace) {
        DirectBuffer input = first.buffer();
        int start = first.offset();
        if (request.isQuery()) {
            requests.runAsQuery(input, first.bodyOffset(), request.textBytes);
            return false;
        }
        boolean cached = parsed;
        if (request.parses() && !parsed && cacheLimit == 0) {
            requests.forward(first, Reply.Kind.PARSE);
        } else if (request.parses() && !parsed) {
            cached = findOrParse(
                    workspace.recentStatement(first, request.textBytes, request.fingerprint),
                    requests,
                    context,
                    cacheLimit,
                    workspace.parseClock.getAsLong());
        }
        int afterBind = request.afterBind();
        if (copy == null) {
            requests.forward(input, start + request.bind, afterBind - request.bind, Reply.Kind.BIND);
        } else {
            requests.forwardBind(input, start + request.nameEnd + 1, start + afterBind, copy.name);
        }
        for (int at = start + afterBind; input.getByte(at) != ClientMessage.SYNC; ) {
            int frameBytes = input.getInt(at + 1, BIG_ENDIAN) + 1;
            boolean describes = input.getByte(at) == ClientMessage.DESCRIBE;
            requests.forward(input, at, frameBytes, describes ? Reply.Kind.DESCRIBE : Reply.Kind.EXECUTE);
            at += frameBytes;
        }
        return cached;
    }

    /** Returns whether the error may be the copy's fault, so that only a run without it shows the client's own outcome. */
    public boolean onError(PgError error) {
        boolean doubtful =
                copy != null && (request.parses() || error.sqlState().equals(SqlState.INVALID_STATEMENT_NAME));
        if (doubtful) {
            requireNonNull(cache).evictNamed(requireNonNull(copy).name);
        }
        return doubtful;
    }

    /** Writes a whole ErrorResponse with the client's name for the statement. Returns false if it has no other. */
    public boolean writeRenamed(Frame error, MessageReader reader, MessageWriter out) {
        if (copy == null || !error.isWhole()) {
            return false;
        }
        Prepared prepared = request.prepared;
        StatementErrors.writeRenamed(
                error.body(reader), copy.name, prepared == null ? Requests.UNNAMED : prepared.name, out);
        return true;
    }

    /** The client has its answer. A Query or a failed Parse leaves it no unnamed statement. */
    public void onDelivered(ClientStatements statements, boolean parsed, Workspace workspace) {
        if (request.prepared == null) {
            workspace.recycle(statements.replaceUnnamed(parsed ? unnamed : Unnamed.NONE));
            unnamed = parsed ? Unnamed.NONE : unnamed;
        }
    }

    /** The SQL as the statistics show it. The buffer starts with a copy of the request. */
    public String normalText(DirectBuffer copyOfRequest, Dialect dialect, Workspace workspace) {
        if (request.prepared != null) {
            return request.prepared.text();
        }
        var _ = workspace.scan(
                dialect, copyOfRequest, Frames.HEADER_BYTES + (request.isQuery() ? 0 : 1), request.textBytes);
        return workspace.normalText();
    }

    public void clear(Workspace workspace) {
        workspace.recycle(unnamed);
        unnamed = Unnamed.NONE;
        copy = null;
        cache = null;
        request.clear();
    }

    private boolean findOrParse(Statement statement, Requests requests, Object context, int limit, long now) {
        ServerStatements copies = requireNonNull(cache);
        copy = copies.find(statement, context);
        if (copy != null && ParseClock.isRecentFor(copy, now)) {
            return true;
        }
        copy = copies.add(statement, context, limit);
        copy.parsedAt = now;
        statement.parseAs(copy.name, null, requests).show();
        return false;
    }
}
