package samovar.userclass;

import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import org.pentaho.di.core.database.Database;
import org.pentaho.di.core.row.RowDataUtil;
import org.pentaho.di.core.row.RowMetaInterface;
import samovar.jdbc.RowAccess;
import samovar.sidecar.Decoder;
import samovar.sidecar.Encoder;

/** The fields of a JDBC result, as Samovar maps them. */
public final class ResultLayout {
    public final ResultSet rows;
    public final RowMetaInterface fields;
    private final RowAccess getters;

    public ResultLayout(Database database, ResultSet rows) throws SQLException {
        this(database, rows.getMetaData(), rows);
    }

    public ResultLayout(Database database, ResultSetMetaData columns) throws SQLException {
        this(database, columns, null);
    }

    private ResultLayout(Database database, ResultSetMetaData columns, ResultSet rows) throws SQLException {
        if (columns == null) throw new SQLException("the driver cannot describe the query");
        Encoder callback = database.writeOverrides(Host.Callback.MAP_COLUMNS.encode());
        callback.writeString(database.getDatabaseMeta().getName());
        RowAccess.writeColumns(columns, callback);
        Decoder reply = Host.getCurrent().call(callback);
        this.rows = rows;
        fields = FieldMetadata.readFields(reply);
        getters = new RowAccess(reply, fields.size());
    }

    public static void bindRow(RowMetaInterface fields, Object[] row, PreparedStatement statement) throws SQLException {
        for (int index = 0; index < fields.size(); index++) {
            FieldMetadata field = fields.getValueMeta(index).getMetadata();
            boolean isNull = "".equals(row[index]) && Host.getCurrent().isEmptyStringNull;
            RowAccess.bind(statement, index, field.type, isNull ? null : field.toCell(row[index]));
        }
    }

    /** Returns null after the last row. */
    public Object[] readRow() throws SQLException {
        if (!rows.next()) return null;
        Object[] row = RowDataUtil.allocateRowData(fields.size());
        for (int index = 0; index < fields.size(); index++) row[index] = getters.get(rows, index);
        return row;
    }
}
