package pgring.relay;

import org.jspecify.annotations.Nullable;
import pgring.pipeline.Requests;
import pgring.routines.Knowledge;
import pgring.sql.Effect;
import pgring.sql.Verdict;
import pgring.state.ClientState;
import pgring.state.SequenceUse;
import pgring.wire.PgError;
import pgring.wire.SqlState;

/** Sees to it that currval and lastval give PostgreSQL's "not yet defined in this session" rather than another client's value. */
final class Sequences {
    private static final PgError UNDEFINED =
            PgError.error(SqlState.NOT_IN_PREREQUISITE_STATE, "lastval is not yet defined in this session");

    private final ServerSession server;
    private final Discard discard;

    Sequences(ServerSession server, Requests requests) {
        this.server = server;
        discard = new Discard(server.pipeline, requests, "DISCARD SEQUENCES", server.settings()::onSequencesDiscarded);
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
        discard.send(simpleQuery, simpleQuery);
        return null;
    }

    /** A request must follow, since it sends the pipeline's prelude. */
    boolean isNeeded(Verdict verdict, ClientState client, @Nullable Knowledge knowledge) {
        if ((!mayAsk(verdict) && !verdict.mayDraw()) || !client.rules().sharesServers()) {
            return false;
        }
        server.pipeline.sendPrelude();
        return !discard.coversThisBatch()
                && server.settings().haveOtherSequencesThan(client)
                && (mayAsk(verdict) || (knowledge != null && SequenceUse.mayBeAskedAbout(verdict, client, knowledge)));
    }

    private static boolean mayAsk(Verdict verdict) {
        return verdict.has(Effect.SEQUENCE_STATE | Effect.OPAQUE)
                || (verdict.has(Effect.BORROWED_COLUMNS)
                        && !verdict.statementUses().isEmpty());
    }
}
