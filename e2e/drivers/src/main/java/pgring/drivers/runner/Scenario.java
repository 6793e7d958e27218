package pgring.drivers.runner;

import java.util.Locale;

/** The columns of the table. Each language implements them under these names. */
enum Scenario {
    CRUD,
    TRANSACTIONS,
    PREPARED,
    CONCURRENT,
    TENANTS,
    LASTID,
    CANCEL,
    COPY,
    MILLION,
    LISTEN,
    TLS;

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
