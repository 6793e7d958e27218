package pgring.relay;

import org.jspecify.annotations.Nullable;
import pgring.pipeline.Consequence;
import pgring.pipeline.Requests;
import pgring.routines.Knowledge;
import pgring.sql.Effect;
import pgring.sql.Verdict;
import pgring.state.ClientState;
import pgring.state.SequenceUse;
import pgring.state.ServerSettings;
import pgring.wire.PgError;
import pgring.wire.SqlState;

/** Sees to it that currval and lastval give PostgreSQL's "not yet defined in this session" rather than another client's value. */
final class Sequences {
    private static final byte[] DISCARD = Requests.reserved("discard");
    private static final byte[] NO_ARGUMENTS = new byte[6];

    private static final PgError UNDEFINED =
            PgError.error(SqlState.NOT_IN_PREREQUISITE_STATE, "lastval is not yet defined in this session");

    private final ServerSession server;
    private final Requests requests;

    private final Consequence<ServerSettings> discarded = new Consequence<>() {
        @Override
        public void commit(ServerSettings settings) {
            discarding = false;
            settings.onSequencesDiscarded();
        }

        @Override
        public void undo(ServerSettings settings, @Nullable PgError error) {
            discarding = false;
        }
    };

    private boolean discarding;

    Sequences(ServerSession server, Requests requests) {
        this.server = server;
        this.requests = requests;
    }

    /**
     * Comes before a text is run. A scrub has removed the values as a rule, but not where that would burn through a CACHE.
     *
     * @return the error that the text gets in place of running, or null
     */
    @Nullable
    PgError before(Verdict verdict, ClientState client, @Nullable Knowledge knowledge, boolean simpleQuery) {
        if (!isNeeded(verdict, client, knowledge)) {
            return null;
        }
        if (simpleQuery && server.pipeline.isInBatch()) {
            return mayAsk(verdict) ? UNDEFINED : null;
        }
        discard(simpleQuery);
        return null;
    }

    /** A request must follow, since it sends the pipeline's prelude. */
    boolean isNeeded(Verdict verdict, ClientState client, @Nullable Knowledge knowledge) {
        if ((!mayAsk(verdict) && !verdict.mayDraw()) || !client.rules().sharesServers()) {
            return false;
        }
        server.pipeline.sendPrelude();
        return !discarding
                && server.settings().haveOtherSequencesThan(client)
                && (mayAsk(verdict) || (knowledge != null && SequenceUse.mayBeAskedAbout(verdict, client, knowledge)));
    }

    private static boolean mayAsk(Verdict verdict) {
        return verdict.has(Effect.SEQUENCE_STATE | Effect.OPAQUE)
                || (verdict.has(Effect.BORROWED_COLUMNS)
                        && !verdict.statementUses().isEmpty());
    }

    /** In a batch of their own, the hidden requests cannot make the server skip the Query that follows. */
    private void discard(boolean ownBatch) {
        requests.close(DISCARD).silent(ownBatch);
        requests.parse(DISCARD, "DISCARD SEQUENCES").silent(ownBatch);
        requests.bind(DISCARD, DISCARD, NO_ARGUMENTS).silent(ownBatch);
        requests.execute(DISCARD).silent(ownBatch).then(discarded, server.settings());
        discarding = true;
        requests.close(DISCARD).silent(ownBatch);
        if (ownBatch) {
            requests.sync();
        }
    }
}
