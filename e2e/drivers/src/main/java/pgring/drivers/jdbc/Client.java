package pgring.drivers.jdbc;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;
import org.postgresql.PGNotification;
import pgring.testkit.Io;

/** A JDBC connection. Every statement is a PreparedStatement, which pgjdbc caches by its text. */
final class Client implements AutoCloseable {
    private final Connection connection;
    private final Runnable afterClose;
    private final Queue<PGNotification> notifications = new ArrayDeque<>();

    Client(Connection connection) {
        this(connection, () -> {});
    }

    Client(Connection connection, Runnable afterClose) {
        this.connection = connection;
        this.afterClose = afterClose;
    }

    static Client plain() throws SQLException {
        return new Client(DriverManager.getConnection(Target.PLAIN.url()));
    }

    Connection jdbc() {
        return connection;
    }

    PGConnection extensions() throws SQLException {
        return connection.unwrap(PGConnection.class);
    }

    /** The rows, one a line, with {@code |} between values. */
    String query(String sql, @Nullable Object... values) throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(sql);
                ResultSet rows = bind(statement, values).executeQuery()) {
            var lines = new StringJoiner("\n");
            while (rows.next()) {
                var line = new StringJoiner("|");
                for (int column = 1; column <= rows.getMetaData().getColumnCount(); column++) {
                    line.add(String.valueOf(rows.getObject(column)));
                }
                lines.add(line.toString());
            }
            return lines.toString();
        }
    }

    int execute(String sql, @Nullable Object... values) throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(sql)) {
            return bind(statement, values).executeUpdate();
        }
    }

    void executeMany(String sql, List<? extends List<?>> rows) throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(sql)) {
            for (List<?> row : rows) {
                bind(statement, row.toArray()).addBatch();
            }
            statement.executeBatch();
        }
    }

    /** Commits what the body did, or rolls it back if the body throws. */
    void transaction(Io.Action body) throws Exception {
        connection.setAutoCommit(false);
        try {
            body.run();
            connection.commit();
        } catch (Exception | AssertionError failure) {
            connection.rollback();
            throw failure;
        } finally {
            connection.setAutoCommit(true);
        }
    }

    String nextNotification() throws SQLException {
        while (notifications.isEmpty()) {
            notifications.addAll(List.of(extensions().getNotifications(0)));
        }
        PGNotification next = notifications.remove();
        return next.getName() + " " + next.getParameter();
    }

    @Override
    public void close() throws SQLException {
        // A pooler may close a server whose client leaves in a transaction.
        if (!connection.getAutoCommit()) {
            connection.rollback();
        }
        connection.close();
        afterClose.run();
    }

    private static PreparedStatement bind(PreparedStatement statement, @Nullable Object[] values) throws SQLException {
        for (int i = 0; i < values.length; i++) {
            statement.setObject(i + 1, values[i]);
        }
        return statement;
    }
}
