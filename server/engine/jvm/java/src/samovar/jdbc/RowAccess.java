package samovar.jdbc;

import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import samovar.sidecar.Decoder;
import samovar.sidecar.Encoder;
import samovar.sidecar.ValueType;

/** Reads and binds single values as {@link JdbcService} does, for connections that users' code holds. */
public final class RowAccess {
    private final Accessor[] accessors;

    /** Reads {@code count} accessors. */
    public RowAccess(Decoder input, int count) {
        accessors = new Accessor[count];
        for (int index = 0; index < count; index++) accessors[index] = Accessor.read(input);
    }

    public static void writeColumns(ResultSetMetaData columns, Encoder output) throws SQLException {
        Cursor.writeColumns(columns, output);
    }

    public Object get(ResultSet rows, int columnIndex) throws SQLException {
        return accessors[columnIndex].get(rows, columnIndex + 1);
    }

    public static void bind(PreparedStatement statement, int index, ValueType type, Object value) throws SQLException {
        getDefaultAccessor(type).set(statement, index + 1, value, null);
    }

    private static Accessor getDefaultAccessor(ValueType type) {
        switch (type) {
            case INTEGER: return Accessor.LONG;
            case NUMBER: return Accessor.DOUBLE;
            case BIG_NUMBER: return Accessor.BIG_DECIMAL;
            case DATE:
            case TIMESTAMP: return Accessor.TIMESTAMP;
            case BOOLEAN: return Accessor.BOOLEAN;
            case BINARY: return Accessor.BYTES;
            default: return Accessor.STRING;
        }
    }
}
