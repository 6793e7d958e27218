package pgring.login;

import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;
import pgring.auth.AuthStep;
import pgring.auth.ClientLogin;
import pgring.auth.Secret;
import pgring.config.AuthMethod;
import pgring.config.AuthRule;
import pgring.config.DatabaseConfig;
import pgring.config.Keys;
import pgring.context.ConnectionName;
import pgring.context.ShardContext;
import pgring.control.Console;
import pgring.io.Offload;
import pgring.io.PeerIdentity;
import pgring.io.Socket;
import pgring.log.Log;
import pgring.session.AuthenticatedLogin;
import pgring.startup.LoginRequest;
import pgring.tls.TlsStream;
import pgring.transport.LinkOwner;
import pgring.wire.ClientMessage;
import pgring.wire.Frame;
import pgring.wire.FrameConsumer;
import pgring.wire.FrameSplitter;
import pgring.wire.Frames;
import pgring.wire.Offer;
import pgring.wire.PgError;
import pgring.wire.ProtocolViolation;
import pgring.wire.ServerMessage;
import pgring.wire.SqlState;

/** Finds out how a client must prove who it is, carries that method's messages, and hands the client to the sessions. */
final class Authentication implements LinkOwner, FrameConsumer {
    private static final String SASL_FAILED = "SASL authentication failed";
    private static final String NO_RULE = "no authentication method is found";

    private final Caller caller;
    private final ShardContext context;
    private final LoginRequest request;
    private final Attempt attempt;
    private final UserLookup lookup;

    /** Set while the client's next message is awaited. */
    private @Nullable ClientLogin awaiting;

    private @Nullable PeerIdentity peer;

    Authentication(Caller caller, LoginRequest request) {
        this.caller = caller;
        this.request = request;
        context = caller.context;
        attempt = Attempt.of(caller, request);
        lookup = new UserLookup(attempt);
    }

    void begin() {
        caller.name =
                new ConnectionName('C', caller.name.id(), request.database(), request.user(), caller.name.address());
        caller.ifPending(() -> caller.countRequest(request.settings().footprint()));
        caller.link.handTo(this);
        String tls = caller.link.tlsDescription();
        if (attempt.config().get(Keys.LOG_CONNECTIONS) && Log.enabled(Log.Level.INFO)) {
            String replication =
                    request.replication() == null ? "no" : request.replication().equals("true") ? "yes" : "database";
            caller.name.info("login attempt: db=" + request.database() + " user=" + request.user() + " tls="
                    + (tls.isEmpty() ? "no" : tls) + " replication=" + replication);
        }
        if (tls.isEmpty()
                && !caller.isUnix()
                && attempt.config().get(Keys.CLIENT_TLS_SSLMODE).requiresTls()) {
            throw new ProtocolViolation(SqlState.INVALID_AUTHORIZATION, "SSL required");
        }
        request.writeNegotiation(context.workspace.writer);
        context.workspace.writer.sendTo(caller.link);
        if (caller.isUnix() && (attempt.rule().method() == AuthMethod.PEER || isConsoleUser())) {
            Socket socket = caller.link.socket();
            context.offload(Offload.Kind.NAME_LOOKUP, () -> Optional.ofNullable(socket.peerIdentity()), found -> {
                peer = found.orElse(null);
                caller.ifPending(this::followRule);
            });
        } else {
            followRule();
        }
    }

    @Override
    public int onInput(DirectBuffer buffer, int offset, int length) {
        // Only whole frames are taken, so a splitter has nothing to remember.
        return new FrameSplitter().split(buffer, offset, length, this);
    }

    @Override
    public Offer onFrameStart(Frame frame) {
        ClientLogin login = awaiting;
        if (login == null) {
            return Offer.MUST_WAIT;
        }
        if (frame.type() == ClientMessage.TERMINATE) {
            caller.close("client close request");
            return Offer.MUST_WAIT;
        }
        if (frame.type() != ClientMessage.PASSWORD
                || frame.length() > ClientLogin.MAX_MESSAGE_LENGTH + Frames.HEADER_BYTES) {
            throw new ProtocolViolation(
                    "expected a password message of at most " + ClientLogin.MAX_MESSAGE_LENGTH + " bytes");
        }
        if (frame.isWhole()) {
            awaiting = null;
            act(login, login.onMessage(frame.copyBody()));
        }
        return frame.isWhole() ? Offer.TAKEN : Offer.NEEDS_BYTES;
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

    private void followRule() {
        AuthRule rule = attempt.rule();
        if (isOwnUnixAccount()) {
            admit(null);
            return;
        }
        if (rule.method().revealsSecret()
                && !attempt.isPrivate()
                && !attempt.config().get(Keys.AUTH_ALLOW_CLEARTEXT)) {
            caller.refuse(
                    notAuthorized("SSL required: this login would send a password or token in clear"),
                    "SSL required by the method " + rule.method().keyword() + ", unless auth_allow_cleartext is on");
            return;
        }
        switch (rule.method()) {
            case REJECT -> {
                String reason = rule.equals(AuthRule.NO_MATCH) ? NO_RULE : "login rejected";
                caller.refuse(notAuthorized(reason), reason + ": " + rule.place());
            }
            case ANY -> admitAnybody();
            case TRUST -> admitKnownUserIf(true, "\"trust\" authentication failed");
            case CERT -> {
                TlsStream tls = caller.link.tls();
                admitKnownUserIf(
                        tls != null && attempt.permits(tls.peerCommonName()), "certificate authentication failed");
            }
            case PEER ->
                admitKnownUserIf(peer != null && attempt.permits(peer.userName()), "unix socket login rejected");
            case PLAIN -> lookup.find(secrets -> challenge(ClientLogin.Method.PLAIN, secrets));
            case MD5 -> lookup.find(secrets -> challenge(md5OrScram(secrets), secrets));
            case SCRAM_SHA_256 -> lookup.find(secrets -> challenge(ClientLogin.Method.SCRAM, secrets));
            case LDAP, PAM, OAUTH, GSS, PASSTHROUGH -> start(ExternalMethods.exchangeFor(attempt));
        }
    }

    private void admitAnybody() {
        DatabaseConfig database = attempt.database();
        if (database != null && database.forcedUser() == null) {
            caller.refuse(notAuthorized("auth_type=any requires forced user"));
        } else {
            admit(null);
        }
    }

    private void admitKnownUserIf(boolean proven, String failure) {
        if (!proven) {
            caller.refuse(notAuthorized(failure));
            return;
        }
        lookup.find(secrets -> {
            if (secrets.isEmpty()) {
                // Whoever has proved all that the method asks may know why that was not enough.
                caller.refuse(notAuthorized(failure + ": no such user"));
            } else {
                admit(secrets.getFirst());
            }
        });
    }

    /** Under md5 the challenge depends on the secret, so a user without one gets the challenge that most users get. */
    private ClientLogin.Method md5OrScram(List<Secret> secrets) {
        boolean posesAsScramUser = (secrets.isEmpty() || secrets.getFirst().isEmpty())
                && (!attempt.setting(Keys.AUTH_USER).isEmpty()
                        || attempt.config().secretsAreMostlyVerifiers());
        return posesAsScramUser ? ClientLogin.Method.SCRAM : ClientLogin.Method.MD5;
    }

    private void challenge(ClientLogin.Method method, List<Secret> secrets) {
        start(ClientLogin.stored(
                method,
                request.user(),
                secrets,
                attempt.config().get(Keys.SCRAM_ITERATIONS),
                caller.link.channelBinding(),
                context.random));
    }

    private void start(ClientLogin login) {
        act(login, login.begin());
    }

    private void act(ClientLogin login, AuthStep step) {
        switch (step) {
            case AuthStep.Send send -> {
                caller.link.send(send.frames());
                awaiting = login;
                caller.link.resume();
            }
            case AuthStep.Slow slow -> context.offload(Offload.Kind.KEY_DERIVATION, slow.work(), resumption(login));
            case AuthStep.Later later -> later.start().accept(resumption(login));
            case AuthStep.Accepted accepted ->
                answer(false, () -> {
                    caller.link.send(accepted.frames());
                    admit(accepted.learned());
                });
            case AuthStep.Refused(PgError error, String reason) -> {
                lookup.forget();
                if (error.sqlState().equals(SqlState.INVALID_PASSWORD)) {
                    answer(true, () -> refusePassword(error, reason));
                } else {
                    caller.refuse(error, reason);
                }
            }
        }
    }

    private Consumer<AuthStep> resumption(ClientLogin login) {
        return next -> caller.ifPending(() -> act(login, next));
    }

    /** After repeated failures a right password waits too, or the lack of a quick answer would mean a wrong one. */
    private void answer(boolean failed, Runnable tell) {
        caller.after(
                caller.logins.ledger.failures.onVerdict(
                        attempt.address(),
                        request.user(),
                        failed,
                        context.nowNs(),
                        attempt.config().get(Keys.AUTH_FAILURE_DELAY)),
                tell);
    }

    /** Under scram-sha-256 a wrong password is also told in the words that alerts written for PgBouncer match. */
    private void refusePassword(PgError error, String reason) {
        if (attempt.rule().method() == AuthMethod.SCRAM_SHA_256) {
            caller.refuse(
                    PgError.fatal(error.sqlState(), error.message() + " (" + SASL_FAILED + ")"),
                    SASL_FAILED + ": " + reason);
        } else {
            caller.refuse(error, reason);
        }
    }

    private void admit(@Nullable Secret learned) {
        DatabaseConfig database = attempt.database();
        if (learned != null
                && (lookup.askedTheDatabase() || attempt.rule().method().isExternal())
                && database != null
                && database.serverUser(request.user()).equals(request.user())) {
            caller.logins.servers.secrets.learn(database, request.user(), learned, context.nowNs());
        }
        context.workspace
                .writer
                .begin(ServerMessage.AUTHENTICATION)
                .int32(0)
                .end()
                .sendTo(caller.link);
        AuthenticatedLogin login = new AuthenticatedLogin(
                caller.link, caller.name, caller.localAddress, request, caller.bornNs, isOwnUnixAccount());
        PgError refusal = caller.logins.sessions.admit(login);
        if (refusal == null) {
            caller.leave();
        } else {
            caller.refuse(refusal);
        }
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
