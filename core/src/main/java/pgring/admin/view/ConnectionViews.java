package pgring.admin.view;

import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import pgring.control.ConnectionInfo;
import pgring.control.ConnectionState;
import pgring.control.Disconnect;
import pgring.control.Holding;
import pgring.io.AddressText;

/** Views with a row for each connection. */
public final class ConnectionViews {
    private static final DateTimeFormatter TIME =
            DateTimeFormatter.ofPattern("yyyy-MM-dd HH:mm:ss z", Locale.US).withZone(ZoneId.systemDefault());

    private ConnectionViews() {}

    /** As in PgBouncer, a client that is still logging in appears only in SHOW SOCKETS. */
    public static boolean isListedClient(ConnectionInfo connection) {
        return !connection.state().isServer() && connection.state() != ConnectionState.CLIENT_LOGIN;
    }

    public static boolean isServer(ConnectionInfo connection) {
        return connection.state().isServer();
    }

    static View<ConnectionInfo> clients() {
        return standard(ConnectionViews::isListedClient, ConnectionViews::state);
    }

    static View<ConnectionInfo> servers() {
        return standard(ConnectionViews::isServer, ConnectionViews::state);
    }

    /** Of PgBouncer's buffer positions, only the bytes that are yet to be sent have a counterpart here. */
    static View<ConnectionInfo> sockets(boolean onlyActive) {
        View<ConnectionInfo> view = standard(row -> !onlyActive || row.unsentBytes() > 0, ConnectionViews::socketState);
        for (String name : List.of("recv_pos", "pkt_pos", "pkt_remain", "send_pos", "send_remain", "pkt_avail")) {
            view.int4(name, _ -> 0);
        }
        return view.int4("send_avail", ConnectionInfo::unsentBytes);
    }

    /** For the HTTP API, which is free to add to PgBouncer's columns. */
    public static View<ConnectionInfo> detailed(boolean withSql) {
        return withHolding(standard(_ -> true, ConnectionViews::state).int4("shard", ConnectionInfo::shard), withSql);
    }

    /** The clients that have a server, those that have had it longest first. */
    static View<ConnectionInfo> holders() {
        return withHolding(
                new View<ConnectionInfo>(observer -> observer.control().holders(0, Integer.MAX_VALUE))
                        .int8("id", ConnectionInfo::id)
                        .text("database", ConnectionInfo::database)
                        .text("user", ConnectionInfo::user)
                        .text("application_name", ConnectionInfo::application)
                        .text("addr", row -> host(row.remote()))
                        .int4("port", row -> port(row.remote())),
                true);
    }

    public static View<Disconnect> disconnects(boolean withSql) {
        return new View<Disconnect>(observer -> observer.control().disconnects())
                .text("time", row -> TIME.format(Instant.ofEpochMilli(row.epochMs())))
                .int8("time_ms", Disconnect::epochMs)
                .text("type", Disconnect::side)
                .int8("id", Disconnect::id)
                .text("database", Disconnect::database)
                .text("user", Disconnect::user)
                .text("application_name", Disconnect::application)
                .text("addr", row -> host(row.address()))
                .int4("port", row -> port(row.address()))
                .int8("age_us", row -> row.ageNs() / 1000)
                .int8("count", Disconnect::count)
                .text("reason", Disconnect::reason)
                .text("query", row -> withSql ? row.sql() : null);
    }

    private static Function<ConnectionInfo, @Nullable Object> ifHolding(Function<Holding, @Nullable Object> value) {
        return row -> row.holding() == null ? null : value.apply(row.holding());
    }

    private static View<ConnectionInfo> withHolding(View<ConnectionInfo> view, boolean withSql) {
        return view.column("backend_pid", SqlType.INT4, ifHolding(Holding::backendPid))
                .text("activity", ifHolding(Holding::activity))
                .column("activity_us", SqlType.INT8, ifHolding(holding -> holding.activityNs() / 1000))
                .int8("held_us", row -> row.activeNs() / 1000)
                .text(
                        "pinned_by",
                        row -> row.pins().stream().sorted().map(View::keyword).collect(Collectors.joining(",")))
                .text("query", ifHolding(holding -> withSql ? holding.sql() : null));
    }

    private static View<ConnectionInfo> standard(
            Predicate<ConnectionInfo> filter, Function<ConnectionInfo, String> state) {
        return new View<ConnectionInfo>(observer ->
                        observer.control().connections().stream().filter(filter).toList())
                .text("type", row -> isServer(row) ? "S" : "C")
                .text("user", row -> Objects.requireNonNullElse(row.user(), "(nouser)"))
                .text("database", row -> Objects.requireNonNullElse(row.database(), "(nodb)"))
                .text("replication", ConnectionInfo::replication)
                .text("state", state::apply)
                .text("addr", row -> host(row.remote()))
                .int4("port", row -> port(row.remote()))
                .text("local_addr", row -> host(row.local()))
                .int4("local_port", row -> port(row.local()))
                .text("connect_time", row -> TIME.format(Instant.ofEpochMilli(row.connectEpochMs())))
                .text("request_time", row -> TIME.format(Instant.ofEpochMilli(row.requestEpochMs())))
                .secondsAndMicros("wait", ConnectionInfo::waitNs)
                .flag("close_needed", ConnectionInfo::closeNeeded)
                .text("ptr", row -> pointer(row.id()))
                .text("link", row -> row.linkId() == 0 ? "" : pointer(row.linkId()))
                .int4("remote_pid", ConnectionInfo::remotePid)
                .text("tls", ConnectionInfo::tls)
                .text("application_name", ConnectionInfo::application)
                .int4("prepared_statements", ConnectionInfo::preparedStatements)
                // PgBouncer says int4, which a busy process outgrows in days; KILL_CLIENT needs the whole id.
                .int8("id", ConnectionInfo::id);
    }

    private static String state(ConnectionInfo row) {
        return switch (row.state()) {
            case CLIENT_LOGIN -> "login";
            case CLIENT_IDLE, SERVER_IDLE -> "idle";
            case CLIENT_ACTIVE, SERVER_ACTIVE -> "active";
            case CLIENT_WAITING -> "waiting";
            case CLIENT_CANCELING -> "active_cancel_req";
            case SERVER_LOGIN -> "new";
            case SERVER_TESTED -> "tested";
            case SERVER_BEING_CANCELED -> "being_canceled";
            case SERVER_CANCELING -> "active_cancel";
        };
    }

    private static String socketState(ConnectionInfo row) {
        return switch (row.state()) {
            case CLIENT_IDLE -> "cl_active";
            case SERVER_LOGIN -> "sv_login";
            default -> (isServer(row) ? "sv_" : "cl_") + state(row);
        };
    }

    private static String pointer(long id) {
        return "0x" + Long.toHexString(id);
    }

    private static String host(@Nullable SocketAddress address) {
        return switch (address) {
            case null -> "";
            case InetSocketAddress inet ->
                inet.isUnresolved() ? inet.getHostString() : AddressText.of(inet.getAddress());
            default -> "unix";
        };
    }

    private static int port(@Nullable SocketAddress address) {
        return address instanceof InetSocketAddress inet ? inet.getPort() : 0;
    }
}
