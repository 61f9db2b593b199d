package org.pentaho.di.core.database;

import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.pentaho.di.core.RowMetaAndData;
import org.pentaho.di.core.exception.KettleDatabaseException;
import org.pentaho.di.core.logging.LoggingObjectInterface;
import org.pentaho.di.core.row.RowMetaInterface;
import org.pentaho.di.core.variables.VariableSpace;
import samovar.jdbc.Drivers;
import samovar.sidecar.CallbackException;
import samovar.sidecar.Decoder;
import samovar.sidecar.LogLevel;
import samovar.userclass.Host;
import samovar.userclass.ResultLayout;
import samovar.userclass.VariableScope;

/** A JDBC connection of a user's class. Samovar resolves its settings, and maps its columns to fields. */
public class Database extends VariableScope implements AutoCloseable {
    private interface SqlAction<T> {
        T run() throws SQLException;
    }

    private final DatabaseMeta definition;
    private Connection connection;
    private boolean commitsOnDisconnect;
    /** The statement of the last {@link #openQuery}. */
    private volatile Statement queryStatement;
    private int maxRows;
    private ResultLayout layout;

    public Database(DatabaseMeta definition) {
        this(null, definition);
    }

    public Database(LoggingObjectInterface owner, DatabaseMeta definition) {
        super(owner instanceof VariableSpace ? (VariableSpace) owner : null);
        this.definition = Objects.requireNonNull(definition, "the connection is not defined");
    }

    public DatabaseMeta getDatabaseMeta() {
        return definition;
    }

    public Connection getConnection() {
        return connection;
    }

    public void connect() throws KettleDatabaseException {
        Host host = Host.getCurrent();
        try {
            Decoder settings = host.call(
                    writeOverrides(Host.Callback.RESOLVE_CONNECTION.encode()).writeString(definition.getName()));
            connection = Drivers.connect(settings.readString(), settings.readString(), settings.readProperties());
            host.openDatabases.add(this);
            for (int count = settings.readInt(); count > 0; count--) execStatement(settings.readString());
        } catch (CallbackException | ReflectiveOperationException | SQLException error) {
            throw new KettleDatabaseException("cannot open the connection \"" + definition + "\"", error);
        }
    }

    /** As in Kettle, it commits after {@link #setCommit}, and logs an error instead of throwing it. */
    public void disconnect() {
        Host host = Host.getCurrent();
        host.openDatabases.remove(this);
        try (Connection closing = connection) {
            connection = null;
            if (closing != null && commitsOnDisconnect && !closing.isClosed()) closing.commit();
        } catch (SQLException error) {
            host.log(LogLevel.ERROR, "cannot close the connection \"" + definition + "\": " + error.getMessage());
        }
    }

    /** Rolls back and closes a connection that the class left open. Not part of Kettle's API. */
    public void abandon() {
        commitsOnDisconnect = false;
        try {
            rollback();
        } catch (KettleDatabaseException error) {
            Host.getCurrent().log(LogLevel.DETAILED, error.getMessage());
        }
        disconnect();
    }

    @Override
    public void close() {
        disconnect();
    }

    /** A positive {@code commitSize} turns auto-commit off. */
    public void setCommit(int commitSize) {
        commitsOnDisconnect = commitSize > 0;
        try {
            if (connection != null) connection.setAutoCommit(!commitsOnDisconnect);
        } catch (SQLException error) {
            Host.getCurrent().log(LogLevel.DEBUG, "cannot set auto-commit: " + error.getMessage());
        }
    }

    public void setAutoCommit(boolean isEnabled) throws KettleDatabaseException {
        run(() -> {
            connection.setAutoCommit(isEnabled);
            return null;
        });
    }

    public void commit() throws KettleDatabaseException {
        run(() -> {
            if (!connection.getAutoCommit()) connection.commit();
            return null;
        });
    }

    public void rollback() throws KettleDatabaseException {
        run(() -> {
            if (!connection.getAutoCommit()) connection.rollback();
            return null;
        });
    }

    public DatabaseMetaData getDatabaseMetaData() throws KettleDatabaseException {
        return run(() -> connection.getMetaData());
    }

    public PreparedStatement prepareSQL(String sql) throws KettleDatabaseException {
        return run(() -> connection.prepareStatement(sql));
    }

    public void closePreparedStatement(PreparedStatement statement) throws KettleDatabaseException {
        run(() -> {
            if (statement != null) statement.close();
            return null;
        });
    }

    public void setValues(RowMetaInterface fields, Object[] row, PreparedStatement statement)
            throws KettleDatabaseException {
        run(() -> {
            ResultLayout.bindRow(fields, row, statement);
            return null;
        });
    }

    public void execStatement(String sql) throws KettleDatabaseException {
        run(() -> {
            try (Statement statement = connection.createStatement()) {
                return statement.execute(sql);
            }
        });
    }

    public void execStatement(String sql, RowMetaInterface fields, Object[] row) throws KettleDatabaseException {
        run(() -> {
            try (PreparedStatement statement = connection.prepareStatement(sql)) {
                ResultLayout.bindRow(fields, row, statement);
                return statement.execute();
            }
        });
    }

    public void setQueryLimit(int maxRows) {
        this.maxRows = maxRows;
    }

    public ResultSet openQuery(String sql) throws KettleDatabaseException {
        return openQuery(sql, null, null);
    }

    public ResultSet openQuery(String sql, RowMetaInterface fields, Object[] row) throws KettleDatabaseException {
        return run(() -> {
            PreparedStatement prepared = fields == null ? null : connection.prepareStatement(sql);
            queryStatement = prepared == null ? connection.createStatement() : prepared;
            if (maxRows > 0) queryStatement.setMaxRows(maxRows);
            if (prepared != null) ResultLayout.bindRow(fields, row, prepared);
            ResultSet rows = prepared == null ? queryStatement.executeQuery(sql) : prepared.executeQuery();
            layout = new ResultLayout(this, rows);
            return rows;
        });
    }

    /** Returns null after the last row. {@code rows} may also come from the connection itself. */
    public Object[] getRow(ResultSet rows) throws KettleDatabaseException {
        return run(() -> {
            if (layout == null || layout.rows != rows) layout = new ResultLayout(this, rows);
            return layout.readRow();
        });
    }

    /** The fields of the result that was last opened or read. */
    public RowMetaInterface getReturnRowMeta() {
        return layout == null ? null : layout.fields;
    }

    public void closeQuery(ResultSet rows) throws KettleDatabaseException {
        run(() -> {
            Statement statement = rows == null || rows.isClosed() ? null : rows.getStatement();
            if (rows != null) rows.close();
            if (statement != null && statement == queryStatement) statement.close();
            return null;
        });
    }

    public void cancelQuery() throws KettleDatabaseException {
        Statement statement = queryStatement;
        run(() -> {
            if (statement != null && !statement.isClosed()) statement.cancel();
            return null;
        });
    }

    public RowMetaAndData getOneRow(String sql) throws KettleDatabaseException {
        List<Object[]> rows = getRows(sql, 1);
        return new RowMetaAndData(getReturnRowMeta(), rows.isEmpty() ? null : rows.get(0));
    }

    /** A {@code limit} of 0 means all rows. */
    public List<Object[]> getRows(String sql, int limit) throws KettleDatabaseException {
        List<Object[]> rows = new ArrayList<>();
        ResultSet result = openQuery(sql);
        try {
            while (limit <= 0 || rows.size() < limit) {
                Object[] row = getRow(result);
                if (row == null) break;
                rows.add(row);
            }
        } finally {
            closeQuery(result);
        }
        return rows;
    }

    public RowMetaInterface getQueryFields(String sql, boolean hasParameters) throws KettleDatabaseException {
        return run(() -> {
            try (PreparedStatement statement = connection.prepareStatement(sql)) {
                return getMetaFromRow(null, statement.getMetaData());
            }
        });
    }

    public RowMetaInterface getMetaFromRow(Object[] row, ResultSetMetaData columns) throws SQLException {
        return new ResultLayout(this, columns).fields;
    }

    private <T> T run(SqlAction<T> action) throws KettleDatabaseException {
        try {
            if (connection == null) throw new SQLException("it is not open; call connect first");
            return action.run();
        } catch (SQLException error) {
            throw new KettleDatabaseException("the connection \"" + definition + "\"", error);
        }
    }
}
