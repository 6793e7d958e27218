package pgring.e2e.rig;

import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import pgring.testkit.Certificates;
import pgring.testkit.Postgres;

/** The one PostgreSQL and certificate authority that serve every test that does not have to break its server. */
public final class Shared {
    public static final Certificates AUTHORITY = new Certificates();
    public static final Certificates.Identity POOLER_IDENTITY = AUTHORITY.localhost();

    /** A role that is in one of the groups {@code by_scram}, {@code by_md5}, {@code by_password} or {@code by_cert} must log in that way. */
    public static final Postgres POSTGRES = Postgres.builder()
            .tls(AUTHORITY)
            .set("listen_addresses", "127.0.0.1,::1")
            .set("max_connections", "300")
            .set("wal_level", "logical")
            .set("shared_preload_libraries", "pg_stat_statements")
            // Tests count calls, and a full table drops entries.
            .set("pg_stat_statements.max", "100000")
            .hba(
                    "host all +by_scram all scram-sha-256",
                    "host all +by_md5 all md5",
                    "host all +by_password all password",
                    "hostssl all +by_cert all cert",
                    "host all +by_cert all reject")
            .start();

    private static final AtomicInteger NAMES = new AtomicInteger();
    private static final Queue<String> FREE_DATABASES = new ConcurrentLinkedQueue<>();

    static {
        POSTGRES.sql(
                "create role by_scram; create role by_md5; create role by_password; create role by_cert; create role visitor");
    }

    private Shared() {}

    public static String uniqueName(String prefix) {
        return prefix + NAMES.incrementAndGet();
    }

    /** A new role that PostgreSQL trusts. */
    public static String role() {
        String name = uniqueName("role");
        POSTGRES.sql("create role " + name + " login");
        return name;
    }

    /** A new role that must log in by a method (scram, md5, password or cert), with this stored secret. */
    public static String role(String method, Function<String, String> secretOfName) {
        String name = uniqueName(method);
        POSTGRES.sql(
                "create role %s login in role by_%s password '%s'".formatted(name, method, secretOfName.apply(name)));
        return name;
    }

    /** A database for one test at a time. They are emptied and used again, since making one is slower than most tests. */
    static String leaseDatabase() {
        String name = FREE_DATABASES.poll();
        if (name == null) {
            name = uniqueName("db");
            POSTGRES.sql("create database " + name);
        }
        return name;
    }

    static void release(String database) {
        FREE_DATABASES.add(database);
    }
}
