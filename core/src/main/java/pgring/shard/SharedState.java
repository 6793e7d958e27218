package pgring.shard;

import pgring.config.Config;
import pgring.context.Commons;
import pgring.control.Console;
import pgring.login.LoginLedger;
import pgring.pool.Catalog;
import pgring.server.Resolver;
import pgring.server.Secrets;
import pgring.session.ClientRegistry;
import pgring.tls.TlsContexts;

/** Everything that the shards of one pooler share. */
public record SharedState(
        Commons commons,
        Resolver resolver,
        Secrets secrets,
        ClientRegistry registry,
        LoginLedger logins,
        Console console) {
    public SharedState(Commons commons, Resolver.Lookup lookup, Console console) {
        this(commons, new Resolver(lookup), new Secrets(), new ClientRegistry(), new LoginLedger(), console);
    }

    /** The caller then has the conductor and the shards review their pools. */
    public void configure(Config config, TlsContexts tls) {
        commons.configure(config, tls);
        secrets.retainUsersOf(config);
        resolver.expire();
    }

    public Catalog catalog() {
        return commons.catalog;
    }
}
