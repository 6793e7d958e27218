package pgring.e2e.identity;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.util.Map;
import java.util.Properties;
import pgring.e2e.rig.Site;
import pgring.testkit.Io;

/** Logs in with pgjdbc. */
final class Jdbc {
    private Jdbc() {}

    /** The role that the session runs as. */
    static String whoIs(Site site, String user, String password) {
        Properties properties = new Properties();
        properties.putAll(Map.of("user", user, "password", password, "sslmode", "disable", "gssEncMode", "disable"));
        String url = "jdbc:postgresql://localhost:" + site.pgring().port() + "/" + site.name();
        return Io.get(() -> {
            try (Connection connection = DriverManager.getConnection(url, properties);
                    ResultSet rows = connection.createStatement().executeQuery("select current_user")) {
                rows.next();
                return rows.getString(1);
            }
        });
    }
}
