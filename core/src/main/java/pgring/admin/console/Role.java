package pgring.admin.console;

import pgring.config.AuthType;
import pgring.config.Config;
import pgring.config.Keys;

/** What a user may do in the console. */
enum Role {
    NONE,
    STATS,
    ADMIN;

    static Role of(Config config, String user, boolean ownUnixAccount) {
        if (ownUnixAccount || config.get(Keys.ADMIN_USERS).contains(user)) {
            return ADMIN;
        }
        boolean anyone = config.get(Keys.AUTH_TYPE) == AuthType.ANY;
        return anyone || config.get(Keys.STATS_USERS).contains(user) ? STATS : NONE;
    }
}
