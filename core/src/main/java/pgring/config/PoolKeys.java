package pgring.config;

import static pgring.config.Key.Trait.OWN;
import static pgring.config.Key.Trait.PER_DATABASE;
import static pgring.config.Key.Trait.PER_USER;
import static pgring.config.Key.Trait.STARTUP;
import static pgring.config.Key.Trait.ZERO_INHERITS;
import static pgring.config.ValueTypes.BOOLEAN;
import static pgring.config.ValueTypes.COUNT;
import static pgring.config.ValueTypes.DURATION;
import static pgring.config.ValueTypes.LOWER_CASE_LIST;
import static pgring.config.ValueTypes.PERIOD;
import static pgring.config.ValueTypes.POSITIVE;
import static pgring.config.ValueTypes.SIZE;
import static pgring.config.ValueTypes.SQL;
import static pgring.config.ValueTypes.keyword;

import java.util.List;

/** Keys for pools, their limits and their replicas. Use them through {@link Keys}. */
interface PoolKeys {
    KeyGroup POOLING = new KeyGroup("Pooling");
    Key<PoolMode> POOL_MODE = POOLING.add(
            "pool_mode",
            keyword(PoolMode.values()),
            "session",
            "Whether a client keeps its server until it disconnects, until its transaction ends, or for one statement.",
            PER_DATABASE,
            PER_USER);
    Key<Integer> DEFAULT_POOL_SIZE = POOLING.add(
            "default_pool_size",
            COUNT,
            "20",
            "Server connections for each pair of database and user. 0 allows as many as `max_client_conn`.",
            PER_DATABASE,
            PER_USER);
    Key<Integer> MIN_POOL_SIZE = POOLING.add(
            "min_pool_size",
            COUNT,
            "0",
            "Server connections kept open in a pool that has a client or a forced user.",
            PER_DATABASE);
    Key<Integer> RESERVE_POOL_SIZE = POOLING.add(
            "reserve_pool_size",
            COUNT,
            "0",
            "Extra server connections for a pool whose clients have waited `reserve_pool_timeout`.",
            PER_DATABASE,
            PER_USER);
    Key<Long> RESERVE_POOL_TIMEOUT = POOLING.add(
            "reserve_pool_timeout",
            DURATION,
            "5",
            "How long a client waits before the reserve is used. 0 turns the reserve off.");
    Key<SessionIsolation> SESSION_ISOLATION = POOLING.add(
            "session_isolation",
            keyword(SessionIsolation.values()),
            "tracked",
            "`tracked` restores each client's settings on the server it gets, and scrubs a server on which another client wrote or called a function. `strict` runs `DISCARD ALL` whenever a server changes client.",
            OWN,
            PER_DATABASE);
    Key<Integer> NEVER_PIN = POOLING.add(
            "never_pin",
            ValueTypes.PIN_REASONS,
            "",
            "[Kinds of pin](transaction-pooling.md#pinning), such as `temp_object, advisory_lock`, that do not keep a server. That state is thrown away when its transaction ends, and its client gets a warning.",
            OWN,
            PER_DATABASE);
    Key<List<String>> NEVER_RESET = POOLING.add(
            "never_reset",
            LOWER_CASE_LIST,
            "",
            "Startup parameters, such as a `search_path` for each tenant, that no dynamic SQL, C code or computed `set_config` resets. Clients with different values then [share servers](transaction-pooling.md#reset-and-startup-parameters) in spite of such code. If it does reset one, it finds the server's default.",
            OWN,
            PER_DATABASE);
    Key<List<String>> STATELESS_LIBRARIES = POOLING.add(
            "stateless_libraries",
            ValueTypes.LIST,
            "",
            "C libraries whose functions keep nothing in a session but settings, as `pgring check` names them. The volatile and `void` functions of any [that pgring does not know](transaction-pooling.md#other-languages) pin their client.",
            OWN);
    Key<List<String>> STATELESS_ROUTINES = POOLING.add(
            "stateless_routines",
            ValueTypes.LIST,
            "",
            "Routines, by their bare names, that need not pin although pgring [cannot see what they run](transaction-pooling.md#dynamic-sql). The session is still read back after them, but a seed, a backup or an interpreter's variable would stay on the server.",
            OWN);
    Key<Integer> MAX_PREPARED_STATEMENTS = POOLING.add(
            "max_prepared_statements",
            COUNT,
            "200",
            "Prepared statements cached on each server; the least recently used one makes room. 0 passes statements through untracked, so that they do not follow their client.");
    Key<Integer> MAX_BATCH_DEPTH = POOLING.add(
            "max_batch_depth",
            ValueTypes.integer(1, 64),
            "16",
            "The most clients whose reads may [go to one server together](batching.md). 1 turns that off.",
            OWN,
            PER_DATABASE);
    Key<Boolean> FORCE_BATCHING = POOLING.add(
            "force_batching",
            BOOLEAN,
            "0",
            "Batches every plain read, even a slow one and even where that loses time. For tests.",
            OWN);
    Key<Boolean> DEFER_BEGIN = POOLING.add(
            "defer_begin",
            BOOLEAN,
            "1",
            "A `BEGIN` that comes by itself [takes no server](batching.md#deferred-begin) until the transaction's first statement.",
            OWN,
            PER_DATABASE);
    Key<Boolean> CACHE_UNNAMED_STATEMENTS = POOLING.add(
            "cache_unnamed_statements",
            BOOLEAN,
            "0",
            "Serves [repeated unnamed reads](batching.md#caching-unnamed-statements) from a server's prepared statements. PostgreSQL may then use a generic plan.",
            OWN,
            PER_DATABASE);
    Key<Boolean> SERVER_ROUND_ROBIN = POOLING.add(
            "server_round_robin",
            BOOLEAN,
            "0",
            "Hands out the server that has been idle longest, instead of the one used last.");
    Key<String> SERVER_RESET_QUERY = POOLING.add(
            "server_reset_query", SQL, "DISCARD ALL", "Cleans a server after its client leaves in session mode.");
    Key<Boolean> SERVER_RESET_QUERY_ALWAYS = POOLING.add(
            "server_reset_query_always", BOOLEAN, "0", "Runs `server_reset_query` at every release, in every mode.");
    Key<String> SERVER_CHECK_QUERY = POOLING.add(
            "server_check_query",
            SQL,
            "<empty>",
            "Tests a server that has been idle for `server_check_delay`. `<empty>` sends an empty query; no value turns the test off.");
    Key<Long> SERVER_CHECK_DELAY = POOLING.add(
            "server_check_delay",
            DURATION,
            "30",
            "How long an idle server is trusted without a test. 0 tests it after each use, and once a second while idle.");
    Key<Boolean> SERVER_FAST_CLOSE = POOLING.add(
            "server_fast_close",
            BOOLEAN,
            "0",
            "In session mode, closes an outdated server and its client when the transaction ends, instead of when the client leaves.");
    Key<List<String>> IGNORE_STARTUP_PARAMETERS = POOLING.add(
            "ignore_startup_parameters",
            LOWER_CASE_LIST,
            "",
            "Startup parameters to drop; `options` drops the settings inside it. All others are applied to the client's session. So are `application_name`, `client_encoding`, `DateStyle`, `standard_conforming_strings`, `TimeZone` and a replication client's `options`, even if listed.");
    Key<List<String>> TRACK_EXTRA_PARAMETERS = POOLING.add(
            "track_extra_parameters",
            LOWER_CASE_LIST,
            "IntervalStyle",
            "More settings that `ignore_startup_parameters` does not drop. Every setting follows its client, listed here or not.");
    Key<Boolean> APPLICATION_NAME_ADD_HOST = POOLING.add(
            "application_name_add_host",
            BOOLEAN,
            "0",
            "Appends the client's address and port to its `application_name` at login.");
    Key<Boolean> DISABLE_PQEXEC = POOLING.add(
            "disable_pqexec",
            BOOLEAN,
            "0",
            "Refuses the simple query protocol, in which one message can hold several statements.",
            STARTUP);

    KeyGroup LIMITS = new KeyGroup("Limits");
    Key<Integer> MAX_CLIENT_CONN =
            LIMITS.add("max_client_conn", COUNT, "100", "Client connections in all. Each takes a file descriptor.");
    Key<Integer> MAX_DB_CONNECTIONS = LIMITS.add(
            "max_db_connections",
            COUNT,
            "0",
            "Server connections of one database, over all its users. 0 is no limit.",
            PER_DATABASE,
            ZERO_INHERITS);
    Key<Integer> MAX_DB_CLIENT_CONNECTIONS = LIMITS.add(
            "max_db_client_connections",
            COUNT,
            "0",
            "Client connections to one database. 0 is no limit.",
            PER_DATABASE,
            ZERO_INHERITS);
    Key<Integer> MAX_USER_CONNECTIONS = LIMITS.add(
            "max_user_connections",
            COUNT,
            "0",
            "Server connections of one user, over all databases. 0 is no limit.",
            PER_USER,
            ZERO_INHERITS);
    Key<Integer> MAX_HOST_CONNECTIONS = LIMITS.add(
            "max_host_connections",
            COUNT,
            "0",
            "Server connections to one host and port, over all databases and users. 0 is no limit.",
            OWN);
    Key<Integer> MAX_USER_CLIENT_CONNECTIONS = LIMITS.add(
            "max_user_client_connections",
            COUNT,
            "0",
            "Client connections of one user. 0 is no limit.",
            PER_USER,
            ZERO_INHERITS);
    Key<Integer> MAX_POOL_WAITERS = LIMITS.add(
            "max_pool_waiters",
            COUNT,
            "0",
            "Clients that may wait on one pool. A further query gets error 53300 at once. 0 is no limit.",
            OWN,
            PER_DATABASE,
            PER_USER);
    Key<Integer> MAX_ROUTE_IN_FLIGHT = LIMITS.add(
            "max_route_in_flight",
            COUNT,
            "0",
            "Servers that one route may hold at once. A route is a database, user and `application_name`. 0 is no limit.",
            OWN,
            PER_DATABASE,
            PER_USER);
    Key<Integer> MAX_ROUTE_WAITERS = LIMITS.add(
            "max_route_waiters",
            COUNT,
            "0",
            "Clients of one route that may wait. A further query gets error 53300 at once. 0 is no limit.",
            OWN,
            PER_DATABASE,
            PER_USER);
    Key<Integer> MAX_LOGINS_IN_PROGRESS = LIMITS.add(
            "max_logins_in_progress", POSITIVE, "20000", "Connections that have not finished logging in.", OWN);
    Key<Integer> MAX_PARALLEL_SERVER_LOGINS = LIMITS.add(
            "max_parallel_server_logins", POSITIVE, "8", "Server connections that one pool opens at a time.", OWN);
    Key<Integer> MAX_PACKET_SIZE = LIMITS.add(
            "max_packet_size", POSITIVE, "2147483647", "Bytes in one protocol message, such as a query or a row.");
    Key<Integer> MAX_CLIENT_STATEMENTS = LIMITS.add(
            "max_client_statements", POSITIVE, "10000", "Prepared statements that one client may have.", OWN);
    Key<Long> MAX_CLIENT_STATEMENT_BYTES = LIMITS.add(
            "max_client_statement_bytes",
            SIZE,
            "67108864",
            "The size of one client's prepared statements together (64 MB).",
            OWN);
    Key<Integer> MAX_CLIENT_SETTINGS = LIMITS.add(
            "max_client_settings", POSITIVE, "1000", "Session settings that are tracked for one client.", OWN);
    Key<Long> MAX_LISTENER_BACKLOG_BYTES = LIMITS.add(
            "max_listener_backlog_bytes",
            SIZE,
            "1048576",
            "Notifications that a listening client may leave unread before it is disconnected (1 MB).",
            OWN);
    Key<Long> MAX_BUFFERED_BYTES = LIMITS.add(
            "max_buffered_bytes",
            SIZE,
            "268435456",
            "Memory for buffered client input in the whole process, and as much again for prepared statements (256 MB).",
            OWN);

    KeyGroup REPLICAS = new KeyGroup("Read replicas");
    Key<Long> MAX_REPLICA_LAG = REPLICAS.add(
            "max_replica_lag",
            DURATION,
            "10",
            "A replica further behind than this gets no reads. 0 is no limit.",
            OWN,
            PER_DATABASE);
    Key<Long> MAX_REPLICA_WAIT = REPLICAS.add(
            "max_replica_wait",
            DURATION,
            "0.01",
            "How long a read may wait for a replica to replay a recent write, before `replica_fallback` applies. A replica that is known to be slower is not waited for. 0 never waits.",
            OWN,
            PER_DATABASE);
    Key<ReplicaFallback> REPLICA_FALLBACK = REPLICAS.add(
            "replica_fallback",
            keyword(ReplicaFallback.values()),
            "primary",
            "When no replica qualifies, a read goes to the primary, waits for one, or gets error 57P03.",
            OWN,
            PER_DATABASE);
    Key<ReadYourWrites> READ_YOUR_WRITES = REPLICAS.add(
            "read_your_writes",
            keyword(ReadYourWrites.values()),
            "pool",
            "Whose writes a replica must have replayed to serve a read: only that client's, those of every client of its database and user, or nobody's.",
            OWN,
            PER_DATABASE);
    Key<Long> REPLICA_PROBE_INTERVAL = REPLICAS.add(
            "replica_probe_interval",
            PERIOD,
            "0.1",
            "How often each replica's health, role and position are read, in steps of 0.1.",
            OWN,
            PER_DATABASE);
}
