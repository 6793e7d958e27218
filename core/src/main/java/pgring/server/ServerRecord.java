package pgring.server;

import pgring.config.Endpoint;
import pgring.context.ShardContext;
import pgring.handover.Fields;
import pgring.pool.LoginProfile;
import pgring.pool.Permit;
import pgring.pool.PoolSpec;
import pgring.startup.CancelKey;
import pgring.transport.Link;
import pgring.wire.Parameters;

/** A backend as a hand-over record. What its session holds for a client is that client's to write. */
final class ServerRecord {
    private ServerRecord() {}

    static Fields write(Servers servers, Backend backend, Parameters reported, boolean dedicated) {
        Fields record = new Fields()
                .put("dedicated", dedicated)
                .put("dbname", backend.database().dbname())
                .put("host", backend.endpoint().host())
                .put("port", backend.endpoint().port())
                .put("address", backend.address())
                .put("reported", reported);
        if (backend.key() != null) {
            record.put("key", backend.key().toFields());
        }
        LoginProfile profile = backend.profile().profileIfRead();
        return profile == null ? record : record.put("profile", servers.profiles.write(profile));
    }

    static ServerConnection read(Servers servers, Permit permit, Fields record, Link link) {
        ShardContext context = servers.context;
        PoolSpec spec = permit.pool().spec();
        Endpoint endpoint = new Endpoint(record.text("host"), record.integer("port"));
        ServerProfile profile = new ServerProfile(permit.pool(), context.nowNs());
        profile.inherit(record.has("profile") ? servers.profiles.read(record.bytes("profile")) : null);
        Backend backend = new Backend(
                context.commons.nextId(),
                link,
                spec.database(),
                endpoint,
                record.address("address"),
                record.has("key") ? CancelKey.of(record.nested("key")) : null,
                record.parameters("reported"),
                profile);
        // If the new configuration leads elsewhere, the server is outdated as it would be after a reload.
        boolean wanted = spec.database().hosts().contains(endpoint)
                && spec.database().dbname().equals(record.text("dbname"));
        ServerConnection server = new ServerConnection(servers, permit, wanted ? spec.target() : new Object(), backend);
        server.joinPoolBorrowed();
        return server;
    }
}
