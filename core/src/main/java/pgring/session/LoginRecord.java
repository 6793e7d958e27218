package pgring.session;

import static java.util.Objects.requireNonNull;

import java.net.SocketAddress;
import java.util.List;
import pgring.context.ConnectionName;
import pgring.context.ShardContext;
import pgring.handover.Fields;
import pgring.startup.LoginRequest;
import pgring.transport.Link;
import pgring.wire.Parameters;

/** Who a client is, in a hand-over record. Times pass as ages, since each process has a clock of its own. */
final class LoginRecord {
    private LoginRecord() {}

    static void writeName(Fields record, ConnectionName name, SocketAddress localAddress, long ageNs) {
        record.put("database", requireNonNull(name.database()))
                .put("user", requireNonNull(name.user()))
                .put("address", name.address())
                .put("local_address", localAddress)
                .put("age_ns", ageNs);
    }

    /** For a client that has yet to be admitted. */
    static void write(Fields record, AuthenticatedLogin login, long nowNs) {
        LoginRequest request = login.request();
        writeName(record, login.name(), login.localAddress(), nowNs - login.bornNs());
        record.put("minor_version", request.minorVersion())
                .put("startup", request.settings())
                .put("own_unix_account", login.ownUnixAccount());
        if (request.replication() != null) {
            record.put("replication", request.replication());
        }
    }

    static AuthenticatedLogin read(Fields record, Link link, ShardContext context) {
        Parameters startup = record.parameters("startup");
        LoginRequest request = new LoginRequest(
                record.text("user").intern(),
                record.text("database").intern(),
                record.integer("minor_version"),
                record.has("replication") ? record.text("replication") : null,
                record.has("application") ? startup.with("application_name", record.text("application")) : startup,
                List.of());
        return new AuthenticatedLogin(
                link,
                new ConnectionName(
                        'C', context.commons.nextId(), request.database(), request.user(), record.address("address")),
                record.address("local_address"),
                request,
                context.nowNs() - record.number("age_ns"),
                record.flag("own_unix_account"));
    }
}
