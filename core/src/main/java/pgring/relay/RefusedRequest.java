package pgring.relay;

import static java.util.Objects.requireNonNullElse;

import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;
import pgring.sql.Effect;
import pgring.sql.Verdict;
import pgring.state.ClientState;
import pgring.statements.Prepared;
import pgring.statements.RequestLayout;
import pgring.statements.Unnamed;
import pgring.statements.Workspace;
import pgring.wire.ByteSink;
import pgring.wire.ClientMessage;
import pgring.wire.Dialect;
import pgring.wire.Frame;
import pgring.wire.FrameConsumer;
import pgring.wire.MessageReader;
import pgring.wire.Offer;
import pgring.wire.PgError;
import pgring.wire.ProtocolViolation;
import pgring.wire.ServerMessage;
import pgring.wire.SqlState;

/**
 * Answers a client whose request never reached a server, until nothing that it sends can depend on that request.
 *
 * <p>The client may have sent more behind the request without waiting, and that may arrive at any time. So a refused BEGIN
 * leaves it in a failed transaction, as an error just after the BEGIN would, and its statements cannot run one by one. A
 * refused change of a setting or the role has no such state, and ends the connection.
 */
public final class RefusedRequest implements FrameConsumer {
    private static final PgError IN_FAILED_TRANSACTION = PgError.error(
            SqlState.IN_FAILED_TRANSACTION,
            "current transaction is aborted, commands ignored until end of transaction block");

    private static final String WITHOUT_SETTINGS = "later requests would run without its settings";

    private enum Phase {
        /** The first frame of the request has yet to be answered. */
        PENDING,

        /** The rest of the refused batch is read for what it would have done. */
        SKIPPING_REFUSED,

        /** Only the end of the failed transaction is accepted. */
        FAILED_TRANSACTION,

        /** Something else came, and the rest of its batch is ignored. */
        SKIPPING,

        OVER
    }

    private final ClientState client;
    private final ByteSink toClient;
    private final Workspace workspace;
    private final ServerlessAnswers answers;
    private final PgError error;
    private Phase phase;
    private boolean inTransaction;

    /** A client that cancels its own SET learns so from the error, unless it has already sent more. */
    private boolean cancelledSettings;

    /** The portal that has been bound to the end of the failed transaction. */
    private @Nullable String endingPortal;

    /** The text of a large frame that is arriving, and whether that is a Query. */
    private @Nullable StreamedText streamed;

    private boolean streamsQuery;

    /** The statement that the refused request has last tried to prepare. Its text has been judged already. */
    private @Nullable String lastParsed;

    private RefusedRequest(PgError error, ClientState client, ByteSink toClient, Workspace workspace, Phase phase) {
        this.client = client;
        this.toClient = toClient;
        this.workspace = workspace;
        this.error = error;
        answers = new ServerlessAnswers(workspace);
        this.phase = phase;
    }

    /** For the request whose first frame is offered next. */
    public static RefusedRequest of(PgError error, ClientState client, ByteSink toClient, Workspace workspace) {
        return new RefusedRequest(error, client, toClient, workspace, Phase.PENDING);
    }

    /** For a Parse that was accepted without a server, and has been answered with an error. */
    public static RefusedRequest afterError(ClientState client, ByteSink toClient, Workspace workspace) {
        return new RefusedRequest(IN_FAILED_TRANSACTION, client, toClient, workspace, Phase.SKIPPING);
    }

    /** The request is part of a transaction whose BEGIN was deferred. */
    public void failTransaction() {
        inTransaction = true;
    }

    /** Whether the client may go on as usual. */
    public boolean isOver() {
        return phase == Phase.OVER;
    }

    /** Throws {@link ProtocolViolation} if the connection must end. */
    @Override
    public Offer onFrameStart(Frame frame) {
        Offer offer = answer(frame);
        if (cancelledSettings && isOver() && frame.end() < frame.inputEnd()) {
            throw endOfConnection(WITHOUT_SETTINGS);
        }
        return offer;
    }

    private Offer answer(Frame frame) {
        RequestLayout.check(frame, client.rules().maxFrameBytes());
        byte type = frame.type();
        if (type == ClientMessage.SYNC) {
            sendReady();
        } else if (phase != Phase.SKIPPING && !ServerlessAnswers.isIgnored(type)) {
            if (!frame.isWhole() && (frame.length() <= RequestLayout.MAX_WHOLE_QUERY_BYTES || !hasNames(frame))) {
                return Offer.NEEDS_BYTES;
            }
            if (phase == Phase.FAILED_TRANSACTION) {
                answerInFailedTransaction(frame);
            } else {
                refuse(frame);
            }
        }
        return Offer.DROPPED;
    }

    @Override
    public void onFrameRest(DirectBuffer buffer, int offset, int length, boolean last) {
        StreamedText text = streamed;
        if (text != null) {
            text.scan(buffer, offset, length);
            if (last) {
                streamed = null;
                onRefused(text.finish(), streamsQuery);
            }
        }
    }

    private static boolean hasNames(Frame frame) {
        if (frame.type() != ClientMessage.PARSE && frame.type() != ClientMessage.BIND) {
            return true;
        }
        int firstEnd = RequestLayout.nameEnd(frame, frame.bodyOffset());
        return firstEnd >= 0
                && (frame.type() == ClientMessage.PARSE || RequestLayout.nameEnd(frame, firstEnd + 1) >= 0);
    }

    private void refuse(Frame frame) {
        byte type = frame.type();
        if (type == ClientMessage.BIND) {
            Verdict bound = boundBy(frame);
            if (bound == null && !client.rules().renamesStatements() && !bindsLastParsed(frame)) {
                throw endOfConnection("its statement is not known");
            }
            onRefused(requireNonNullElse(bound, Verdict.NONE), false);
        } else if (type == ClientMessage.QUERY || type == ClientMessage.PARSE) {
            boolean query = type == ClientMessage.QUERY;
            int text = query ? frame.bodyOffset() : RequestLayout.nameEnd(frame, frame.bodyOffset()) + 1;
            if (!query) {
                lastParsed = frame.body(workspace.reader).rawString();
            }
            if (text <= frame.bodyOffset() + 1) {
                // Or a later Bind would run the statement before this one.
                dropUnnamed();
            }
            StreamedText scan = new StreamedText();
            scan.begin(Dialect.of(client.told()));
            scan.scan(frame.buffer(), text, frame.end() - text);
            if (frame.isWhole()) {
                onRefused(scan.finish(), query);
            } else {
                streamed = scan;
                streamsQuery = query;
            }
        } else {
            onRefused(Verdict.NONE, type == ClientMessage.FUNCTION_CALL);
        }
    }

    private boolean bindsLastParsed(Frame bind) {
        MessageReader body = bind.body(workspace.reader);
        body.rawString();
        return body.rawString().equals(lastParsed);
    }

    /** A frame of the refused request would have run this SQL. A Query and a FunctionCall are requests by themselves. */
    private void onRefused(Verdict verdict, boolean standsAlone) {
        boolean sets = verdict.has(Effect.SETTINGS)
                || verdict.boundSettings().stream()
                        .anyMatch(call -> call.localParameter() != Verdict.BoundSetting.ALWAYS_LOCAL);
        if (sets && !error.sqlState().equals(SqlState.QUERY_CANCELED)) {
            throw endOfConnection(WITHOUT_SETTINGS);
        }
        cancelledSettings |= sets;
        inTransaction |= verdict.has(Effect.OPENS_TRANSACTION);
        // As in PostgreSQL, a COMMIT or ROLLBACK that fails has still ended its transaction.
        inTransaction &= phase != Phase.PENDING || !verdict.has(Effect.ONLY_ENDS_TRANSACTION);
        if (phase == Phase.PENDING) {
            phase = Phase.SKIPPING_REFUSED;
            workspace.writer.error(error).sendTo(toClient);
            if (standsAlone) {
                sendReady();
            }
        }
    }

    private void answerInFailedTransaction(Frame frame) {
        boolean accepted = frame.isWhole()
                && switch (frame.type()) {
                    case ClientMessage.QUERY -> query(frame);
                    case ClientMessage.PARSE -> parse(frame);
                    case ClientMessage.BIND -> bind(frame);
                    case ClientMessage.DESCRIBE -> describe(frame);
                    case ClientMessage.EXECUTE -> execute(frame);
                    case ClientMessage.CLOSE -> answerWithoutServer(frame);
                    default -> false;
                };
        if (!accepted) {
            workspace.writer.error(IN_FAILED_TRANSACTION);
            phase = Phase.SKIPPING;
        }
        if (frame.type() == ClientMessage.QUERY || frame.type() == ClientMessage.FUNCTION_CALL) {
            sendReady();
        }
        workspace.writer.sendTo(toClient);
    }

    private boolean query(Frame frame) {
        dropUnnamed();
        return endsTransaction(workspace.scanQuery(Dialect.of(client.told()), frame)) && rollBack();
    }

    private boolean parse(Frame frame) {
        int nameEnd = RequestLayout.nameEnd(frame, frame.bodyOffset());
        if (nameEnd == frame.bodyOffset()) {
            dropUnnamed();
        }
        return endsTransaction(workspace
                        .readNamed(Dialect.of(client.told()), frame, nameEnd)
                        .verdict())
                && answerWithoutServer(frame);
    }

    private boolean bind(Frame frame) {
        Verdict bound = boundBy(frame);
        if (bound == null && !client.rules().renamesStatements()) {
            throw endOfConnection("the statement that should end its transaction is not known");
        }
        if (bound == null || !endsTransaction(bound)) {
            return false;
        }
        endingPortal = frame.body(workspace.reader).rawString();
        workspace.writer.begin(ServerMessage.BIND_COMPLETE).end();
        return true;
    }

    private boolean describe(Frame frame) {
        int nameBytes = RequestLayout.statementNameBytes(frame);
        int name = frame.bodyOffset() + 1;
        if (nameBytes >= 0) {
            Verdict described = verdictOf(frame, name, nameBytes);
            if (described == null || !endsTransaction(described)) {
                return false;
            }
            workspace.writer.begin(ServerMessage.PARAMETER_DESCRIPTION).int16(0).end();
        } else if (!workspace
                .reader
                .wrap(frame.buffer(), name, frame.end() - name)
                .rawString()
                .equals(endingPortal)) {
            return false;
        }
        workspace.writer.begin(ServerMessage.NO_DATA).end();
        return true;
    }

    private boolean execute(Frame frame) {
        return frame.body(workspace.reader).rawString().equals(endingPortal) && rollBack();
    }

    private boolean answerWithoutServer(Frame frame) {
        ServerlessAnswers.Outcome outcome = answers.answer(client, frame, true, toClient);
        if (outcome == ServerlessAnswers.Outcome.FAILED) {
            phase = Phase.SKIPPING;
        }
        return outcome != ServerlessAnswers.Outcome.NEEDS_SERVER;
    }

    /** A COMMIT of a failed transaction rolls it back too. */
    private boolean rollBack() {
        workspace
                .writer
                .begin(ServerMessage.COMMAND_COMPLETE)
                .string("ROLLBACK")
                .end();
        inTransaction = false;
        phase = Phase.OVER;
        return true;
    }

    /** Only a server could run what follows the end in the same text, such as {@code AND CHAIN} or more statements. */
    private boolean endsTransaction(Verdict verdict) {
        if (verdict.has(Effect.ENDS_TRANSACTION) && !verdict.has(Effect.ONLY_ENDS_TRANSACTION)) {
            throw endOfConnection("its transaction can only be ended by a COMMIT or ROLLBACK that stands alone");
        }
        return verdict.has(Effect.ONLY_ENDS_TRANSACTION);
    }

    private @Nullable Verdict boundBy(Frame bind) {
        int name = RequestLayout.nameEnd(bind, bind.bodyOffset()) + 1;
        return verdictOf(bind, name, RequestLayout.nameEnd(bind, name) - name);
    }

    private @Nullable Verdict verdictOf(Frame frame, int name, int nameBytes) {
        if (nameBytes == 0) {
            return client.statements().unnamed().verdict();
        }
        Prepared prepared = client.statements().find(frame.buffer(), name, nameBytes);
        return prepared == null ? null : prepared.verdict();
    }

    private void dropUnnamed() {
        workspace.recycle(client.statements().replaceUnnamed(Unnamed.NONE));
    }

    private void sendReady() {
        phase = inTransaction ? Phase.FAILED_TRANSACTION : Phase.OVER;
        endingPortal = null;
        workspace
                .writer
                .readyForQuery(inTransaction ? ServerMessage.FAILED_TRANSACTION : ServerMessage.IDLE)
                .sendTo(toClient);
    }

    private ProtocolViolation endOfConnection(String why) {
        return new ProtocolViolation(error.sqlState(), error.message() + "; the connection ends because " + why);
    }
}
