package pgring.protocol;

import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import pgring.wire.MessageWriter;
import pgring.wire.PgError;
import pgring.wire.ProtocolViolation;
import pgring.wire.SqlState;

/** All that a client would have on a connection of its own, and that follows it from server to server. */
public final class ClientState {
    private static final long NEVER = -1;

    final long id;
    final ClientStatements statements = new ClientStatements();

    /** What the client logged in with, and RESET returns to. */
    final Parameters startup;

    SessionRules rules;
    Parameters settings;

    /** The ParameterStatus values that the client has been sent. */
    Parameters told = Parameters.NONE;

    @Nullable
    Unnamed unnamed;

    /** The loan at whose end the client and that server had the same unnamed statement. */
    long unnamedInStepAfter = NEVER;

    /** Its last loan that may have called nextval. */
    long lastWritingLoan = NEVER;

    /** Dotted setting names that it may have set, which the server cannot list. */
    Set<String> customSettings = Set.of();

    /** Channels that it hears through the pool's shared connection. */
    Set<String> sharedChannels = Set.of();

    int pins;

    /** An error was raised without a server, so everything up to the next Sync is ignored. */
    boolean skippingToSync;

    private @Nullable Object privateContext;

    public ClientState(long id, Parameters startup, SessionRules rules) {
        this.id = id;
        this.startup = startup;
        this.rules = rules;
        settings = startup;
    }

    public Parameters settings() {
        return settings;
    }

    public Parameters told() {
        return told;
    }

    /** Writes the ParameterStatus messages that bring the client up to date. */
    public void tell(Parameters reported, MessageWriter out) {
        if (!reported.equals(told)) {
            reported.writeStatusChanges(told, out);
        }
        told = reported;
    }

    public SessionRules rules() {
        return rules;
    }

    /** Only between loans, and only with the same way of naming statements. */
    public void follow(SessionRules newRules) {
        if (newRules.renamesStatements() == rules.renamesStatements() || statements.count() == 0) {
            rules = newRules;
        }
    }

    /** A bit mask of {@link Pin}. */
    public int pins() {
        return pins;
    }

    public void pin(Pin pin) {
        pins |= pin.bit();
    }

    public int statementCount() {
        return statements.count();
    }

    public Set<String> statementTexts() {
        return statements.texts();
    }

    /** How much of a request that starts with this header must be at hand before it can be passed on. */
    public int bytesNeededOf(byte type, int frameBytes) {
        long most = type == 'P' ? Math.max(rules.maxStatementBytes(), Unnamed.MAX_KEPT_BYTES) : Unnamed.MAX_KEPT_BYTES;
        return (type == 'P' || type == 'B') && frameBytes <= most ? frameBytes : 0;
    }

    public Set<String> sharedChannels() {
        return sharedChannels;
    }

    public void hearShared(Set<String> channels) {
        sharedChannels = Set.copyOf(channels);
    }

    void replaceUnnamed(@Nullable Unnamed replacement, Workspace workspace) {
        workspace.recycle(unnamed);
        unnamed = replacement;
        unnamedInStepAfter = NEVER;
    }

    /** Why another statement of this size may not be prepared, or null if it may. */
    @Nullable
    PgError refusalOfStatement(int bytes) {
        if (statements.count() >= rules.maxStatements()) {
            return PgError.error(SqlState.LIMIT_EXCEEDED, "too many prepared statements (max_client_statements)");
        }
        if (statements.bytes() + bytes > rules.maxStatementBytes()) {
            return PgError.error(SqlState.LIMIT_EXCEEDED, "prepared statements too large (max_client_statement_bytes)");
        }
        return null;
    }

    /** Returns false if the name cannot be remembered, because its bytes depend on an encoding. */
    boolean noteCustomSetting(String name) {
        if (customSettings.contains(name)) {
            return true;
        }
        if (!name.chars().allMatch(c -> c > 0 && c < 0x80)) {
            return false;
        }
        if (customSettings.size() >= rules.maxSettings()) {
            throw new ProtocolViolation(SqlState.LIMIT_EXCEEDED, "too many custom settings (max_client_settings)");
        }
        if (customSettings.isEmpty()) {
            customSettings = new HashSet<>();
        }
        return customSettings.add(name);
    }

    /** Stands for settings that nobody else can be known to share. */
    Object privateContext() {
        if (privateContext == null) {
            privateContext = new Object();
        }
        return privateContext;
    }
}
