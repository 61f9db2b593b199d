package samovar.jdbc;

import java.io.StringReader;
import java.math.BigDecimal;
import java.sql.Blob;
import java.sql.CallableStatement;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Time;
import java.sql.Timestamp;
import java.sql.Types;
import java.util.Calendar;
import java.util.Date;
import samovar.sidecar.Decoder;

/** A pair of JDBC getter and setter. The order is that of the crate's `Accessor`. */
enum Accessor {
    STRING(Types.VARCHAR),
    CHARACTER_STREAM(Types.VARCHAR),
    UNTYPED(Types.OTHER),
    LONG(Types.INTEGER),
    DOUBLE(Types.DOUBLE),
    BIG_DECIMAL(Types.DECIMAL),
    BOOLEAN(Types.BOOLEAN),
    BYTES(Types.BINARY),
    BLOB(Types.BINARY),
    DATE(Types.DATE),
    TIME(Types.TIME),
    TIMESTAMP(Types.TIMESTAMP);

    private static final Accessor[] ALL = values();

    /** The SQL type with which Kettle binds null. */
    private final int nullType;

    Accessor(int nullType) {
        this.nullType = nullType;
    }

    static Accessor read(Decoder input) {
        return ALL[input.readByte()];
    }

    /** {@code position} starts at 1, as in JDBC. */
    Object get(ResultSet rows, int position) throws SQLException {
        switch (this) {
            case LONG: {
                long value = rows.getLong(position);
                return value == 0 && rows.wasNull() ? null : value;
            }
            case DOUBLE: {
                double value = rows.getDouble(position);
                return value == 0 && rows.wasNull() ? null : value;
            }
            case BOOLEAN: {
                boolean value = rows.getBoolean(position);
                return !value && rows.wasNull() ? null : value;
            }
            case BIG_DECIMAL: return rows.getBigDecimal(position);
            case BYTES: return rows.getBytes(position);
            case BLOB: return readBlob(rows.getBlob(position));
            case DATE: return rows.getDate(position);
            case TIME: return rows.getTime(position);
            case TIMESTAMP: return rows.getTimestamp(position);
            default: return rows.getString(position);
        }
    }

    Object get(CallableStatement call, int position) throws SQLException {
        Object value = getUnchecked(call, position);
        return call.wasNull() ? null : value;
    }

    private Object getUnchecked(CallableStatement call, int position) throws SQLException {
        switch (this) {
            case LONG: return call.getLong(position);
            case DOUBLE: return call.getDouble(position);
            case BOOLEAN: return call.getBoolean(position);
            case BIG_DECIMAL: return call.getBigDecimal(position);
            case BYTES: return call.getBytes(position);
            case BLOB: return readBlob(call.getBlob(position));
            case DATE: return call.getDate(position);
            case TIME: return call.getTime(position);
            case TIMESTAMP: return call.getTimestamp(position);
            default: return call.getString(position);
        }
    }

    /** {@code calendar} is null unless a date is bound in a particular time zone. */
    void set(PreparedStatement statement, int position, Object value, Calendar calendar) throws SQLException {
        if (value == null) {
            statement.setNull(position, nullType);
            return;
        }
        switch (this) {
            case LONG: statement.setLong(position, (Long) value); break;
            case DOUBLE: statement.setDouble(position, ((Number) value).doubleValue()); break;
            case BOOLEAN: statement.setBoolean(position, (Boolean) value); break;
            case BIG_DECIMAL: statement.setBigDecimal(position, (BigDecimal) value); break;
            case BYTES:
            case BLOB: statement.setBytes(position, (byte[]) value); break;
            case DATE: setDate(statement, position, new java.sql.Date(((Date) value).getTime()), calendar); break;
            case TIME: statement.setTime(position, new Time(((Date) value).getTime())); break;
            case TIMESTAMP: setTimestamp(statement, position, toTimestamp((Date) value), calendar); break;
            case UNTYPED: statement.setObject(position, value, Types.OTHER); break;
            case CHARACTER_STREAM:
                statement.setCharacterStream(position, new StringReader((String) value), ((String) value).length());
                break;
            default: statement.setString(position, (String) value);
        }
    }

    private static void setDate(PreparedStatement statement, int position, java.sql.Date value, Calendar calendar)
            throws SQLException {
        if (calendar == null) {
            statement.setDate(position, value);
        } else {
            statement.setDate(position, value, calendar);
        }
    }

    private static void setTimestamp(PreparedStatement statement, int position, Timestamp value, Calendar calendar)
            throws SQLException {
        if (calendar == null) {
            statement.setTimestamp(position, value);
        } else {
            statement.setTimestamp(position, value, calendar);
        }
    }

    private static Timestamp toTimestamp(Date date) {
        return date instanceof Timestamp ? (Timestamp) date : new Timestamp(date.getTime());
    }

    private static byte[] readBlob(Blob blob) throws SQLException {
        return blob == null ? null : blob.getBytes(1, Math.toIntExact(blob.length()));
    }
}
