package samovar.jdbc;

import java.sql.ResultSet;
import java.sql.SQLException;
import samovar.sidecar.BatchWriter;
import samovar.sidecar.Decoder;
import samovar.sidecar.ValueType;

/** Copies rows of result sets to a batch, as the crate's `RowLayout` describes. */
final class RowReader {
    final BatchWriter batch;
    private final Accessor[] getters;

    RowReader(Decoder request) {
        ValueType[] types = new ValueType[request.readInt()];
        getters = new Accessor[types.length];
        for (int index = 0; index < types.length; index++) {
            types[index] = ValueType.fromId(request.readByte());
            getters[index] = Accessor.read(request);
        }
        batch = new BatchWriter(types);
    }

    /** Returns false after the last row. */
    boolean readNextRow(ResultSet rows) throws SQLException {
        if (!rows.next()) return false;
        for (int index = 0; index < getters.length; index++) {
            batch.writeCell(index, getters[index].get(rows, index + 1));
        }
        batch.endRow();
        return true;
    }
}
