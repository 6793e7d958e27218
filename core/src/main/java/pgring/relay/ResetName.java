package pgring.relay;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.util.List;
import org.jspecify.annotations.Nullable;
import pgring.pipeline.Insertions;
import pgring.pipeline.Pipeline;
import pgring.pipeline.Requests;
import pgring.sql.Effect;
import pgring.state.ClientState;
import pgring.state.SetStatements;
import pgring.state.TransactionEffects;
import pgring.wire.ServerMessage;

/**
 * Gives a client its application_name back in the midst of a transaction, after code that was not known to reset it. No backend is
 * started with that name, but the server reports each change of it.
 */
final class ResetName {
    private static final String SETTING = ClientState.NAME;
    private static final byte[] STATEMENT = Requests.reserved("name");

    private final ServerSession server;
    private final Requests requests;
    private final TransactionEffects effects;
    private final @Nullable String byDefault;

    /** That of the request behind the last block. */
    private long serialAfterBlock = -1;

    ResetName(ServerSession server, Requests requests, TransactionEffects effects) {
        this.server = server;
        this.requests = requests;
        this.effects = effects;
        byDefault = server.reported().get(SETTING);
    }

    /** At a ReadyForQuery with nothing behind it. If this returns true, the client gets a later one in its place. */
    boolean replacesReady(ClientState client) {
        String wanted = server.pipeline.nextSerial() == serialAfterBlock ? null : lostBy(client);
        if (wanted != null) {
            // The reset may have been local. If not, the read-back brings the name back for good, unless a batch is
            // open.
            send(SetStatements.ifReset(SETTING, wanted, !server.pipeline.isInBatch()));
            serialAfterBlock = server.pipeline.nextSerial();
        }
        return wanted != null;
    }

    private void send(String block) {
        if (server.pipeline.isInBatch()) {
            // A Sync could commit the Execute in front of the client's Query. As an insertion, the block shows no tag.
            Insertions.Run all = new Insertions.Run(0, 1, 0, block.length(), () -> {});
            requests.queryWith(block.getBytes(US_ASCII), new Insertions(List.of(all), 1));
        } else {
            requests.run(STATEMENT, block, false);
            requests.sync().show();
        }
    }

    private @Nullable String lostBy(ClientState client) {
        Pipeline pipeline = server.pipeline;
        // Before any such code, the block could take a snapshot too early.
        boolean mayHave = !server.reported().equals(client.told())
                && pipeline.isInTransaction()
                && pipeline.status() != ServerMessage.FAILED_TRANSACTION
                && effects.has(Effect.RUNS_ROUTINE | Effect.OPAQUE)
                && byDefault != null
                && byDefault.equals(server.reported().get(SETTING))
                && !byDefault.equals(client.told().get(SETTING));
        return mayHave ? server.settings().resetValuesOf(client).get(SETTING) : null;
    }
}
