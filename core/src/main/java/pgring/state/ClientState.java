package pgring.state;

import java.util.Arrays;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import pgring.handover.Fields;
import pgring.metrics.PinReason;
import pgring.sql.Reach;
import pgring.statements.ClientStatements;
import pgring.statements.RequestLayout;
import pgring.statements.StatementRecords;
import pgring.statements.Unnamed;
import pgring.statements.Workspace;
import pgring.wire.ClientMessage;
import pgring.wire.Dialect;
import pgring.wire.MessageWriter;
import pgring.wire.Parameters;
import pgring.wire.PgError;
import pgring.wire.ProtocolViolation;
import pgring.wire.SqlState;

/** All that a client would have on a connection of its own, and that follows it from server to server. */
public final class ClientState {
    /** The one startup parameter that no backend is started with. */
    public static final String NAME = "application_name";

    private static final long NEVER = -1;

    // About what each name takes in memory. A channel has a place in its shard's and its hub's tables too.
    private static final int NAME_BYTES = 150;
    private static final int CHANNEL_BYTES = 500;

    final long id;

    /** What the client logged in with, and RESET returns to. */
    Parameters startup;

    Parameters settings;

    /** The part of {@link #startup} that its backend must have been started with, since code may reset it. */
    private Parameters login = Parameters.NONE;

    /** The {@link Reach#resetsHash} that has been taken into account. */
    int resetsHash;

    /** Its last loan that may have called nextval. */
    long lastWritingLoan = NEVER;

    /** Dotted setting names that it may have set, which the server cannot list. */
    Set<String> customSettings = Set.of();

    int pins;

    /** What it has loaded with LOAD, in order. */
    List<String> libraries = List.of();

    /** The {@link Verdict#subjects} of its last statement that may have called nextval, and whether it has ever asked for a result. */
    long lastDraw;

    boolean asksForSequences;

    private final ClientStatements statements = new ClientStatements();
    private SessionRules rules;

    /** The ParameterStatus values that the client has been sent. */
    private Parameters told = Parameters.NONE;

    /** Channels that it hears through the pool's shared connection. */
    private Set<String> sharedChannels = Set.of();

    private @Nullable Object privateContext;
    private @Nullable Parameters privateContextOf;

    public ClientState(long id, Parameters startup, SessionRules rules) {
        this.id = id;
        this.startup = startup;
        this.rules = rules;
        settings = startup;
    }

    /** All of it, for the process that takes over. A field that is added to this class belongs here and in {@link #resume}. */
    public Fields toFields() {
        return new Fields()
                .put("startup", startup)
                .put("login", login)
                .put("settings", settings)
                .put("told", told)
                .putAll("custom_setting", customSettings)
                .putAll("pin", PinReason.of(pins).stream().map(PinReason::label).toList())
                .putAll("channel", sharedChannels)
                .putAll("library", libraries)
                .put("last_draw", lastDraw)
                .put("asks_for_sequences", asksForSequences)
                .put("shares_servers", rules.sharesServers())
                .put("cached_statements", rules.cachedStatements())
                .put("statements", StatementRecords.write(statements));
    }

    /** It keeps its pool mode and its way of naming statements until {@link #follow} allows others. */
    public void resume(Fields record, Workspace workspace, Reach reach) {
        startup = record.parameters("startup");
        login = record.has("login") ? record.parameters("login") : Parameters.NONE;
        settings = record.parameters("settings");
        told = record.parameters("told");
        customSettings = record.has("custom_setting") ? new HashSet<>(record.texts("custom_setting")) : Set.of();
        for (String label : record.texts("pin")) {
            // A kind that this release does not know must still keep the server.
            pins |= Arrays.stream(PinReason.values())
                    .filter(reason -> reason.label().equals(label))
                    .findAny()
                    .orElse(PinReason.UNNAMED_SETTING)
                    .bit();
        }
        hearShared(Set.copyOf(record.texts("channel")));
        libraries = List.copyOf(record.texts("library"));
        lastDraw = record.number("last_draw");
        asksForSequences = record.flag("asks_for_sequences");
        rules = rules.withSharing(record.flag("shares_servers"), record.integer("cached_statements"));
        StatementRecords.read(
                record.nested("statements"),
                statements,
                workspace,
                Dialect.of(told).with(reach));
    }

    public long id() {
        return id;
    }

    public ClientStatements statements() {
        return statements;
    }

    public Parameters settings() {
        return settings;
    }

    public Parameters login() {
        return login;
    }

    /** Its code may make these resets, which are named as in a verdict. */
    public void needAtLogin(Collection<String> resets) {
        login = login.overlaidWith(OwnLogin.valuesResetBy(resets, this));
    }

    /** Another client has needed these. If it has the same, it may well run the same code. */
    public void needAtLoginIfGiven(Parameters values) {
        if (!login.include(values) && startup.include(values)) {
            login = login.overlaidWith(values);
        }
    }

    /** It may call any of its database's routines at any time. */
    public void followResetsOf(Reach reach) {
        if (resetsHash != reach.resetsHash()) {
            resetsHash = reach.resetsHash();
            needAtLogin(reach.resets());
            needAtLogin(reach.unseenResets());
        }
    }

    /** About the memory that it takes, apart from the statements in the store. */
    public long footprint() {
        return (long) settings.footprint()
                + (startup.equals(settings) ? 0 : startup.footprint())
                + (login.size() == 0 ? 0 : login.footprint())
                + told.chars()
                + statements.copiedBytes()
                + (long) NAME_BYTES * (customSettings.size() + libraries.size())
                + (long) CHANNEL_BYTES * sharedChannels.size();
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
            resetsHash = newRules.neverReset().equals(rules.neverReset()) ? resetsHash : 0;
            rules = newRules;
        }
    }

    /** A bit mask of {@link PinReason}. In session pooling nothing counts as one. */
    public int pins() {
        return rules.sharesServers() ? pins & ~rules.neverPin() : 0;
    }

    /** It is leaving its server. Returns the kinds of pin that {@code never_pin} makes it lose. */
    public int dropPins() {
        int dropped = pins;
        pins = 0;
        return dropped;
    }

    /** Also in session pooling, where it counts as no pin. */
    public boolean holdsLargeStatement() {
        return PinReason.LARGE_STATEMENT.isIn(pins);
    }

    public void setPinned(PinReason reason, boolean pinned) {
        pins = pinned ? pins | reason.bit() : pins & ~reason.bit();
    }

    /** How much of a request that starts with this header must be at hand before it can be passed on. */
    public int bytesNeededOf(byte type, int frameBytes) {
        if (type == ClientMessage.QUERY) {
            return frameBytes <= RequestLayout.MAX_REWRITTEN_QUERY_BYTES ? frameBytes : 0;
        }
        boolean parse = type == ClientMessage.PARSE;
        long most = parse ? Math.max(rules.maxStatementBytes(), Unnamed.MAX_KEPT_BYTES) : Unnamed.MAX_KEPT_BYTES;
        return (parse || type == ClientMessage.BIND) && frameBytes <= most ? frameBytes : 0;
    }

    public Set<String> sharedChannels() {
        return sharedChannels;
    }

    public void hearShared(Set<String> channels) {
        sharedChannels = Set.copyOf(channels);
    }

    /** Why another statement of this size may not be prepared, or null if it may. */
    public @Nullable PgError refusalOfStatement(int bytes) {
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
        if (privateContext == null || !settings.equals(privateContextOf)) {
            privateContext = new Object();
            privateContextOf = settings;
        }
        return privateContext;
    }

    /** Whether it has set this custom setting to nothing, or this role to none, in place of its startup value. */
    public boolean hasCleared(String name) {
        String value = settings.get(name);
        return value != null
                && !value.equals(startup.get(name))
                && value.equals(name.equals(StateQuery.ROLE) ? "none" : "");
    }

    /** Whether it logged in with other settings than its name and the server's own encoding, which nearly every client gives. */
    public boolean hasStartupValues() {
        for (int i = 0; i < startup.size(); i++) {
            if (OwnLogin.matters(startup.name(i), this)) {
                return true;
            }
        }
        return false;
    }

    public boolean hasName() {
        return startup.get(NAME) != null;
    }

    public boolean hasCustomStartupValues() {
        for (int i = 0; i < startup.size(); i++) {
            if (startup.name(i).indexOf('.') >= 0) {
                return true;
            }
        }
        return false;
    }
}
