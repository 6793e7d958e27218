package pgring.relay;

import pgring.pipeline.Requests;
import pgring.sql.Effect;
import pgring.sql.Verdict;
import pgring.state.ClientState;
import pgring.state.TransactionEffects;

/**
 * Guards currval and lastval, whose state cannot follow a client. A request that opens a transaction by asking for it gets
 * PostgreSQL's "not yet defined in this session" in place of another client's value.
 */
final class Sequences {
    private static final byte[] DISCARD = Requests.reserved("discard");
    private static final byte[] NO_ARGUMENTS = new byte[6];

    private final ServerSession server;
    private final Requests requests;
    private final TransactionEffects effects;

    Sequences(ServerSession server, Requests requests, TransactionEffects effects) {
        this.server = server;
        this.requests = requests;
        this.effects = effects;
    }

    /** Comes before the text's effects are noted. */
    void before(Verdict verdict, ClientState client, boolean simpleQuery) {
        if (verdict.has(Effect.SEQUENCE_STATE)
                && !effects.has(Effect.NOT_PLAIN_READ)
                && !(simpleQuery && server.pipeline.isInBatch())
                && client.rules().sharesServers()
                && !server.settings().haveSequencesOf(client)) {
            discard(simpleQuery);
        }
    }

    /** In a batch of their own, the hidden requests cannot make the server skip the Query that follows. */
    private void discard(boolean ownBatch) {
        requests.close(DISCARD).silent(ownBatch);
        requests.parse(DISCARD, "DISCARD SEQUENCES").silent(ownBatch);
        requests.bind(DISCARD, DISCARD, NO_ARGUMENTS).silent(ownBatch);
        requests.execute(DISCARD).silent(ownBatch);
        requests.close(DISCARD).silent(ownBatch);
        if (ownBatch) {
            requests.sync();
        }
    }
}
