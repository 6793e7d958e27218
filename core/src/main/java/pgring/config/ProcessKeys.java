package pgring.config;

import static pgring.config.Key.Trait.OWN;
import static pgring.config.Key.Trait.STARTUP;
import static pgring.config.ValueTypes.BOOLEAN;
import static pgring.config.ValueTypes.COUNT;
import static pgring.config.ValueTypes.DURATION;
import static pgring.config.ValueTypes.FILE_MODE;
import static pgring.config.ValueTypes.LIST;
import static pgring.config.ValueTypes.LISTEN_ADDRESS;
import static pgring.config.ValueTypes.NAME;
import static pgring.config.ValueTypes.NETWORKS;
import static pgring.config.ValueTypes.PATH;
import static pgring.config.ValueTypes.PERIOD;
import static pgring.config.ValueTypes.SECRET;
import static pgring.config.ValueTypes.SOCKET_BUFFER;
import static pgring.config.ValueTypes.integer;
import static pgring.config.ValueTypes.keyword;
import static pgring.config.ValueTypes.oneOf;

import java.util.List;
import java.util.Map;

/** Keys for the process itself: its sockets, log, console and threads. Use them through {@link Keys}. */
interface ProcessKeys {
    KeyGroup LISTENING = new KeyGroup("Listening");
    Key<List<String>> LISTEN_ADDR = LISTENING.add(
            "listen_addr",
            LIST,
            "",
            "Addresses or host names to accept TCP clients on; `*` is all of them. Empty leaves only the Unix socket.",
            STARTUP);
    Key<Integer> LISTEN_PORT = LISTENING.add(
            "listen_port", integer(0, 65_535), "6432", "The TCP port, which also names the Unix socket.", STARTUP);
    Key<Integer> LISTEN_BACKLOG = LISTENING.add(
            "listen_backlog",
            COUNT,
            "65535",
            "Connections that may queue before they are accepted. The kernel caps it at `net.core.somaxconn`. PgBouncer's 128 drops connections when many clients arrive at once.",
            STARTUP);
    Key<Boolean> SO_REUSEPORT = LISTENING.add(
            "so_reuseport",
            BOOLEAN,
            "0",
            "Lets several processes listen on one TCP port, as a rolling restart needs.",
            STARTUP);
    Key<String> UNIX_SOCKET_DIR = LISTENING.add(
            "unix_socket_dir",
            PATH,
            "/tmp",
            "The directory of the Unix socket, or `@name` for the abstract namespace; empty means none. A database without `host` looks for PostgreSQL's socket here too.",
            STARTUP);
    Key<Integer> UNIX_SOCKET_MODE =
            LISTENING.add("unix_socket_mode", FILE_MODE, "0777", "Permissions of the Unix socket.", STARTUP);
    Key<String> UNIX_SOCKET_GROUP =
            LISTENING.add("unix_socket_group", NAME, "", "The group that owns the Unix socket.", STARTUP);
    Key<Networks> PROXY_PROTOCOL_NETWORKS = LISTENING.add(
            "proxy_protocol_networks",
            NETWORKS,
            "",
            "Load balancers whose connections start with a PROXY protocol header, version 1 or 2. The address in the header then counts as the client's. No other source may send one.",
            OWN);

    KeyGroup ADMIN = new KeyGroup("Console and HTTP API");
    Key<List<String>> ADMIN_USERS = ADMIN.add("admin_users", LIST, "", "Users who may run every console command.");
    Key<List<String>> STATS_USERS =
            ADMIN.add("stats_users", LIST, "", "Users who may run the console's SHOW commands.");
    Key<String> ADMIN_LISTEN = ADMIN.add(
            "admin_listen",
            LISTEN_ADDRESS,
            "",
            "Where the HTTP API, metrics and dashboard are served, such as `127.0.0.1:9930`. Empty turns them off.",
            STARTUP,
            OWN);
    Key<String> ADMIN_TOKEN = ADMIN.add(
            "admin_token",
            SECRET,
            "",
            "The bearer token for all of the HTTP API, required unless `admin_listen` is a loopback address. Without it, reads are open and actions need a [token that pgring makes](monitoring.md#access).",
            OWN);
    Key<Boolean> ADMIN_READ_ONLY =
            ADMIN.add("admin_read_only", BOOLEAN, "0", "Turns off the HTTP API's POST requests and profiling.", OWN);

    KeyGroup LOGGING = new KeyGroup("Logging");
    Key<String> LOGFILE = LOGGING.add(
            "logfile", PATH, "", "A file that gets the log as well as standard error. A reload reopens it.");
    Key<LogFormat> LOG_FORMAT = LOGGING.add(
            "log_format",
            keyword(LogFormat.values()),
            "text",
            "PgBouncer's line format, or one JSON object a line.",
            OWN);
    Key<Boolean> LOG_CONNECTIONS = LOGGING.add("log_connections", BOOLEAN, "1", "Logs each login.");
    Key<Boolean> LOG_DISCONNECTIONS =
            LOGGING.add("log_disconnections", BOOLEAN, "1", "Logs each closed connection with its reason.");
    Key<Boolean> LOG_POOLER_ERRORS =
            LOGGING.add("log_pooler_errors", BOOLEAN, "1", "Logs the errors that pgring itself sends to clients.");
    Key<Boolean> LOG_STATS =
            LOGGING.add("log_stats", BOOLEAN, "1", "Logs a line of traffic figures every `stats_period`.");
    Key<Long> STATS_PERIOD =
            LOGGING.add("stats_period", PERIOD, "60", "The span that the averages of SHOW STATS and the log cover.");
    Key<Integer> VERBOSE = LOGGING.add("verbose", COUNT, "0", "Above 0, debug lines are logged too.");
    Key<Boolean> SYSLOG = LOGGING.add("syslog", BOOLEAN, "0", "Sends the log to the local syslog daemon too.");
    Key<String> SYSLOG_IDENT = LOGGING.add("syslog_ident", NAME, "pgbouncer", "The program name on syslog lines.");
    Key<String> SYSLOG_FACILITY = LOGGING.add(
            "syslog_facility",
            oneOf(
                    "daemon",
                    "auth",
                    "authpriv",
                    "user",
                    "local0",
                    "local1",
                    "local2",
                    "local3",
                    "local4",
                    "local5",
                    "local6",
                    "local7"),
            "daemon",
            "The facility of syslog lines.");

    KeyGroup QUERIES = new KeyGroup("Queries and tracing");
    Key<Integer> MAX_TRACKED_QUERIES = QUERIES.add(
            "max_tracked_queries",
            integer(0, 10_000),
            "1000",
            "Statements that get a row of their own in [`SHOW QUERIES`](queries.md#statistics). 0 turns the statistics off. A change starts them afresh.",
            OWN);
    Key<Long> LOG_MIN_DURATION = QUERIES.add(
            "log_min_duration",
            DURATION,
            "0",
            "Logs each statement whose wait and run together take this long, without its literals. 0 logs none.",
            OWN);
    Key<String> OTLP_ENDPOINT = QUERIES.add(
            "otlp_endpoint",
            Otlp.URL,
            "",
            "An OTLP/HTTP collector for [spans](queries.md#tracing), such as `http://collector:4318`. Without a path, `/v1/traces` is added. Empty turns tracing off.",
            STARTUP,
            OWN);
    Key<Map<String, String>> OTLP_HEADERS = QUERIES.add(
            "otlp_headers",
            Otlp.HEADERS,
            "",
            "Headers for the collector, as `name=value` pairs between commas. Values may be percent-encoded.",
            STARTUP,
            OWN);
    Key<String> OTLP_SERVICE_NAME =
            QUERIES.add("otlp_service_name", NAME, "pgring", "The `service.name` of the spans.", STARTUP, OWN);

    KeyGroup PROCESS = new KeyGroup("Process");
    Key<EngineChoice> ENGINE = PROCESS.add(
            "engine",
            keyword(EngineChoice.values()),
            "auto",
            "The I/O engine. `auto` takes io_uring where it works, and otherwise logs why and takes NIO.",
            STARTUP,
            OWN);
    Key<Integer> SHARDS = PROCESS.add(
            "shards", integer(0, 64), "0", "Event-loop threads. 0 is one for each available core.", STARTUP, OWN);
    Key<ShardPlacement> SHARD_PLACEMENT = PROCESS.add(
            "shard_placement",
            keyword(ShardPlacement.values()),
            "adaptive",
            "`adaptive` gathers a pool's clients on one shard and spreads them as it gets busy. `spread` always uses every shard.",
            OWN);
    Key<String> PIDFILE =
            PROCESS.add("pidfile", PATH, "", "A file that holds the process id while pgring runs.", STARTUP);
    Key<String> USER = PROCESS.add(
            "user", NAME, "", "The Unix account to run as. Only root can change to another account.", STARTUP);
    Key<String> CONFFILE = PROCESS.add(
            "conffile", PATH, "", "The file that the next reload reads. It starts as the one on the command line.");
    Key<Boolean> AUTO_RELOAD =
            PROCESS.add("auto_reload", BOOLEAN, "1", "Reloads when one of the configuration's files changes.", OWN);
    Key<Long> SHUTDOWN_GRACE = PROCESS.add(
            "shutdown_grace",
            DURATION,
            "20",
            "How long after a graceful shutdown begins clients may stay. Then each is closed with 57P01 between transactions. 0 lets them stay, as PgBouncer does.",
            OWN);
    Key<Long> SHUTDOWN_TIMEOUT = PROCESS.add(
            "shutdown_timeout",
            DURATION,
            "30",
            "How long after a graceful shutdown begins pgring exits, even with transactions open. 0 waits without limit, as PgBouncer does.",
            OWN);
    Key<Integer> PEER_ID = PROCESS.add(
            "peer_id", integer(0, PeerConfig.MAX_ID), "0", "This instance's number in `[peers]`. 0 turns peering off.");

    KeyGroup TCP = new KeyGroup("TCP and DNS");
    Key<Boolean> TCP_DEFER_ACCEPT = TCP.add(
            "tcp_defer_accept",
            BOOLEAN,
            "1",
            "Accepts a connection only once it has sent something. Needs the io_uring engine.",
            STARTUP);
    Key<Boolean> TCP_KEEPALIVE = TCP.add("tcp_keepalive", BOOLEAN, "1", "Sends keepalive probes on idle connections.");
    Key<Integer> TCP_KEEPIDLE = TCP.add(
            "tcp_keepidle", integer(0, 32_767), "0", "Idle seconds before the first probe. 0 is the system's value.");
    Key<Integer> TCP_KEEPINTVL =
            TCP.add("tcp_keepintvl", integer(0, 32_767), "0", "Seconds between probes. 0 is the system's value.");
    Key<Integer> TCP_KEEPCNT = TCP.add(
            "tcp_keepcnt", integer(0, 127), "0", "Unanswered probes that end a connection. 0 is the system's value.");
    Key<Integer> TCP_USER_TIMEOUT = TCP.add(
            "tcp_user_timeout",
            COUNT,
            "0",
            "Milliseconds that sent data may stay unacknowledged. 0 is the system's value. Needs the io_uring engine.");
    Key<Integer> TCP_SOCKET_BUFFER = TCP.add(
            "tcp_socket_buffer",
            SOCKET_BUFFER,
            "0",
            "Bytes in each socket's send and receive buffer. 0 lets the kernel tune them. Other values are raised to at least 65536, as less stalls large results.");
    Key<Long> DNS_MAX_TTL = TCP.add(
            "dns_max_ttl", DURATION, "15", "How long a host name's addresses are used before it is looked up again.");
    Key<Long> DNS_NXDOMAIN_TTL =
            TCP.add("dns_nxdomain_ttl", DURATION, "15", "How long a failed look-up is remembered.");
}
