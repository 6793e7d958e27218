package pgring.statements;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;
import pgring.pipeline.Consequence;
import pgring.pipeline.Pipeline;
import pgring.pipeline.Reply;
import pgring.pipeline.Requests;
import pgring.sql.Effect;
import pgring.sql.Verdict;
import pgring.wire.Frame;
import pgring.wire.MessageReader;
import pgring.wire.Offer;
import pgring.wire.PgError;

/** Keeps a server's unnamed statement in step with its client's, so that nobody ever binds another client's. */
public final class UnnamedStatement {
    private final Pipeline pipeline;
    private final Requests requests;
    private final MessageReader reader = new MessageReader();

    /** A request of the client's that makes this its statement, or with {@link Unnamed#NONE} drops it. */
    private final Consequence<Unnamed> replacement = new Consequence<>() {
        @Override
        public void commit(Unnamed statement) {
            replace(statement);
        }

        @Override
        public void undo(Unnamed statement, @Nullable PgError error) {
            workspace().recycle(statement);
            latest = latest == statement ? Unnamed.NONE : latest;
            if (error != null) {
                // The server drops the old statement before it parses the new one.
                replace(Unnamed.NONE);
            } else {
                pending--;
            }
        }
    };

    /** A hidden Parse or Close that gives the server the client's statement. */
    private final Consequence<Unnamed> restoration = new Consequence<>() {
        @Override
        public void commit(Unnamed statement) {
            pending--;
            inStep = true;
        }

        @Override
        public void undo(Unnamed statement, @Nullable PgError error) {
            pending--;
        }
    };

    /** The client's Describe, which fixes what it expects. */
    private final Consequence<Unnamed> measurement = new Consequence<>() {
        @Override
        public void onDescription(Unnamed statement, Frame description) {
            shape = Shape.with(shape, description, reader);
        }

        @Override
        public void commit(Unnamed statement) {
            if (statement != Unnamed.NONE) {
                statement.shape = shape;
            }
        }
    };

    /** A hidden Describe that compares a restored statement with that. */
    private final Consequence<Unnamed> check = new Consequence<>() {
        @Override
        public void onDescription(Unnamed statement, Frame description) {
            shape = Shape.with(shape, description, reader);
        }

        @Override
        public void commit(Unnamed statement) {
            checking = false;
            stale = shape != statement.shape && !statement.verdict().has(Effect.BORROWED_COLUMNS);
        }

        @Override
        public void undo(Unnamed statement, @Nullable PgError error) {
            checking = false;
            inStep = false;
        }
    };

    private @Nullable ClientStatements client;
    private @Nullable Workspace workspace;

    /** The server has confirmed a request that made its unnamed statement the client's. */
    private boolean inStep;

    /** The restored statement has another shape than the client was told. */
    private boolean stale;

    private boolean checking;
    private long shape;

    /** Requests in flight that replace the statement, the batch of the last one, and what that one sets. */
    private int pending;

    private long pendingBatch;
    private Unnamed latest = Unnamed.NONE;

    /** A statement too large to keep has not been bound yet, so only this server can run it. */
    private boolean awaitingBind;

    public UnnamedStatement(Pipeline pipeline, Requests requests) {
        this.pipeline = pipeline;
        this.requests = requests;
    }

    /** Starts to serve a client. The number is that of the server's last loan. */
    public void attach(ClientStatements statements, Workspace shardWorkspace, long lastLoan) {
        client = statements;
        workspace = shardWorkspace;
        inStep = statements.unnamedInStepAfter == lastLoan;
        stale = false;
        awaitingBind = false;
    }

    /** Ends the loan with this number. */
    public void detach(long loan) {
        assert pending == 0 && !checking : "a change of the unnamed statement outlives its loan";
        if (inStep && !stale) {
            client().unnamedInStepAfter = loan;
        }
        client = null;
        workspace = null;
        latest = Unnamed.NONE;
    }

    public boolean holdsLargeStatement() {
        Unnamed current = client().unnamed();
        return awaitingBind && current != Unnamed.NONE && !current.isKept();
    }

    /** Forwards the Parse that the statement was read from. */
    public void parse(Frame frame, Unnamed statement) {
        expectReplacement(requests.forward(frame, Reply.Kind.PARSE), replacement, statement);
        awaitingBind |= !statement.isKept();
    }

    /** Forwards a Parse that is too large to keep. Its verdict follows. */
    public void parseLarge(Frame frame) {
        parse(frame, workspace().takeUnnamed());
    }

    public void onLargeVerdict(Verdict verdict) {
        // An earlier request of the batch may have failed meanwhile.
        if (pending > 0 && latest != Unnamed.NONE) {
            latest.verdict = verdict;
        }
    }

    /** The request, a Query or a Close, drops the statement. */
    public void dropWith(Reply reply) {
        expectReplacement(reply, replacement, Unnamed.NONE);
    }

    /** Readies the server for a Bind or Describe. With anything but {@link Offer#TAKEN}, that is the request's outcome. */
    public Offer provide() {
        if (!bringInStep()) {
            return Offer.MUST_WAIT;
        }
        if (!stale || pending > 0) {
            return Offer.TAKEN;
        }
        // The next use checks again, since the schema may have changed back or the transaction have failed.
        stale = false;
        inStep = false;
        return requests.failWith(StatementErrors.RESULT_TYPE_CHANGED);
    }

    /** The statement that a Bind sent now would use. */
    public Unnamed current() {
        return pending > 0 ? latest : client().unnamed();
    }

    public void bind(Frame frame) {
        awaitingBind = false;
        requests.forward(frame, Reply.Kind.BIND);
    }

    public void describe(Frame frame) {
        requests.forward(frame, Reply.Kind.DESCRIBE).then(measurement, current());
    }

    /** Returns false if the request that uses the statement must wait. */
    private boolean bringInStep() {
        if (!checking && pending > 0) {
            // A request of an earlier batch may yet be skipped, which would leave a stranger's statement in place.
            return pendingBatch == pipeline.batchNumber();
        }
        if (!checking && !inStep) {
            restore(client().unnamed());
        }
        if (checking) {
            pipeline.awaitReplies();
        }
        return !checking;
    }

    private void restore(Unnamed statement) {
        if (!statement.isKept()) {
            expectReplacement(requests.close(Requests.UNNAMED), restoration, Unnamed.NONE);
            return;
        }
        expectReplacement(statement.parseAgain(requests), restoration, statement);
        checking = statement.shape != Shape.UNKNOWN;
        if (checking) {
            requests.describe(Requests.UNNAMED).then(check, statement);
        }
    }

    private void expectReplacement(Reply reply, Consequence<Unnamed> consequence, Unnamed statement) {
        reply.then(consequence, statement);
        pending++;
        pendingBatch = pipeline.batchNumber();
        latest = statement;
    }

    private void replace(Unnamed statement) {
        pending--;
        inStep = true;
        stale = false;
        workspace().recycle(client().replaceUnnamed(statement));
    }

    private ClientStatements client() {
        return requireNonNull(client);
    }

    private Workspace workspace() {
        return requireNonNull(workspace);
    }
}
