package pgring.protocol;

import org.jspecify.annotations.Nullable;

/** The answers that one server owes, in order, and the state of the batch and the COPY that they belong to. */
final class ReplyQueue {
    /** With this many answers owed, the client's further requests wait. */
    private static final int MAX_OWED = 1 << 16;

    /** The same for the SQL that they are owed for. A server keeps small answers to itself until it is asked. */
    private static final int MAX_TEXT_BYTES = 4 << 20;

    private Reply[] ring = filled(new Reply[16], 0);
    private int head;
    private int size;
    private long textBytes;

    /** Counts Syncs. Requests of one batch share a fate: once one fails, the later ones are skipped. */
    private long batch;

    private boolean unsynced;
    private boolean lastWasExtended;
    private boolean executedSinceSync;
    private boolean queryEndsBatch;
    private boolean skipping;
    private boolean copying;
    private boolean copyExpected;
    private boolean flushed;

    /** Syncs sent during a COPY. If it fails, nothing tells which of them it had swallowed. */
    private int doubtfulSyncs;

    Reply expect(Reply.Kind kind) {
        if (size == ring.length) {
            Reply[] grown = new Reply[size * 2];
            for (int i = 0; i < size; i++) {
                grown[i] = at(i);
            }
            ring = filled(grown, size);
            head = 0;
        }
        Reply reply = at(size++);
        reply.kind = kind;
        unsynced |= kind.isExtended();
        if (kind != Reply.Kind.COPY_END) {
            lastWasExtended = kind.isExtended();
        }
        executedSinceSync |= kind == Reply.Kind.EXECUTE;
        if (kind != Reply.Kind.CLOSE && kind != Reply.Kind.COPY_END) {
            queryEndsBatch = executedSinceSync && !kind.isExtended();
        }
        flushed = false;
        return reply;
    }

    Reply expectHidden(Reply.Kind kind) {
        Reply reply = expect(kind);
        reply.hidden = true;
        return reply;
    }

    /** Counts this much SQL against the queue until the latest request is answered. */
    void weighLast(int bytes) {
        at(size - 1).textBytes += bytes;
        textBytes += bytes;
    }

    /** Notes a Sync, and returns its reply unless a COPY will swallow it. */
    @Nullable
    Reply onSync() {
        if (copying) {
            doubtfulSyncs++;
            return null;
        }
        batch++;
        executedSinceSync = false;
        unsynced = false;
        skipping = false;
        return expect(Reply.Kind.SYNC);
    }

    void expectCopy() {
        copyExpected = true;
    }

    /** Whether a request that is owed an answer may turn out to read COPY data. */
    boolean isCopyExpected() {
        return copyExpected;
    }

    void onCopyEnd() {
        flushed = false;
        if (copying) {
            copying = false;
        } else if (size > 0) {
            expect(Reply.Kind.COPY_END);
        }
    }

    /** The server has begun to read COPY data for the request at the head. */
    void onCopyIn() {
        // It swallows a Flush too.
        flushed = false;
        int end = 1;
        for (; end < size && at(end).kind != Reply.Kind.COPY_END; end++) {
            if (at(end).kind == Reply.Kind.SYNC) {
                at(end).kind = Reply.Kind.NOTHING;
                doubtfulSyncs++;
            }
        }
        copying = end == size;
        if (!copying) {
            at(end).kind = Reply.Kind.NOTHING;
        }
        if (at(0).kind == Reply.Kind.EXECUTE && firstSync() == size) {
            unsynced = true;
            lastWasExtended = true;
        }
    }

    /** A COPY that succeeded has read, and so swallowed, all the Syncs sent during it. */
    void onCopySucceeded() {
        doubtfulSyncs = 0;
    }

    /** Returns how many replies, from the head, will now never come. The caller undoes them and then pops them. */
    int onError() {
        copying = false;
        if (size == 0 || !at(0).kind.isExtended()) {
            return 0;
        }
        int lost = firstSync();
        skipping = lost == size;
        return lost;
    }

    /** The server sent ReadyForQuery, whose reply has been popped. */
    void onReady(boolean idle) {
        if (size == 0) {
            executedSinceSync &= !idle;
            queryEndsBatch &= !idle;
            unsynced = false;
            skipping = false;
        }
    }

    boolean hasDoubtfulSyncs() {
        return doubtfulSyncs > 0;
    }

    void settleDoubtfulSyncs() {
        doubtfulSyncs = 0;
    }

    /** Returns true once for each time that the server has to be asked for what it owes. */
    boolean claimFlush() {
        boolean needed = !flushed && unsynced;
        flushed = true;
        return needed;
    }

    Reply at(int index) {
        return ring[(head + index) & (ring.length - 1)];
    }

    @Nullable
    Reply first() {
        return size == 0 ? null : ring[head];
    }

    @Nullable
    Reply last() {
        return size == 0 ? null : at(size - 1);
    }

    void pop(int count) {
        for (int i = 0; size > 0 && (i < count || expectsNoAnswer(ring[head].kind)); i++) {
            textBytes -= ring[head].textBytes;
            ring[head].clear();
            head = (head + 1) & (ring.length - 1);
            size--;
        }
        copyExpected &= size > 0;
    }

    long batch() {
        return batch;
    }

    int size() {
        return size;
    }

    boolean isEmpty() {
        return size == 0;
    }

    boolean isFull() {
        return size >= MAX_OWED || textBytes >= MAX_TEXT_BYTES;
    }

    boolean isUnsynced() {
        return unsynced;
    }

    /** Whether the client has yet to ask for a ReadyForQuery, as a Query and a FunctionCall do no less than a Sync. */
    boolean isMidBatch() {
        return unsynced && lastWasExtended;
    }

    /** Whether a Sync could end a transaction of the client's. */
    boolean isInBatch() {
        return unsynced || executedSinceSync;
    }

    /** Whether a Query or FunctionCall has followed an Execute, and no Sync has come since. */
    boolean endsWithQuery() {
        return queryEndsBatch;
    }

    boolean isSkipping() {
        return skipping;
    }

    boolean isCopying() {
        return copying;
    }

    private int firstSync() {
        int index = 0;
        while (index < size && at(index).kind != Reply.Kind.SYNC) {
            index++;
        }
        return index;
    }

    private static boolean expectsNoAnswer(Reply.Kind kind) {
        return kind == Reply.Kind.COPY_END || kind == Reply.Kind.NOTHING;
    }

    private static Reply[] filled(Reply[] replies, int from) {
        for (int i = from; i < replies.length; i++) {
            replies[i] = new Reply();
        }
        return replies;
    }
}
