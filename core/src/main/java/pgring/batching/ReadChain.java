package pgring.batching;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Objects.requireNonNull;

import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;
import pgring.pipeline.Reply;
import pgring.pipeline.ReplyOwner;
import pgring.pipeline.Requests;
import pgring.relay.ChainStatements.Step;
import pgring.relay.ServerSession;
import pgring.statements.SharedParse;
import pgring.wire.ByteSink;
import pgring.wire.Frame;
import pgring.wire.MessageWriter;
import pgring.wire.Offer;
import pgring.wire.PgError;
import pgring.wire.ProtocolViolation;

/**
 * Runs several reads as one request, each in a read-only transaction of its own. So PostgreSQL sends all the answers at once,
 * and a read that runs again elsewhere cannot have changed a row, whatever DDL has made of it.
 *
 * <p>Plain Queries are merged into one. Otherwise every read goes by the extended protocol, with one Sync at the end. Reusable.
 */
final class ReadChain implements ReplyOwner {
    private static final byte[] BEGIN = (Step.BEGIN.sql + "; ").getBytes(US_ASCII);
    private static final byte[] NEXT = ("; " + Step.NEXT.sql + "; ").getBytes(US_ASCII);
    private static final byte[] END = ("; " + Step.END.sql).getBytes(US_ASCII);

    private final List<BatchedRead> reads;
    private final SharedParse sharedParse = new SharedParse();
    private @Nullable ServerSession server;
    private @Nullable Requests requests;
    private boolean merged;
    private boolean over;
    private long complaintsBefore;

    /** As of the last of the chain's own statements. */
    private long complaintsSeen;

    /** How many of its own statements have run: the BEGIN, and then a COMMIT for each read. */
    private int steps;

    /** Nothing says whose text an error or a notice in front of the BEGIN is about. */
    private boolean failedAsAWhole;

    private boolean aborted;

    /** Of a merged Query, in which every other statement is a read. */
    private int tags;

    /** The read whose answer to a merged Query is arriving. */
    private @Nullable BatchedRead current;

    /** The list is its batch's. Sending may reorder it, and then it stays as it is while the server answers. */
    ReadChain(List<BatchedRead> reads) {
        this.reads = reads;
    }

    /** With {@code timesFirst}, the first read is answered ahead of the others. */
    void send(ServerSession to, boolean timesFirst) {
        server = to;
        if (requests == null) {
            requests = new Requests(to.pipeline(), this);
        }
        requests.moveTo(to.pipeline());
        over = false;
        tags = 0;
        steps = 0;
        failedAsAWhole = false;
        aborted = false;
        sharedParse.beginBatch();
        complaintsBefore = to.pipeline().complaints();
        complaintsSeen = complaintsBefore;
        merged = !timesFirst;
        for (int i = 0; merged && i < reads.size(); i++) {
            merged = reads.get(i).statement.request.isPlainQuery();
        }
        if (merged) {
            sendMerged(requests);
        } else {
            sendExtended(to, requests, timesFirst);
        }
    }

    boolean isOver() {
        return over;
    }

    /** Whether there has been an error or a notice. Only a run by itself shows how that would have read. */
    boolean hasFailed() {
        return requireNonNull(server).pipeline().complaints() != complaintsBefore || sharedParse.disagrees();
    }

    /** Whether the reads that are not yet {@link #isSound} never will be. */
    boolean isInVain() {
        return over || aborted || failedAsAWhole;
    }

    boolean hasFailedAsAWhole() {
        return failedAsAWhole;
    }

    /** Whether the read has committed, and has the answer that it would have had by itself. */
    boolean isSound(int index) {
        int vouchedBy = index;
        while (reads.get(vouchedBy).borrowsParse) {
            vouchedBy++;
        }
        return !failedAsAWhole
                && !reads.get(index).spoiled
                && steps > vouchedBy + 1
                // A notice of another's Parse would have been its own too.
                && (vouchedBy == index || !(hasHadNotice() || sharedParse.disagrees()));
    }

    void clear() {
        server = null;
        current = null;
    }

    @Override
    public ByteSink sink() {
        return current == null ? ByteSink.DISCARD : current;
    }

    @Override
    public void checkSize(Frame frame) {
        reads.get(Math.min(tags / 2, reads.size() - 1)).checkSize(frame);
    }

    @Override
    public void onColumns(Frame frame) {
        if (!merged) {
            return;
        }
        if (tags % 2 == 0 || tags / 2 >= reads.size()) {
            throw outOfStep();
        }
        current = reads.get(tags / 2);
    }

    @Override
    public Offer onData(Frame frame) {
        if (current == null || tags % 2 == 0) {
            throw outOfStep();
        }
        return current.onData(frame);
    }

    @Override
    public void onTag(Reply reply, Frame frame) {
        if (!merged) {
            onStep();
            return;
        }
        boolean endsRead = tags++ % 2 == 1;
        if (endsRead && current != null) {
            current.onTag(reply, frame);
        } else if (!endsRead && frame.bodyStartsWith(tags == 1 ? "BEGIN" : "COMMIT")) {
            current = null;
            onStep();
        } else {
            throw outOfStep();
        }
    }

    @Override
    public void onCopyIn() {
        throw outOfStep();
    }

    @Override
    public boolean onError(Reply reply, PgError error, Frame frame) {
        requireNonNull(server).chain().forget();
        aborted = true;
        blame();
        // What came behind the error has been skipped, which may include the Parse of a copy.
        reads.forEach(read -> read.statement.onError(error));
        return false;
    }

    @Override
    public boolean onReady() {
        boolean whole =
                !requireNonNull(server).pipeline().isInTransaction() && (!merged || tags == 2 * reads.size() + 1);
        if (!whole && !hasFailed()) {
            throw outOfStep();
        }
        over = true;
        return false;
    }

    private void onStep() {
        long complaints = requireNonNull(server).pipeline().complaints();
        if (complaints != complaintsSeen) {
            complaintsSeen = complaints;
            blame();
        }
        steps++;
    }

    /** An error or a notice has come since the last step. */
    private void blame() {
        if (steps == 0) {
            failedAsAWhole = true;
        } else if (steps <= reads.size()) {
            reads.get(steps - 1).spoiled = true;
        }
    }

    private boolean hasHadNotice() {
        return requireNonNull(server).pipeline().complaints() - complaintsBefore > (aborted ? 1 : 0);
    }

    private void sendMerged(Requests own) {
        MessageWriter text = own.beginQuery();
        for (int i = 0; i < reads.size(); i++) {
            reads.get(i).writeText(text.bytes(i == 0 ? BEGIN : NEXT));
        }
        text.bytes(END);
        own.endQuery();
    }

    private void sendExtended(ServerSession to, Requests own, boolean timesFirst) {
        for (int start = 0; start < reads.size(); ) {
            int length = gatherRun(start);
            for (int i = 0; i < length; i++) {
                to.chain().send(start + i == 0 ? Step.BEGIN : Step.NEXT, this);
                BatchedRead read = reads.get(start + i);
                read.borrowsParse = SharedParse.spares(i, length);
                read.sendWithoutSync();
                if (!read.borrowsParse && length > 2) {
                    sharedParse.check(own, i == 0);
                }
                if (start + i == 0 && timesFirst) {
                    to.pipeline().sendFlush();
                }
            }
            start += length;
        }
        to.chain().send(Step.END, this);
        to.statements().closeEvicted(own);
        own.sync().show();
    }

    /** Moves the reads that can share this one's Parse right behind it, and returns how many they are together. */
    private int gatherRun(int start) {
        BatchedRead first = reads.get(start);
        if (!first.mayShareParse()) {
            return 1;
        }
        int end = start + 1;
        for (int i = end; i < reads.size(); i++) {
            if (reads.get(i).hasParseOf(first)) {
                Collections.swap(reads, i, end++);
            }
        }
        return end - start;
    }

    private static ProtocolViolation outOfStep() {
        return new ProtocolViolation("the server's answers do not match the reads of a batch");
    }
}
