package pgring.config;

import static pgring.config.Key.Trait.OWN;
import static pgring.config.Key.Trait.PER_DATABASE;
import static pgring.config.Key.Trait.PER_USER;
import static pgring.config.Key.Trait.ZERO_INHERITS;
import static pgring.config.ValueTypes.DURATION;

/** Keys that bound a wait. Use them through {@link Keys}. */
interface TimeoutKeys {
    KeyGroup TIMEOUTS = new KeyGroup("Timeouts");
    Key<Long> CLIENT_LOGIN_TIMEOUT = TIMEOUTS.add(
            "client_login_timeout", DURATION, "60", "Closes a client that has not logged in by then. 0 is off.");
    Key<Long> CLIENT_IDLE_TIMEOUT = TIMEOUTS.add(
            "client_idle_timeout",
            DURATION,
            "0",
            "Closes a client that has been idle this long. 0 is off.",
            PER_USER,
            ZERO_INHERITS);
    Key<Long> QUERY_WAIT_TIMEOUT = TIMEOUTS.add(
            "query_wait_timeout",
            DURATION,
            "120",
            "Closes a client that has waited this long for a server. 0 is off.",
            PER_DATABASE,
            PER_USER);
    Key<Long> QUERY_WAIT_NOTIFY = TIMEOUTS.add(
            "query_wait_notify",
            DURATION,
            "5",
            "Sends a notice to a client that has waited this long for a server. 0 is off.");
    Key<Long> QUERY_TIMEOUT = TIMEOUTS.add(
            "query_timeout",
            DURATION,
            "0",
            "Ends a query that has run this long, and its connection. Keep it above the server's `statement_timeout`. 0 is off.",
            PER_USER,
            ZERO_INHERITS);
    Key<Long> IDLE_TRANSACTION_TIMEOUT = TIMEOUTS.add(
            "idle_transaction_timeout",
            DURATION,
            "0",
            "Closes a client that has been idle this long inside a transaction. 0 is off.",
            PER_USER,
            ZERO_INHERITS);
    Key<Long> TRANSACTION_TIMEOUT = TIMEOUTS.add(
            "transaction_timeout",
            DURATION,
            "0",
            "Closes a client whose transaction has lasted this long. 0 is off.",
            PER_USER,
            ZERO_INHERITS);
    Key<Long> CANCEL_WAIT_TIMEOUT = TIMEOUTS.add(
            "cancel_wait_timeout",
            DURATION,
            "10",
            "Gives up on a cancel request that has not been delivered by then. 0 is off.");
    Key<Long> SERVER_CONNECT_TIMEOUT = TIMEOUTS.add(
            "server_connect_timeout",
            DURATION,
            "15",
            "Gives up on a server connection that has not logged in by then. 0 is off.");
    Key<Long> SERVER_LOGIN_RETRY = TIMEOUTS.add(
            "server_login_retry", DURATION, "15", "The longest pause between attempts after a server login fails.");
    Key<Long> SERVER_DOWN_TIMEOUT = TIMEOUTS.add(
            "server_down_timeout",
            DURATION,
            "30",
            "How long queries and logins wait through an outage. Once logins to a server have been failing for this long, its waiting clients get an error.",
            OWN);
    Key<Long> SERVER_IDLE_TIMEOUT = TIMEOUTS.add(
            "server_idle_timeout",
            DURATION,
            "600",
            "Closes a server connection that has been idle this long. 0 is off.");
    Key<Long> SERVER_LIFETIME = TIMEOUTS.add(
            "server_lifetime",
            DURATION,
            "3600",
            "Closes a server connection of about this age once no client holds it, and opens its replacement ahead of need. 0 uses each connection once.",
            PER_DATABASE,
            ZERO_INHERITS);
    Key<Long> AUTODB_IDLE_TIMEOUT = TIMEOUTS.add(
            "autodb_idle_timeout",
            DURATION,
            "3600",
            "Forgets a database made from `*`, with its statistics, after it has been unused this long. 0 is off.");
    Key<Long> POOL_IDLE_TIMEOUT = TIMEOUTS.add(
            "pool_idle_timeout",
            DURATION,
            "0",
            "Forgets a pool, with its statistics, that has had neither clients nor servers for this long. 0 leaves that to `autodb_idle_timeout`.");
}
