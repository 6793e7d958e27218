package pgring.relay;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.function.Consumer;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;
import pgring.pipeline.OwnQuery;
import pgring.pipeline.Pipeline;
import pgring.pipeline.ReplyOwner;
import pgring.routines.CatalogReader;
import pgring.routines.Knowledge;
import pgring.sql.Effect;
import pgring.sql.Reach;
import pgring.sql.Verdict;
import pgring.state.ClientState;
import pgring.state.RestoreQuery;
import pgring.state.Scrub;
import pgring.state.ServerSettings;
import pgring.state.StateQuery;
import pgring.state.TransactionEffects;
import pgring.statements.ServerStatements;
import pgring.statements.Workspace;
import pgring.wire.ByteSink;
import pgring.wire.Dialect;
import pgring.wire.Frame;
import pgring.wire.Parameters;
import pgring.wire.PgError;
import pgring.wire.ProtocolViolation;
import pgring.wire.SqlState;

/** One server's session for as long as the server lives: what it owes, holds and has reported. It runs pgring's own SQL. */
public final class ServerSession {
    /** How a step ended: with null, or with the error of pgring's own SQL. */
    public interface Outcome {
        void accept(@Nullable PgError failure);
    }

    final Pipeline pipeline;
    final ServerStatements cache = new ServerStatements();
    final String loginUser;

    private final ServerSettings settings = new ServerSettings();
    final BeginPrelude begin;
    final Scrub scrub = new Scrub(settings);
    private final ChainStatements chain;
    private final ReplyOwner nobody;
    private final boolean startedAsSuperuser;
    private Parameters reported;
    private Dialect dialect;
    private boolean runningOwnQuery;
    private boolean gainedBackendState;

    /** Its user may not call the functions that restoring and scrubbing use. */
    private boolean usesLiterals;

    /** Numbers its loans, so that none has the number of another server's. */
    private long loan;

    /**
     * Starts on a server that has just logged in.
     *
     * @param id a number that no other server has
     * @param notifications takes those that come while no client has the server
     */
    public ServerSession(long id, String user, Parameters reported, ByteSink toServer, Consumer<Frame> notifications) {
        this.reported = reported;
        startedAsSuperuser = isSuperuser();
        loginUser = Parameters.raw(user);
        dialect = Dialect.of(reported);
        loan = id << 32;
        nobody = new ReplyOwner() {
            @Override
            public ByteSink sink() {
                return ByteSink.DISCARD;
            }

            @Override
            public boolean onNotification(Frame frame) {
                notifications.accept(frame);
                return false;
            }
        };
        pipeline = new Pipeline(toServer, nobody, this::onParameter);
        begin = new BeginPrelude(pipeline);
        chain = new ChainStatements(pipeline);
    }

    /** Takes the server's frames. */
    public Pipeline pipeline() {
        return pipeline;
    }

    public ServerSettings settings() {
        return settings;
    }

    public ServerStatements statements() {
        return cache;
    }

    public ChainStatements chain() {
        return chain;
    }

    public Parameters reported() {
        return reported;
    }

    public boolean isRunningOwnQuery() {
        return runningOwnQuery;
    }

    /** Runs a query of pgring's on a quiet server. */
    public void run(OwnQuery query, Consumer<OwnQuery> then) {
        assert pipeline.isQuiet() : "a query of pgring's on a server that is not quiet";
        runningOwnQuery = true;
        if (query.isSimple()) {
            // A Query drops the unnamed statement, so no client is in step with it any more.
            loan++;
        }
        query.sendTo(pipeline, () -> {
            runningOwnQuery = false;
            if (query.completed("DISCARD ALL") || query.completed("DEALLOCATE ALL")) {
                cache.clear();
                forgetPreludes();
            }
            settings.afterOwnQuery(query);
            if (query.isBlock() && pipeline.isInTransaction()) {
                rollBack(() -> then.accept(query));
            } else {
                then.accept(query);
            }
        });
    }

    private void rollBack(Runnable then) {
        run(new OwnQuery().prepare("ROLLBACK").execute(), _ -> {
            if (pipeline.isInTransaction()) {
                throw new ProtocolViolation("cannot end the transaction of pgring's own query");
            }
            then.run();
        });
    }

    /** Runs connect_query, and takes what it sets as the state that clients start from. */
    public void initialise(String connectQuery, Outcome then) {
        byte[] sql = connectQuery.getBytes(UTF_8);
        Verdict verdict = new Workspace().scan(dialect, new UnsafeBuffer(sql), 0, sql.length);
        run(OwnQuery.simple(sql), ran -> {
            if (ran.error() != null) {
                then.accept(ran.error());
                return;
            }
            run(StateQuery.write(OwnQuery.inBlock(), verdict.customSettings()), read -> {
                if (read.error() == null) {
                    settings.adoptBaseline(new StateQuery(read, loginUser));
                }
                then.accept(read.error());
            });
        });
    }

    /** Makes the server suit the client. */
    public void restore(ClientState client, Outcome then) {
        restore(client, true, then);
    }

    /** Whether no query is needed before the client's first request, which may then have a scrub in front of it. */
    boolean prepareWithoutQuery(ClientState client, boolean discardSequences) {
        if (!settings.suit(client)) {
            return false;
        }
        if (!settings.mustScrubFor(client) || isPoolersConsole()) {
            return true;
        }
        boolean ahead = !usesLiterals && scrub.prepareAhead(discardSequences);
        pipeline.setPrelude(ahead ? scrub : null);
        return ahead;
    }

    /** Whether clients with the settings of this one, whom it suits, can use it together without a query first. */
    boolean beginBatch(ClientState client, boolean discardSequences) {
        if (!settings.maySuitSeveral()) {
            return false;
        }
        if (!settings.areScrubbed()) {
            if (usesLiterals || !scrub.prepareAhead(discardSequences)) {
                return false;
            }
            pipeline.setPrelude(scrub);
        }
        settings.handTo(client);
        // Nobody's unnamed statement is in step with it any more.
        loan++;
        return true;
    }

    public void endBatch() {
        endLoan();
    }

    /** Whether pgring's own requests in front of a client's have failed, so that the server has skipped that. */
    public boolean hasSkippedRequest() {
        return scrub.hasFailed() || begin.hasFailed();
    }

    void restore(ClientState client, boolean discardSequences, Outcome then) {
        boolean scrubs = settings.mustScrubFor(client) && !isPoolersConsole();
        if (!settings.mustDiscardFor(client) && !(scrubs && usesLiterals)) {
            apply(settings.planRestore(client, discardSequences), client.settings(), failure -> {
                if (scrubs && isDenied(failure) && !usesLiterals) {
                    usesLiterals = true;
                    restore(client, discardSequences, then);
                } else {
                    then.accept(failure);
                }
            });
            return;
        }
        Outcome again = failure -> {
            if (failure == null) {
                restore(client, discardSequences, then);
            } else {
                then.accept(failure);
            }
        };
        if (settings.mayDefer()) {
            // DISCARD ALL must be alone in its transaction, where it could wait for a safe snapshot.
            apply(settings.planSettings(Parameters.NONE, true), Parameters.NONE, again);
        } else {
            run(OwnQuery.simple("DISCARD ALL"), done -> again.accept(done.error()));
        }
    }

    /** Reads the catalog for the pool. */
    public void learn(Knowledge knowledge, long nowNs, Runnable then) {
        CatalogReader.read(knowledge, nowNs, this::run, () -> {
            follow(knowledge.reach());
            then.run();
        });
    }

    /** From now on SQL is judged by this. */
    void follow(Reach reach) {
        if (!reach.equals(dialect.reach())) {
            if (reach.revises(dialect.reach())) {
                settings.onOtherRoutines(reach);
            }
            if (reach.revisesPlans(dialect.reach())) {
                settings.routinePlans.onMisjudged();
            }
            gainedBackendState |= reach.revisesBackendState(dialect.reach(), Reach.ALL_CALLS);
            dialect = dialect.with(reach);
        }
    }

    /** Whether a name has come to leave what no reset removes since this was last asked, if only for a while. */
    boolean takeGainedBackendState() {
        boolean gained = gainedBackendState;
        gainedBackendState = false;
        return gained;
    }

    /**
     * For an idle server: whether a write ran here that was judged by routines which have changed since. What that left may be a
     * lock, so DISCARD ALL should not wait for the next client.
     */
    public boolean mustDiscardWhileIdle(Reach current) {
        return !settings.areScrubbed() && current.revises(dialect.reach()) && !settings.mayDefer();
    }

    /** Whether this is the server's first loan, and a login trigger may have set something that must survive every reset. */
    boolean mustReadLoginState() {
        return settings.takeFirstLoan() && dialect.reach().byName().containsKey(CatalogReader.LOGIN_TRIGGER);
    }

    void readLoginState(Outcome then) {
        run(StateQuery.write(OwnQuery.inBlock(), dialect.reach().settings()), read -> {
            if (read.error() == null) {
                settings.adoptLoginState(new StateQuery(read, loginUser));
            }
            then.accept(read.error());
        });
    }

    /** Gives the server these settings of the client that has it. */
    void apply(Parameters clientSettings, Outcome then) {
        apply(settings.planSettings(clientSettings, false), clientSettings, then);
    }

    /** Where PostgreSQL denies it, tries with the rights of the wanted role, and then without any function. */
    private void apply(RestoreQuery plan, Parameters clientSettings, Outcome then) {
        if (plan.isEmpty() || isPoolersConsole()) {
            settings.onRestored(plan, clientSettings);
            then.accept(null);
        } else {
            attempt(plan, clientSettings, false, usesLiterals, then);
        }
    }

    private void attempt(
            RestoreQuery plan, Parameters clientSettings, boolean roleFirst, boolean literals, Outcome then) {
        run((roleFirst ? plan.afterReset() : plan).write(roleFirst, literals), done -> {
            PgError failure = done.error();
            if (failure == null) {
                usesLiterals = literals;
                settings.onRestored(plan, clientSettings);
                then.accept(null);
            } else if (isDenied(failure) && plan.setsIdentity() && !roleFirst) {
                attempt(plan, clientSettings, true, literals, then);
            } else if (isDenied(failure) && !literals && plan.removals().isEmpty()) {
                attempt(plan, clientSettings, false, true, then);
            } else {
                then.accept(failure);
            }
        });
    }

    static boolean isDenied(@Nullable PgError failure) {
        return failure != null && failure.sqlState().equals(SqlState.INSUFFICIENT_PRIVILEGE);
    }

    /** SQL may have deallocated the statements of the scrub, the deferred BEGIN and the batches. */
    void forgetPreludes() {
        scrub.forgetStatements();
        begin.forgetStatement();
        chain.forget();
    }

    Dialect dialect() {
        return dialect;
    }

    /** The number of the loan that is on, or of the last one. */
    long loan() {
        return loan;
    }

    void beginLoan(ReplyOwner borrower) {
        loan++;
        pipeline.holdFor(borrower);
    }

    void endLoan() {
        pipeline.holdFor(nobody);
        pipeline.setPrelude(null);
    }

    private void onParameter(String name, String value) {
        reported = reported.with(name, value);
        dialect = Dialect.of(reported).with(dialect.reach());
    }

    boolean isSuperuser() {
        return "on".equals(reported.get("is_superuser"));
    }

    /** Whether a transaction with these effects may have had a superuser's rights, and given them up. */
    boolean mayHaveBeenSuperuser(TransactionEffects effects) {
        return startedAsSuperuser && effects.has(Effect.PATH);
    }

    /** A console runs no SQL, and has no settings to apply. */
    public boolean isPoolersConsole() {
        String version = reported.get("server_version");
        return version != null && version.endsWith("/bouncer");
    }
}
