package samovar.userclass;

import java.util.Arrays;
import java.util.Date;
import samovar.sidecar.ValueType;

/** The original values of a row of the last input batch. Output cells that equal them are not sent back to Samovar. */
final class InputRow {
    final int rowIndex;
    /** The same array for all rows of a batch. */
    final ValueType[] types;
    private final Object[] cells;

    InputRow(int rowIndex, ValueType[] types, Object[] row) {
        this.rowIndex = rowIndex;
        this.types = types;
        cells = Arrays.copyOf(row, types.length);
        for (int index = 0; index < types.length; index++) {
            // A class can change a Date in place.
            if (types[index] == ValueType.DATE && row[index] != null)
                cells[index] = new Date(((Date) row[index]).getTime());
        }
    }

    /** Whether {@link #hasCell} applies to a column that has {@code type} in the output. */
    boolean isComparable(int columnIndex, ValueType type) {
        // The objects of these two types are mutable too, and are not copied.
        return columnIndex < types.length && types[columnIndex] == type && type != ValueType.TIMESTAMP
                && type != ValueType.BINARY;
    }

    long sumTextLengths() {
        long length = 0;
        for (Object cell : cells) length += cell instanceof String ? ((String) cell).length() : 0;
        return length;
    }

    /** The column must be comparable. */
    boolean hasCell(int columnIndex, Object value) {
        Object cell = cells[columnIndex];
        return cell == value || cell instanceof Date && cell.equals(value);
    }
}
