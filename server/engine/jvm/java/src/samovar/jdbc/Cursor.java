package samovar.jdbc;

import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import samovar.sidecar.BatchWriter;
import samovar.sidecar.Decoder;
import samovar.sidecar.Encoder;

/** Reads a result set in batches, at most one batch ahead of Samovar. */
final class Cursor {
    /** Null for a metadata listing. */
    final Statement statement;
    final ResultSet rows;
    private RowReader reader;
    private int maxRows;
    private boolean isExhausted;
    /** Thrown once the rows that precede it have been sent. */
    private Throwable failure;

    Cursor(Statement statement, ResultSet rows) {
        this.statement = statement;
        this.rows = rows;
    }

    static void writeColumns(ResultSetMetaData columns, Encoder response) throws SQLException {
        response.writeInt(columns.getColumnCount());
        for (int position = 1; position <= columns.getColumnCount(); position++) {
            response.writeString(columns.getColumnLabel(position))
                    .writeString(columns.getColumnName(position))
                    .writeInt(columns.getColumnType(position))
                    .writeString(columns.getColumnTypeName(position))
                    .writeInt(columns.getPrecision(position))
                    .writeInt(columns.getScale(position))
                    .writeInt(columns.getColumnDisplaySize(position))
                    .writeBoolean(isSigned(columns, position));
        }
    }

    private static boolean isSigned(ResultSetMetaData columns, int position) {
        try {
            return columns.isSigned(position);
        } catch (SQLException unsupported) {
            return true;
        }
    }

    /** Writes the next batch and whether it is the last, and returns the latter. The first request fixes the types. */
    boolean fetch(Decoder request, Encoder response) throws Exception {
        maxRows = request.readInt();
        if (reader == null) reader = new RowReader(request);
        BatchWriter batch = reader.batch;
        if (batch.getRowCount() == 0) fillBatch();
        if (batch.getRowCount() == 0 && failure instanceof Error) throw(Error) failure;
        if (batch.getRowCount() == 0 && failure != null) throw(Exception) failure;
        batch.drainTo(response);
        response.writeBoolean(isExhausted);
        return isExhausted;
    }

    void fillBatch() {
        try {
            while (failure == null && !isExhausted && !reader.batch.isFull(maxRows)) {
                isExhausted = !reader.readNextRow(rows);
            }
        } catch (Exception | Error error) {
            failure = error;
        }
    }
}
