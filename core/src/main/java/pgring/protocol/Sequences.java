package pgring.protocol;

import pgring.sql.Effect;
import pgring.sql.Verdict;
import pgring.wire.MessageWriter;

/**
 * Guards currval and lastval, whose state cannot follow a client. A request that opens a transaction by asking for it gets
 * PostgreSQL's "not yet defined in this session" in place of another client's value.
 */
final class Sequences {
    private static final byte[] DISCARD = Requests.reserved("discard");

    private final Exchange exchange;

    /** The last loan of this server that may have called nextval. */
    private long lastWritingLoan;

    Sequences(Exchange exchange) {
        this.exchange = exchange;
    }

    void onWritingLoan(long loan) {
        lastWritingLoan = loan;
        exchange.client().lastWritingLoan = loan;
    }

    /** Comes before the text's effects are noted. */
    void before(Verdict verdict, boolean simpleQuery) {
        if (verdict.has(Effect.SEQUENCE_STATE)
                && (exchange.changes.effects() & Effect.NOT_PLAIN_READ) == 0
                && !(simpleQuery && exchange.replies.isInBatch())
                && exchange.client().rules.sharesServers()
                && exchange.client().lastWritingLoan != lastWritingLoan) {
            discard(simpleQuery);
        }
    }

    private void discard(boolean ownBatch) {
        MessageWriter out = exchange.writer();
        Requests.close(out, DISCARD);
        out.begin('P').string(DISCARD).string("DISCARD SEQUENCES").int16(0).end();
        out.begin('B').string(DISCARD).string(DISCARD).int32(0).int16(0).end();
        out.begin('E').string(DISCARD).int32(0).end();
        Requests.close(out, DISCARD);
        ReplyQueue replies = exchange.replies;
        replies.expectHidden(Reply.Kind.CLOSE).silent = ownBatch;
        replies.expectHidden(Reply.Kind.PARSE).silent = ownBatch;
        replies.expectHidden(Reply.Kind.BIND).silent = ownBatch;
        replies.expectHidden(Reply.Kind.EXECUTE).silent = ownBatch;
        replies.expectHidden(Reply.Kind.CLOSE).silent = ownBatch;
        exchange.sendWritten();
        if (ownBatch) {
            exchange.endOwnBatch();
        }
    }
}
