package pgring.bench.rig;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import pgring.bench.load.Endpoint;
import pgring.bench.load.Login;
import pgring.bench.load.Scram;

/** The same settings in each pooler's own words: transaction pooling, one pool size, no logging of connections. */
record Configuration(Target target, Setup setup, Endpoint endpoint, int backendPort, int replicaPort, int poolSize) {
    static final String CERTIFICATE = "server.crt";
    static final String KEY = "server.key";
    private static final int BACKLOG = 4096;

    /** The files to write into the pooler's directory, by name. */
    Map<String, String> files() {
        return switch (target.kind()) {
            case IO_URING, NIO, PGBOUNCER -> Map.of("pooler.ini", ini(), "users.txt", userlist());
            case PG_DOORMAN -> Map.of("pg_doorman.toml", doorman());
            case ODYSSEY -> Map.of("odyssey.conf", odyssey());
            case PGDOG -> Map.of("pgdog.toml", pgdog(), "users.toml", pgdogUsers());
            case DIRECT -> Map.of();
        };
    }

    List<String> arguments() {
        return switch (target.kind()) {
            case IO_URING, NIO -> List.of("--engine", target.kind().label(), path("pooler.ini"));
            case PGBOUNCER -> List.of(path("pooler.ini"));
            case PG_DOORMAN -> List.of(path("pg_doorman.toml"));
            case ODYSSEY -> List.of(path("odyssey.conf"));
            case PGDOG -> List.of("--config", path("pgdog.toml"), "--users", path("users.toml"));
            case DIRECT -> List.of();
        };
    }

    private String ini() {
        Map<String, Object> settings = new LinkedHashMap<>();
        settings.put("listen_addr", Endpoint.HOST);
        settings.put("listen_port", endpoint.port());
        settings.put("listen_backlog", BACKLOG);
        settings.put("unix_socket_dir", endpoint.socketDirectory());
        settings.put("auth_type", setup.secure() ? "scram-sha-256" : "trust");
        settings.put("auth_file", path("users.txt"));
        settings.put("pool_mode", "transaction");
        settings.put("default_pool_size", poolSize);
        settings.put("max_client_conn", setup.maxClients());
        settings.put("max_prepared_statements", 200);
        settings.put("server_tls_sslmode", "disable");
        settings.put("log_connections", 0);
        settings.put("log_disconnections", 0);
        if (setup.secure()) {
            settings.put("client_tls_sslmode", "allow");
            settings.put("client_tls_cert_file", path(CERTIFICATE));
            settings.put("client_tls_key_file", path(KEY));
        }
        if (target.kind() == Kind.PGBOUNCER) {
            // With its default of 4096, PgBouncer needs a read and a write for every 4 KB of a result.
            settings.put("pkt_buf", 65_536);
            // This lets it take libpq's X25519 key share. A named curve would cost it a HelloRetryRequest.
            settings.put("client_tls_ecdhcurve", "auto");
        } else {
            settings.putAll(setup.pgringSettings());
        }
        String replicas = setup.replicated() ? " replicas=" + Endpoint.HOST + ":" + replicaPort : "";
        settings.putAll(setup.tenants().settings());
        StringBuilder databases = new StringBuilder(entry(Endpoint.DATABASE, "user=" + Login.TRUST.user() + replicas));
        setup.tenants().databases().forEach((name, options) -> databases.append(entry(name, options)));
        return "[databases]\n" + databases + "\n[pgbouncer]\n" + lines(settings, " = ");
    }

    private String entry(String name, String options) {
        return "%s = host=%s port=%s dbname=%s %s%s\n"
                .formatted(name, Endpoint.HOST, backendPort, Endpoint.DATABASE, options, target.databaseSettings());
    }

    private String userlist() {
        StringBuilder users = new StringBuilder(
                "\"%s\" \"\"\n\"%s\" \"%s\"\n".formatted(Login.TRUST.user(), Login.SCRAM.user(), Scram.verifier()));
        setup.tenants().users().forEach(user -> users.append(quoted(user)).append(" \"\"\n"));
        return users.toString();
    }

    private String doorman() {
        String method = setup.secure() ? "scram-sha-256" : "trust";
        Map<String, Object> settings = new LinkedHashMap<>();
        settings.put("host", quoted(Endpoint.HOST));
        settings.put("port", endpoint.port());
        settings.put("backlog", BACKLOG);
        settings.put("unix_socket_dir", quoted(endpoint.socketDirectory()));
        settings.put("worker_threads", Machine.CORES);
        settings.put("max_connections", setup.maxClients());
        settings.put("query_wait_timeout", 120_000);
        settings.put("server_tls_mode", quoted("disable"));
        settings.put("log_client_connections", false);
        settings.put("log_client_disconnections", false);
        settings.put("admin_username", quoted("admin"));
        settings.put("admin_password", quoted(Login.PASSWORD));
        settings.put("pg_hba", quoted("host all all 127.0.0.0/8 %1$s\\nlocal all all %1$s".formatted(method)));
        if (setup.secure()) {
            settings.put("tls_mode", quoted("allow"));
            settings.put("tls_certificate", quoted(path(CERTIFICATE)));
            settings.put("tls_private_key", quoted(path(KEY)));
        }
        return """
                [general]
                %1$s
                [pools.%2$s]
                server_host = "%3$s"
                server_port = %4$s
                pool_mode = "transaction"

                [[pools.%2$s.users]]
                username = "%5$s"
                password = "%6$s"
                server_username = "%7$s"
                server_password = "%8$s"
                pool_size = %9$s
                """.formatted(
                        lines(settings, " = "),
                        Endpoint.DATABASE,
                        Endpoint.HOST,
                        backendPort,
                        setup.login().user(),
                        setup.secure() ? Scram.verifier() : "",
                        Login.TRUST.user(),
                        Login.PASSWORD,
                        poolSize);
    }

    private String odyssey() {
        Map<String, Object> settings = new LinkedHashMap<>();
        settings.put("daemonize", "no");
        settings.put("unix_socket_dir", quoted(endpoint.socketDirectory()));
        settings.put("unix_socket_mode", quoted("0777"));
        settings.put("log_format", quoted("%p %t %l (%c) %m\\n"));
        settings.put("log_to_stdout", "yes");
        settings.put("log_session", "no");
        settings.put("workers", Machine.CORES);
        settings.put("client_max", setup.maxClients());
        String tls = setup.secure()
                ? "tls \"allow\"\n  tls_cert_file %s\n  tls_key_file %s"
                        .formatted(quoted(path(CERTIFICATE)), quoted(path(KEY)))
                : "tls \"disable\"";
        String authentication = setup.secure()
                ? "authentication \"scram-sha-256\"\n    password " + quoted(Scram.verifier())
                : "authentication \"none\"";
        return lines(settings, " ")
                + """
                listen {
                  host "%1$s"
                  port %2$s
                  backlog %3$s
                  %4$s
                }
                listen {
                  port %2$s
                  backlog %3$s
                }
                storage "backend" {
                  type "remote"
                  host "%1$s"
                  port %5$s
                }
                database "%6$s" {
                  user default {
                    %7$s
                    storage "backend"
                    storage_user "%8$s"
                    pool "transaction"
                    pool_size %9$s
                    pool_discard no
                    pool_reserve_prepared_statement yes
                  }
                }
                """.formatted(
                                Endpoint.HOST,
                                endpoint.port(),
                                BACKLOG,
                                tls,
                                backendPort,
                                Endpoint.DATABASE,
                                authentication,
                                Login.TRUST.user(),
                                poolSize);
    }

    private String pgdog() {
        Map<String, Object> settings = new LinkedHashMap<>();
        settings.put("host", quoted(Endpoint.HOST));
        settings.put("port", endpoint.port());
        settings.put("workers", Machine.CORES);
        settings.put("pooler_mode", quoted("transaction"));
        settings.put("default_pool_size", poolSize);
        settings.put("checkout_timeout", 120_000);
        settings.put("auth_type", quoted(setup.secure() ? "scram" : "trust"));
        settings.put("log_connections", false);
        settings.put("log_disconnections", false);
        if (setup.secure()) {
            settings.put("tls_certificate", quoted(path(CERTIFICATE)));
            settings.put("tls_private_key", quoted(path(KEY)));
        }
        return """
                [general]
                %s
                [[databases]]
                name = "%s"
                host = "%s"
                port = %s
                """.formatted(lines(settings, " = "), Endpoint.DATABASE, Endpoint.HOST, backendPort);
    }

    private String pgdogUsers() {
        return """
                [[users]]
                name = "%s"
                database = "%s"
                password = "%s"
                server_user = "%s"
                """.formatted(setup.login().user(), Endpoint.DATABASE, Login.PASSWORD, Login.TRUST.user());
    }

    /** Our settings, overridden by the caller's. */
    private String lines(Map<String, Object> settings, String separator) {
        settings.putAll(target.globalSettings());
        StringBuilder text = new StringBuilder();
        settings.forEach(
                (key, value) -> text.append(key).append(separator).append(value).append('\n'));
        return text.toString();
    }

    private String path(String name) {
        return endpoint.socketDirectory().resolve(name).toString();
    }

    private static String quoted(Object value) {
        return "\"" + value + "\"";
    }
}
