package samovar.jdbc;

import java.sql.BatchUpdateException;
import java.sql.CallableStatement;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.sql.Savepoint;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import samovar.sidecar.BatchWriter;
import samovar.sidecar.Channel;
import samovar.sidecar.Decoder;
import samovar.sidecar.Encoder;
import samovar.sidecar.Exceptions;
import samovar.sidecar.Service;
import samovar.sidecar.ValueType;

/** One JDBC connection. The crate's jdbc module documents each operation. */
public final class JdbcService implements Service {
    /** The order is that of the crate's `Operation`. */
    private enum Operation {
        CONNECT,
        CLOSE,
        SET_AUTO_COMMIT,
        SET_READ_ONLY,
        COMMIT,
        ROLLBACK,
        SET_SAVEPOINT,
        ROLLBACK_TO_SAVEPOINT,
        RELEASE_SAVEPOINT,
        DESCRIBE,
        QUERY,
        QUERY_EACH,
        LIST,
        FETCH,
        CLOSE_CURSOR,
        EXECUTE,
        EXECUTE_BATCH,
        EXECUTE_EACH,
        CALL
    }

    private static final Operation[] OPERATIONS = Operation.values();

    private final Channel channel;
    private final Map<Integer, Cursor> cursors = new HashMap<>();
    private final Map<Integer, Savepoint> savepoints = new HashMap<>();
    private int lastId;
    private Connection connection;
    private StatementCache statements;
    /** The statement that the current request created, until it is released or a cursor owns it. */
    private Statement ownedStatement;
    private volatile Statement runningStatement;
    private Cursor cursorToPrefetch;

    public JdbcService(Channel channel) {
        this.channel = channel;
    }

    @Override
    public void handle(Decoder request, Encoder response) throws Exception {
        runningStatement = null;
        try {
            dispatch(OPERATIONS[request.readByte()], request, response);
            releaseStatement(true);
        } finally {
            releaseStatement(false);
        }
    }

    @Override
    public void prefetch() {
        if (cursorToPrefetch != null) cursorToPrefetch.fillBatch();
        cursorToPrefetch = null;
    }

    @Override
    public void cancel() throws SQLException {
        Statement statement = runningStatement;
        if (statement != null) statement.cancel();
    }

    /** Rolls back first, because some drivers commit on close. */
    @Override
    public void close() throws SQLException {
        try (Connection closing = connection) {
            connection = null;
            if (closing != null && !closing.isClosed() && !closing.getAutoCommit()) closing.rollback();
        }
    }

    private void dispatch(Operation operation, Decoder request, Encoder response) throws Exception {
        switch (operation) {
            case CONNECT: connect(request, response); break;
            case CLOSE: close(); break;
            case SET_AUTO_COMMIT: connection.setAutoCommit(request.readBoolean()); break;
            case SET_READ_ONLY: connection.setReadOnly(request.readBoolean()); break;
            case COMMIT:
                savepoints.clear();
                connection.commit();
                break;
            case ROLLBACK:
                savepoints.clear();
                connection.rollback();
                break;
            case SET_SAVEPOINT:
                savepoints.put(++lastId, connection.setSavepoint());
                response.writeInt(lastId);
                break;
            case ROLLBACK_TO_SAVEPOINT: connection.rollback(takeSavepoint(request)); break;
            case RELEASE_SAVEPOINT: releaseSavepoint(takeSavepoint(request)); break;
            case DESCRIBE: describe(request.readString(), response); break;
            case QUERY: query(request, response); break;
            case QUERY_EACH: queryEach(request, response); break;
            case LIST: openCursor(list(request), response); break;
            case FETCH: fetch(request, response); break;
            case CLOSE_CURSOR: closeCursor(request.readInt()); break;
            case EXECUTE: execute(request, response); break;
            case EXECUTE_BATCH: executeBatch(request, response); break;
            case EXECUTE_EACH: executeEach(request, response); break;
            case CALL: call(request, response); break;
        }
    }

    private void connect(Decoder request, Encoder response) throws Exception {
        connection = Drivers.connect(request.readString(), request.readString(), request.readProperties());
        statements = new StatementCache(connection);
        DatabaseMetaData metadata = connection.getMetaData();
        response.writeString(metadata.getDatabaseProductName())
                .writeString(metadata.getDatabaseProductVersion())
                .writeString(metadata.getDriverName() + " " + metadata.getDriverVersion())
                .writeString(getOrDefault(connection::getSchema, ""))
                .writeBoolean(getOrDefault(metadata::supportsTransactions, true))
                .writeBoolean(getOrDefault(metadata::supportsSavepoints, false))
                .writeBoolean(getOrDefault(metadata::supportsBatchUpdates, false));
    }

    /** A driver may reject an optional method, or predate it. */
    private static <T> T getOrDefault(Callable<T> getter, T defaultValue) {
        try {
            return getter.call();
        } catch (Exception | AbstractMethodError unsupported) {
            return defaultValue;
        }
    }

    private <T extends Statement> T track(T statement) {
        ownedStatement = statement;
        runningStatement = statement;
        return statement;
    }

    private void releaseStatement(boolean isReusable) {
        if (ownedStatement != null) statements.release(ownedStatement, isReusable);
        ownedStatement = null;
    }

    private Savepoint takeSavepoint(Decoder request) throws SQLException {
        Savepoint savepoint = savepoints.remove(request.readInt());
        if (savepoint == null) throw new SQLException("the transaction of the savepoint has ended", "3B001");
        return savepoint;
    }

    private void releaseSavepoint(Savepoint savepoint) throws SQLException {
        try {
            connection.releaseSavepoint(savepoint);
        } catch (SQLFeatureNotSupportedException unsupported) {
            // The end of the transaction releases it.
        }
    }

    private void describe(String sql, Encoder response) throws SQLException {
        ResultSetMetaData columns = track(connection.prepareStatement(sql)).getMetaData();
        response.writeBoolean(columns != null);
        if (columns != null) Cursor.writeColumns(columns, response);
    }

    private Statement prepareAndBind(String sql, Decoder request) throws SQLException {
        PreparedStatement statement = track(statements.acquire(sql, null));
        new Parameters(request).bindNextRow(statement);
        return statement;
    }

    private void query(Decoder request, Encoder response) throws SQLException {
        String sql = request.readString();
        int fetchSize = request.readInt();
        int maxRows = request.readInt();
        boolean isPrepared = request.readBoolean();
        Statement statement = isPrepared ? prepareAndBind(sql, request) : track(connection.createStatement());
        setHints(statement, maxRows > 0 ? Math.min(fetchSize, maxRows) : fetchSize, maxRows);
        boolean hasRows = isPrepared ? ((PreparedStatement) statement).execute() : statement.execute(sql);
        long totalCount = 0;
        for (int updateCount; !hasRows && (updateCount = statement.getUpdateCount()) >= 0;) {
            channel.checkCancelled();
            totalCount += updateCount;
            hasRows = statement.getMoreResults();
        }
        response.writeBoolean(hasRows);
        if (hasRows) {
            openCursor(statement.getResultSet(), response);
        } else {
            response.writeLong(totalCount);
        }
    }

    private static void setHints(Statement statement, int fetchSize, int maxRows) {
        try {
            statement.setMaxRows(maxRows);
        } catch (SQLException unsupported) {
            // Samovar discards the surplus rows.
        }
        try {
            if (fetchSize != 0) statement.setFetchSize(fetchSize);
        } catch (SQLException unsupported) {
            // The driver's default applies.
        }
    }

    private void queryEach(Decoder request, Encoder response) throws SQLException {
        PreparedStatement statement = track(statements.acquire(request.readString(), null));
        int maxRows = request.readInt();
        RowReader reader = new RowReader(request);
        Parameters parameters = new Parameters(request);
        setHints(statement, 0, maxRows);
        List<Integer> rowCounts = new ArrayList<>();
        SQLException failure = null;
        try {
            while (rowCounts.size() < parameters.getRowCount() && !reader.batch.isFull(Integer.MAX_VALUE)) {
                channel.checkCancelled();
                parameters.bindNextRow(statement);
                int rowCount = 0;
                try (ResultSet rows = statement.executeQuery()) {
                    while (rowCount < maxRows && reader.readNextRow(rows)) rowCount++;
                }
                rowCounts.add(rowCount);
            }
        } catch (SQLException error) {
            failure = error;
        }
        reader.batch.drainTo(response);
        response.writeInt(rowCounts.size());
        for (int rowCount : rowCounts) response.writeInt(rowCount);
        writeFailure(failure, response);
    }

    private ResultSet list(Decoder request) throws SQLException {
        DatabaseMetaData metadata = connection.getMetaData();
        int listing = request.readByte();
        String catalog = request.readOptionalString();
        String schema = request.readOptionalString();
        String name = request.readOptionalString();
        switch (listing) {
            case 0: return metadata.getCatalogs();
            case 1: return metadata.getSchemas();
            case 2: return metadata.getTables(catalog, schema, name, null);
            case 3: return metadata.getColumns(catalog, schema, name, null);
            case 4: return metadata.getPrimaryKeys(catalog, schema, name);
            case 5: return metadata.getIndexInfo(catalog, schema, name, false, true);
            case 6: return metadata.getProcedures(catalog, schema, name);
            default: return metadata.getProcedureColumns(catalog, schema, name, null);
        }
    }

    private void openCursor(ResultSet rows, Encoder response) throws SQLException {
        Cursor.writeColumns(rows.getMetaData(), response);
        cursors.put(++lastId, new Cursor(ownedStatement, rows));
        ownedStatement = null;
        response.writeInt(lastId);
    }

    private void fetch(Decoder request, Encoder response) throws Exception {
        int id = request.readInt();
        Cursor cursor = cursors.get(id);
        if (cursor == null) throw new SQLException("the cursor is closed", "24000");
        runningStatement = cursor.statement;
        boolean isLast;
        try {
            isLast = cursor.fetch(request, response);
        } catch (Exception error) {
            cursors.remove(id);
            statements.release(cursor.statement, false);
            throw error;
        }
        if (isLast) {
            closeCursor(id);
        } else {
            cursorToPrefetch = cursor;
        }
    }

    private void closeCursor(int id) throws SQLException {
        Cursor cursor = cursors.remove(id);
        if (cursor == null) return;
        track(cursor.statement);
        cursor.rows.close();
    }

    private void execute(Decoder request, Encoder response) throws SQLException {
        String sql = request.readString();
        boolean isPrepared = request.readBoolean();
        Statement statement = isPrepared ? prepareAndBind(sql, request) : track(connection.createStatement());
        boolean hasRows = isPrepared ? ((PreparedStatement) statement).execute() : statement.execute(sql);
        response.writeLong(drainResults(statement, hasRows));
    }

    /** Returns the sum of the update counts. Some drivers report an error only when its result is reached. */
    private long drainResults(Statement statement, boolean startsWithRows) throws SQLException {
        long totalCount = 0;
        for (boolean hasRows = startsWithRows;; hasRows = statement.getMoreResults()) {
            channel.checkCancelled();
            int updateCount = hasRows ? 0 : statement.getUpdateCount();
            if (updateCount < 0) return totalCount;
            totalCount += updateCount;
        }
    }

    private void executeBatch(Decoder request, Encoder response) throws SQLException {
        PreparedStatement statement = track(statements.acquire(request.readString(), null));
        Parameters parameters = new Parameters(request);
        SQLException failure = null;
        try {
            for (int row = 0; row < parameters.getRowCount(); row++) {
                parameters.bindNextRow(statement);
                statement.addBatch();
            }
        } catch (SQLException rejectedValue) {
            failure = rejectedValue;
        }
        int[] updateCounts;
        try {
            updateCounts = statement.executeBatch();
        } catch (BatchUpdateException error) {
            updateCounts = error.getUpdateCounts() == null ? new int[0] : error.getUpdateCounts();
            failure = error.getNextException() == null ? error : error.getNextException();
        }
        response.writeInt(updateCounts.length);
        for (int updateCount : updateCounts) response.writeInt(updateCount);
        writeFailure(failure, response);
    }

    private void executeEach(Decoder request, Encoder response) throws SQLException {
        String sql = request.readString();
        String keyColumn = request.readOptionalString();
        PreparedStatement statement = track(statements.acquire(sql, keyColumn));
        Parameters parameters = new Parameters(request);
        BatchWriter results = new BatchWriter(new ValueType[] {ValueType.INTEGER, ValueType.INTEGER});
        SQLException failure = null;
        try {
            while (results.getRowCount() < parameters.getRowCount()) {
                channel.checkCancelled();
                parameters.bindNextRow(statement);
                results.writeCell(0, (long) statement.executeUpdate());
                results.writeCell(1, keyColumn == null ? null : readGeneratedKey(statement));
                results.endRow();
            }
        } catch (SQLException error) {
            failure = error;
        }
        results.drainTo(response);
        writeFailure(failure, response);
    }

    /** An unreadable key is not an error of the row, which has been written. */
    private static Object readGeneratedKey(Statement statement) {
        try (ResultSet keys = statement.getGeneratedKeys()) {
            return keys != null && keys.next() ? Accessor.LONG.get(keys, 1) : null;
        } catch (SQLException error) {
            throw new IllegalStateException("cannot read the generated key: " + error.getMessage());
        }
    }

    private void writeFailure(SQLException failure, Encoder response) {
        response.writeBoolean(failure != null);
        if (failure == null) return;
        Exceptions.write(response, failure);
        releaseStatement(false);
    }

    private void call(Decoder request, Encoder response) throws SQLException {
        CallableStatement statement = track(connection.prepareCall(request.readString()));
        Accessor[] getters = new Accessor[request.readInt()];
        for (int index = 0; index < getters.length; index++) {
            Accessor accessor = Accessor.read(request);
            if (request.readBoolean()) accessor.set(statement, index + 1, request.readValue(), null);
            if (request.readBoolean()) {
                statement.registerOutParameter(index + 1, request.readInt());
                getters[index] = accessor;
            }
        }
        boolean hasRows = statement.execute();
        // H2 keeps the outputs in the first result set, so they are read before it is closed.
        for (int index = 0; index < getters.length; index++) {
            if (getters[index] != null) response.writeValue(getters[index].get(statement, index + 1));
        }
        drainResults(statement, hasRows);
    }
}
