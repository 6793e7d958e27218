package pgring.testkit;

import java.nio.file.Path;
import java.util.Map;

/** A throwaway MIT Kerberos realm on loopback, with a key table for the service {@code postgres/localhost}. */
public final class Kdc implements AutoCloseable {
    public static final String REALM = "EXAMPLE.NET";
    public static final String PASSWORD = "secret";

    private final Path directory = Scratch.directory("kdc");
    private final Command server;

    /** Every user has the same password. */
    public Kdc(String... users) {
        int port = Io.freePort();
        Io.write(configuration(), """
                [libdefaults]
                default_realm = %1$s
                dns_lookup_kdc = false
                dns_lookup_realm = false
                dns_canonicalize_hostname = false
                qualify_shortname = ""
                rdns = false
                udp_preference_limit = 1
                [realms]
                %1$s = {
                  kdc = %2$s
                  kdc_listen = %2$s
                  kdc_tcp_listen = %2$s
                  database_name = %3$s/principals
                  key_stash_file = %3$s/stash
                }
                [dbmodules]
                db_module_dir = %4$s/krb5/plugins/kdb
                [logging]
                default = STDERR
                """.formatted(REALM, Io.LOOPBACK + ":" + port, directory, IdentityTools.libraries()));
        IdentityTools.run(program("usr/sbin/kdb5_util", "create", "-s", "-P", PASSWORD));
        administer("addprinc -randkey postgres/localhost");
        administer("ktadd -k " + keytab() + " postgres/localhost");
        for (String user : users) {
            administer("addprinc -pw " + PASSWORD + " " + user);
            administer("ktadd -norandkey -k " + directory.resolve("users.keytab") + " " + user);
        }
        server = IdentityTools.serve(program("usr/sbin/krb5kdc", "-n"), port);
    }

    public Path configuration() {
        return directory.resolve("krb5.conf");
    }

    public Path keytab() {
        return directory.resolve("service.keytab");
    }

    /** Gets a user's ticket, and returns the environment in which libpq finds it. */
    public Map<String, String> signIn(String user) {
        String cache = "FILE:" + Scratch.directory("tickets").resolve("cache");
        IdentityTools.run(program(
                "usr/bin/kinit",
                "-c",
                cache,
                "-k",
                "-t",
                directory.resolve("users.keytab").toString(),
                user));
        return Map.of("KRB5_CONFIG", configuration().toString(), "KRB5CCNAME", cache);
    }

    @Override
    public void close() {
        server.close();
        Scratch.delete(directory);
    }

    private void administer(String command) {
        IdentityTools.run(program("usr/sbin/kadmin.local", "-p", "admin", "-q", command));
    }

    private ProcessBuilder program(String path, String... arguments) {
        ProcessBuilder builder = IdentityTools.program(path, arguments);
        builder.environment().put("KRB5_CONFIG", configuration().toString());
        builder.environment().put("KRB5_KDC_PROFILE", configuration().toString());
        return builder;
    }
}
