package samovar.jdbc;

import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.Calendar;
import java.util.TimeZone;
import samovar.sidecar.BatchReader;
import samovar.sidecar.Decoder;

/** Rows of statement parameters. */
final class Parameters {
    private final BatchReader rows;
    private final Accessor[] setters;
    private final Calendar[] calendars;

    Parameters(Decoder request) {
        rows = new BatchReader(request);
        setters = new Accessor[rows.types.length];
        for (int index = 0; index < setters.length; index++) setters[index] = Accessor.read(request);
        calendars = new Calendar[setters.length];
        for (int count = request.readInt(); count > 0; count--) {
            int index = request.readInt();
            String zoneId = request.readString();
            TimeZone zone = zoneId.isEmpty() ? TimeZone.getDefault() : TimeZone.getTimeZone(zoneId);
            calendars[index] = Calendar.getInstance(zone);
        }
    }

    int getRowCount() {
        return rows.rowCount;
    }

    void bindNextRow(PreparedStatement statement) throws SQLException {
        for (int index = 0; index < setters.length; index++) {
            setters[index].set(statement, index + 1, rows.readCell(index), calendars[index]);
        }
    }
}
