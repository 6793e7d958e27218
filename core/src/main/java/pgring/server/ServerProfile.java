package pgring.server;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import pgring.pipeline.OwnQuery;
import pgring.pool.LoginProfile;
import pgring.pool.LoginState;
import pgring.pool.Pool;
import pgring.relay.ServerSession;
import pgring.state.ClientState;
import pgring.wire.Parameters;
import pgring.wire.PgError;
import pgring.wire.SqlState;

/** What one server logged in as, and the looks through it at what a login would get now. It moves with its server. */
final class ServerProfile {
    private final Pool pool;
    private final LoginState state;
    private final long beganNs;
    private int generation;
    private String address = "";
    private boolean byPassword;
    private @Nullable LoginProfile profile;

    /** To be made before the server's login begins, since a change may come at any time after. */
    ServerProfile(Pool pool, long beganNs) {
        this.pool = pool;
        this.beganNs = beganNs;
        state = pool.logins();
        generation = state.known().generation();
    }

    /** Only if the login took a password does its expiry keep a new backend out. */
    void onLoggedIn(String serverAddress, boolean tookPassword) {
        address = serverAddress;
        byPassword = tookPassword;
    }

    /** Null for a dedicated server, which is never asked. */
    @Nullable
    LoginProfile profileIfRead() {
        return profile;
    }

    /** The server logged in for another process, so it belongs to no generation here, and is never lent again. */
    void inherit(@Nullable LoginProfile known) {
        generation = -1;
        profile = known;
    }

    LoginProfile profile() {
        return requireNonNull(profile);
    }

    boolean isSuperseded() {
        return isSupersededIn(state.known());
    }

    boolean isSupersededIn(LoginState.Known known) {
        return generation != known.generation();
    }

    /**
     * Asks a server that has just logged in, and tells the pool. If that reveals a change, the server is itself superseded,
     * since the change may have come between its login and the question.
     *
     * @param then gets an error only if the server was lost
     */
    void read(ServerConnection server, Consumer<@Nullable PgError> then) {
        if (server.session().isPoolersConsole()) {
            adopt(ProfileQueries.readOwnSession(new OwnQuery(), address));
            then.accept(null);
            return;
        }
        OwnQuery query = ProfileQueries.catalog(null, byPassword);
        ask(server, query, then, () -> {
            ProfileQueries.Answer answer = ProfileQueries.readCatalog(query);
            LoginProfile seen = answer == null ? null : answer.profile();
            // It has just been let in, so a password that has expired is not the one that was checked, as with LDAP.
            byPassword &= answer == null || !answer.obstacle().equals(ProfileQueries.EXPIRED);
            LoginProfile shared = seen == null ? null : state.known().find(seen);
            if (seen == null) {
                readOwnSession(server, then);
            } else if (shared != null && shared.values() != null) {
                adopt(shared);
                then.accept(null);
            } else {
                OwnQuery values = ProfileQueries.values();
                ask(server, values, then, () -> {
                    adopt(seen.withValues(ProfileQueries.readValues(values)));
                    then.accept(null);
                });
            }
        });
    }

    /**
     * In place of {@link #read} for a server with a client's startup parameters, which would pass for defaults. It has the profile
     * of the server that it replaces, or is superseded.
     */
    void confirm(ServerConnection server, ServerProfile earlier, Consumer<@Nullable PgError> then) {
        generation = earlier.generation;
        profile = earlier.profile();
        OwnQuery query = ProfileQueries.catalog(null, false);
        ask(server, query, then, () -> {
            ProfileQueries.Answer answer = profile().isFromCatalog() ? ProfileQueries.readCatalog(query) : null;
            if (answer != null && (answer.profile() == null || !answer.profile().isSameAs(profile()))) {
                state.supersede(generation);
            }
            then.accept(null);
        });
    }

    /** Sets what a server was started with for a client to what a plain login has, so that a client decides nothing of what runs next. */
    void restoreDefaults(ServerConnection server, ServerSession.Outcome then) {
        Parameters login = server.session().settings().login();
        if (login.size() == 0) {
            then.accept(null);
            return;
        }
        OwnQuery query = ProfileQueries.values();
        InternalQuery.run(server, query, failure -> {
            Map<String, LoginProfile.Value> own = ProfileQueries.readValues(query);
            Parameters defaults = Parameters.NONE;
            for (String name : login.toMap().keySet()) {
                String value = profile().valueOf(name, profile().withValues(own));
                LoginProfile.Value given = own.get(name);
                if (value != null) {
                    defaults = defaults.with(name, value);
                } else if (given == null || given.settable()) {
                    then.accept(requireNonNullElse(
                            failure,
                            PgError.error(
                                    SqlState.INSUFFICIENT_PRIVILEGE,
                                    "cannot learn the default of " + Parameters.readable(name))));
                    return;
                }
            }
            ClientState nobody = PooledQuery.nobody(server.context(), pool, defaults);
            InternalQuery.run(server, done -> server.session().restore(nobody, done), then);
        });
    }

    /** Takes a free server away to ask the catalog again, and gives it back or closes it before {@code then} runs. */
    void check(ServerConnection server, Runnable then) {
        if (!profile().isFromCatalog()) {
            server.retire("only a new backend can check a login");
            then.run();
            return;
        }
        long nowNs = server.context().commons.clock.nowNs();
        OwnQuery query = ProfileQueries.catalog(profile().roleName(), byPassword);
        server.promiseReturn();
        PooledQuery.runOn(server, query, failure -> {
            ProfileQueries.Answer answer = failure == null ? ProfileQueries.readCatalog(query) : null;
            if (answer == null) {
                if (isAnswered(query, failure)) {
                    state.supersede(generation);
                }
                server.retire("cannot check a login" + (failure == null ? "" : ": " + failure.message()));
            } else {
                server.reportPlainSession();
                if (answer.obstacle().isEmpty()) {
                    state.onSeen(generation, requireNonNull(answer.profile()), nowNs);
                } else {
                    state.onRefused(generation, ProfileQueries.refusal(answer.obstacle(), pool), nowNs);
                }
                server.giveBackUnused();
            }
            then.run();
        });
    }

    private void readOwnSession(ServerConnection server, Consumer<@Nullable PgError> then) {
        OwnQuery query = ProfileQueries.ownSession();
        ask(server, query, then, () -> {
            LoginProfile seen = ProfileQueries.readOwnSession(query, address);
            adopt(seen);
            LoginState.Known known = state.known();
            // A backend's account of itself cannot be out of date, so it may serve in the generation that it has begun.
            if (!server.isDedicated() && known.generation() == generation + 1 && known.find(seen) != null) {
                generation++;
                adopt(seen);
            }
            then.accept(null);
        });
    }

    private void adopt(LoginProfile seen) {
        state.onSeen(generation, seen, beganNs);
        LoginProfile shared = state.known().find(seen);
        profile = shared != null && shared.values() != null ? shared : seen;
    }

    private static void ask(
            ServerConnection server, OwnQuery query, Consumer<@Nullable PgError> onLost, Runnable onAnswered) {
        InternalQuery.run(server, query, failure -> {
            if (isAnswered(query, failure)) {
                onAnswered.run();
            } else {
                onLost.accept(failure);
            }
        });
    }

    /** An error of the query itself, such as a missing privilege, is an answer too. */
    private static boolean isAnswered(OwnQuery query, @Nullable PgError failure) {
        return failure == null || (!failure.isFatal() && failure.equals(query.error()));
    }
}
