package pgring.drivers.jdbc;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import java.sql.DriverManager;
import java.sql.SQLException;

/** A way of using pgjdbc: with some {@code prepareThreshold}, directly or through HikariCP. */
record Flavour(int prepareThreshold, boolean pooled) {
    private static final int DEFAULT_THRESHOLD = 5;

    static Flavour named(String driver) {
        return driver.equals("hikari")
                ? new Flavour(DEFAULT_THRESHOLD, true)
                : new Flavour(Integer.parseInt(driver.substring("pgjdbc-".length())), false);
    }

    /** One session. Under HikariCP it is the only connection of a pool, since a default pool opens ten at once. */
    Client connect(Target target) throws SQLException {
        if (!pooled) {
            return new Client(DriverManager.getConnection(url(target)));
        }
        HikariConfig config = config(target);
        config.setMaximumPoolSize(1);
        var pool = new HikariDataSource(config);
        return new Client(pool.getConnection(), pool::close);
    }

    HikariDataSource defaultPool() {
        return new HikariDataSource(config(Target.PLAIN));
    }

    private HikariConfig config(Target target) {
        var config = new HikariConfig();
        config.setJdbcUrl(url(target));
        return config;
    }

    private String url(Target target) {
        return (prepareThreshold == DEFAULT_THRESHOLD ? target : target.with("prepareThreshold=" + prepareThreshold))
                .url();
    }
}
