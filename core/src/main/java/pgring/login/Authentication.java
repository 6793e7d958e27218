package pgring.login;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Optional;
import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;
import pgring.auth.AuthStep;
import pgring.auth.ClientLogin;
import pgring.auth.Secret;
import pgring.config.AuthMethod;
import pgring.config.AuthRule;
import pgring.config.Config;
import pgring.config.DatabaseConfig;
import pgring.config.Key;
import pgring.config.Keys;
import pgring.context.ConnectionName;
import pgring.context.ShardContext;
import pgring.control.Console;
import pgring.io.Offload;
import pgring.io.PeerIdentity;
import pgring.io.Socket;
import pgring.log.Log;
import pgring.protocol.LoginRequest;
import pgring.session.AuthenticatedLogin;
import pgring.tls.TlsStream;
import pgring.transport.LinkOwner;
import pgring.wire.Frame;
import pgring.wire.FrameHandler;
import pgring.wire.FrameSplitter;
import pgring.wire.Frames;
import pgring.wire.PgError;
import pgring.wire.ProtocolViolation;
import pgring.wire.SqlState;

/** Finds out how a client must prove who it is, checks that, and hands it to the sessions. */
final class Authentication implements LinkOwner, FrameHandler {
    private static final String SASL_FAILED = "SASL authentication failed";
    private static final String NO_RULE = "no authentication method is found";

    private final Caller caller;
    private final ShardContext context;
    private final Config config;
    private final LoginRequest request;
    private final @Nullable DatabaseConfig database;

    /** Set while the client's next message is awaited. */
    private @Nullable ClientLogin awaiting;

    private @Nullable AuthQuery lookUp;
    private @Nullable Secret secret;
    private @Nullable PeerIdentity peer;
    private boolean scramOnly;

    Authentication(Caller caller, LoginRequest request) {
        this.caller = caller;
        this.request = request;
        context = caller.context;
        config = context.config();
        database = config.database(request.database());
    }

    void begin() {
        caller.name =
                new ConnectionName('C', caller.name.id(), request.database(), request.user(), caller.name.address());
        caller.link.handTo(this);
        String tls = caller.link.tlsDescription();
        if (config.get(Keys.LOG_CONNECTIONS) && Log.enabled(Log.Level.INFO)) {
            String replication =
                    request.replication() == null ? "no" : request.replication().equals("true") ? "yes" : "database";
            caller.name.info("login attempt: db=" + request.database() + " user=" + request.user() + " tls="
                    + (tls.isEmpty() ? "no" : tls) + " replication=" + replication);
        }
        if (tls.isEmpty()
                && !caller.isUnix()
                && config.get(Keys.CLIENT_TLS_SSLMODE).requiresTls()) {
            throw new ProtocolViolation(SqlState.INVALID_AUTHORIZATION, "SSL required");
        }
        request.writeNegotiation(context.workspace.writer);
        context.workspace.writer.sendTo(caller.link);
        InetAddress address = caller.name.address() instanceof InetSocketAddress inet ? inet.getAddress() : null;
        AuthRule rule = config.authRule(
                request.database(), request.user(), address, !tls.isEmpty(), "true".equals(request.replication()));
        if (caller.isUnix() && (rule.method() == AuthMethod.PEER || isConsoleUser())) {
            Socket socket = caller.link.socket();
            context.offload(Offload.Kind.NAME_LOOKUP, () -> Optional.ofNullable(socket.peerIdentity()), found -> {
                peer = found.orElse(null);
                ifPending(() -> follow(rule));
            });
        } else {
            follow(rule);
        }
    }

    @Override
    public int onInput(DirectBuffer buffer, int offset, int length) {
        // Only whole frames are taken, so a splitter has nothing to remember.
        return new FrameSplitter().split(buffer, offset, length, this);
    }

    @Override
    public boolean onFrameStart(Frame frame) {
        ClientLogin login = awaiting;
        if (login == null) {
            return false;
        }
        if (frame.type() == 'X') {
            caller.close("client close request");
            return false;
        }
        if (frame.type() != 'p' || frame.length() > ClientLogin.MAX_MESSAGE_LENGTH + Frames.HEADER_BYTES) {
            throw new ProtocolViolation(
                    "expected a password message of at most " + ClientLogin.MAX_MESSAGE_LENGTH + " bytes");
        }
        if (frame.isWhole()) {
            awaiting = null;
            act(login, login.onMessage(frame.copyBody()));
        }
        return frame.isWhole();
    }

    @Override
    public void onFrameRest(DirectBuffer buffer, int offset, int length, boolean last) {
        throw new IllegalStateException("only whole frames are taken");
    }

    @Override
    public void onBadInput(PgError error) {
        caller.refuse(error);
    }

    @Override
    public void onClosed(@Nullable String failure) {
        caller.close("client unexpected eof");
    }

    private void follow(AuthRule rule) {
        if (isOwnUnixAccount()) {
            admit(null);
        } else if (rule.equals(AuthRule.NO_MATCH)) {
            caller.refuse(notAuthorized(NO_RULE), NO_RULE + ": " + rule.place());
        } else if (rule.method() == AuthMethod.REJECT) {
            caller.refuse(notAuthorized("login rejected"), "login rejected: " + rule.place());
        } else if (rule.method() == AuthMethod.ANY) {
            admitAnybody();
        } else {
            findSecret(() -> check(rule));
        }
    }

    private void admitAnybody() {
        if (database != null && database.forcedUser() == null) {
            caller.refuse(notAuthorized("auth_type=any requires forced user"));
        } else {
            admit(null);
        }
    }

    private void findSecret(Runnable then) {
        secret = caller.logins.servers.secrets.ofUser(config, request.user());
        String authUser = setting(Keys.AUTH_USER);
        String authDatabase = setting(Keys.AUTH_DBNAME);
        boolean nowhereToAsk = database == null && authDatabase.isEmpty();
        if (secret != null || authUser.isEmpty() || (nowhereToAsk && !isListedForConsole())) {
            then.run();
            return;
        }
        DatabaseConfig asked = authDatabase.isEmpty() ? database : config.database(authDatabase);
        if (asked == null) {
            caller.refuse(
                    PgError.fatal(SqlState.PROTOCOL_VIOLATION, "bouncer config error"),
                    nowhereToAsk || authDatabase.equals(Console.DATABASE)
                            ? "cannot use the reserved \"pgbouncer\" database as an auth_dbname"
                            : "authentication database \"" + authDatabase + "\" is not configured");
            return;
        }
        if (caller.logins.sessions.isDisabled(asked.name()) && !asked.name().equals(request.database())) {
            caller.refuse(PgError.fatal(
                    SqlState.CANNOT_CONNECT_NOW, "authentication database \"" + asked.name() + "\" is disabled"));
            return;
        }
        String sql = setting(Keys.AUTH_QUERY);
        lookUp = AuthQuery.ask(
                caller.logins,
                asked,
                authUser,
                sql,
                request.user(),
                answer -> ifPending(() -> {
                    secret = answer.secret();
                    PgError failure = answer.failure();
                    if (failure == null) {
                        then.run();
                    } else if (authDatabase.isEmpty() && failure.sqlState().equals(SqlState.UNKNOWN_DATABASE)) {
                        // Which databases exist is no business of a client that has proved nothing.
                        caller.name.warn("cannot run auth_query: " + failure.message());
                        then.run();
                    } else {
                        onLookUpFailed(failure);
                    }
                }));
    }

    /** A stranger learns no more than that the server cannot be reached, or that the fault is the operator's. */
    private void onLookUpFailed(PgError failure) {
        boolean unreachable = failure.sqlState().equals(SqlState.TOO_MANY_CONNECTIONS)
                || failure.sqlState().equals(SqlState.QUERY_CANCELED)
                || failure.sqlState().equals(SqlState.CONNECTION_FAILURE);
        caller.refuse(
                unreachable
                        ? PgError.fatal(SqlState.CONNECTION_FAILURE, "no server is available to run auth_query")
                        : PgError.fatal(SqlState.PROTOCOL_VIOLATION, "bouncer config error"),
                "error response from auth_query: " + failure.message());
    }

    private void check(AuthRule rule) {
        TlsStream tls = caller.link.tls();
        scramOnly = rule.method() == AuthMethod.SCRAM_SHA_256;
        switch (rule.method()) {
            case PLAIN -> challenge(ClientLogin.Method.PLAIN);
            case MD5 -> challenge(posesAsScramUser() ? ClientLogin.Method.SCRAM : ClientLogin.Method.MD5);
            case SCRAM_SHA_256 -> challenge(ClientLogin.Method.SCRAM);
            case CERT ->
                admitIf(permits(rule, tls == null ? null : tls.peerCommonName()), "certificate authentication failed");
            case PEER -> admitIf(permits(rule, peer == null ? null : peer.userName()), "unix socket login rejected");
            case TRUST -> admitIf(true, "\"trust\" authentication failed");
            case ANY, REJECT -> throw new IllegalStateException("decided without a secret");
        }
    }

    /** Under md5 the challenge depends on the secret, so a user without one gets the challenge that most users get. */
    private boolean posesAsScramUser() {
        return (secret == null || secret.isEmpty())
                && (!setting(Keys.AUTH_USER).isEmpty() || config.secretsAreMostlyVerifiers());
    }

    private String setting(Key<String> key) {
        return database == null ? config.get(key) : config.get(key, database);
    }

    private boolean permits(AuthRule rule, @Nullable String systemName) {
        return systemName != null && config.permits(rule, systemName, request.user());
    }

    private void admitIf(boolean proven, String failure) {
        if (proven && secret != null) {
            admit(secret);
        } else {
            // Whoever has proved all that the method asks may know why that was not enough.
            caller.refuse(notAuthorized(proven ? failure + ": no such user" : failure));
        }
    }

    private void challenge(ClientLogin.Method method) {
        ClientLogin login = new ClientLogin(
                method,
                request.user(),
                secret,
                config.get(Keys.SCRAM_ITERATIONS),
                caller.link.channelBinding(),
                context.random);
        act(login, login.begin());
    }

    private void act(ClientLogin login, AuthStep step) {
        switch (step) {
            case AuthStep.Send send -> {
                caller.link.send(send.frames());
                awaiting = login;
                caller.link.resume();
            }
            case AuthStep.Slow slow ->
                context.offload(Offload.Kind.KEY_DERIVATION, slow.work(), next -> ifPending(() -> act(login, next)));
            case AuthStep.Accepted accepted -> {
                caller.link.send(accepted.frames());
                admit(accepted.learned());
            }
            case AuthStep.Refused refused -> {
                if (lookUp != null) {
                    lookUp.forget();
                }
                refuse(refused.error(), refused.logReason());
            }
        }
    }

    /** Under scram-sha-256 a wrong password is also told in the words that alerts written for PgBouncer match. */
    private void refuse(PgError error, String reason) {
        if (scramOnly && error.sqlState().equals(SqlState.INVALID_PASSWORD)) {
            caller.refuse(
                    PgError.fatal(error.sqlState(), error.message() + " (" + SASL_FAILED + ")"),
                    SASL_FAILED + ": " + reason);
        } else {
            caller.refuse(error, reason);
        }
    }

    private void admit(@Nullable Secret learned) {
        context.workspace.writer.begin('R').int32(0).end().sendTo(caller.link);
        AuthenticatedLogin login = new AuthenticatedLogin(
                caller.link,
                caller.name,
                caller.localAddress,
                request,
                caller.bornNs,
                isOwnUnixAccount(),
                lookUp == null ? null : learned);
        PgError refusal = caller.logins.sessions.admit(login);
        if (refusal == null) {
            caller.leave();
        } else {
            caller.refuse(refusal);
        }
    }

    private void ifPending(Runnable step) {
        if (caller.isPending()) {
            step.run();
        }
    }

    private boolean isListedForConsole() {
        return request.database().equals(Console.DATABASE)
                && (config.get(Keys.ADMIN_USERS).contains(request.user())
                        || config.get(Keys.STATS_USERS).contains(request.user()));
    }

    private boolean isConsoleUser() {
        return request.database().equals(Console.DATABASE) && request.user().equals(Console.DATABASE);
    }

    private boolean isOwnUnixAccount() {
        return isConsoleUser() && peer != null && peer.ownsThisProcess();
    }

    private static PgError notAuthorized(String message) {
        return PgError.fatal(SqlState.INVALID_AUTHORIZATION, message);
    }
}
