package samovar.jdbc;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Arrays;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Reuses the most recently used prepared statements of a connection. A statement in use is never shared. */
final class StatementCache {
    private static final int MAX_IDLE_STATEMENTS = 32;

    private final Connection connection;
    private final Map<List<?>, PreparedStatement> idleStatements = new LinkedHashMap<>();
    private final Map<Statement, List<?>> acquiredKeys = new IdentityHashMap<>();

    StatementCache(Connection connection) {
        this.connection = connection;
    }

    /** {@code keyColumn} names the generated key to return: empty for the driver's choice, or null for none. */
    PreparedStatement acquire(String sql, String keyColumn) throws SQLException {
        List<?> key = Arrays.asList(sql, keyColumn);
        PreparedStatement statement = idleStatements.remove(key);
        if (statement == null) statement = prepare(sql, keyColumn);
        acquiredKeys.put(statement, key);
        return statement;
    }

    /** Closes {@code statement}, unless it came from {@link #acquire} and is reusable. Accepts null. */
    void release(Statement statement, boolean isReusable) {
        List<?> key = acquiredKeys.remove(statement);
        if (key == null || !isReusable) {
            closeQuietly(statement);
            return;
        }
        closeQuietly(idleStatements.put(key, (PreparedStatement) statement));
        if (idleStatements.size() > MAX_IDLE_STATEMENTS) {
            Iterator<PreparedStatement> oldest = idleStatements.values().iterator();
            closeQuietly(oldest.next());
            oldest.remove();
        }
    }

    private PreparedStatement prepare(String sql, String keyColumn) throws SQLException {
        if (keyColumn == null) return connection.prepareStatement(sql);
        if (keyColumn.isEmpty()) return connection.prepareStatement(sql, Statement.RETURN_GENERATED_KEYS);
        return connection.prepareStatement(sql, new String[] {keyColumn});
    }

    private static void closeQuietly(Statement statement) {
        try {
            if (statement != null) statement.close();
        } catch (SQLException error) {
            // It would mask the statement's own result. A broken connection fails the next request.
        }
    }
}
