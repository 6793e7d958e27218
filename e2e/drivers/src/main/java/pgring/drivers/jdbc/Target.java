package pgring.drivers.jdbc;

import static java.util.Objects.requireNonNull;

/** Where to connect, as the runner's environment says. */
record Target(String port, String parameters) {
    static final boolean TRANSACTION_MODE = variable("DRIVERS_MODE").equals("transaction");
    static final int POOL_SIZE = Integer.parseInt(variable("DRIVERS_POOL_SIZE"));
    static final Target PLAIN = new Target(variable("PGPORT"), "");
    static final Target TLS = verifiedBy("DRIVERS_CA");
    static final Target UNTRUSTED = verifiedBy("DRIVERS_OTHER_CA");

    Target with(String parameter) {
        return new Target(port, parameters + "&" + parameter);
    }

    String url() {
        return "jdbc:postgresql://%s:%s/%s?user=%s&password=%s%s"
                .formatted(
                        variable("PGHOST"),
                        port,
                        variable("PGDATABASE"),
                        variable("PGUSER"),
                        variable("PGPASSWORD"),
                        parameters);
    }

    private static Target verifiedBy(String authority) {
        return new Target(variable("DRIVERS_TLS_PORT"), "&sslmode=verify-full&sslrootcert=" + variable(authority));
    }

    private static String variable(String name) {
        return requireNonNull(System.getenv(name), name);
    }
}
