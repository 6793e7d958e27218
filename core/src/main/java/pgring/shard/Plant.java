package pgring.shard;

import pgring.context.Commons;
import pgring.control.Console;
import pgring.login.LoginLedger;
import pgring.pool.Catalog;
import pgring.server.Resolver;
import pgring.server.Secrets;
import pgring.session.Roster;

/** Everything that the shards of one pooler share. */
public record Plant(
        Commons commons, Resolver resolver, Secrets secrets, Roster roster, LoginLedger logins, Console console) {
    public Plant(Commons commons, Resolver.Lookup lookup, Console console) {
        this(commons, new Resolver(lookup), new Secrets(), new Roster(), new LoginLedger(), console);
    }

    public Catalog catalog() {
        return commons.catalog;
    }
}
