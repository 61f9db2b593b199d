package samovar.sidecar;

/** Reads a column batch row by row. */
public final class BatchReader {
    public final int rowCount;
    public final ValueType[] types;
    private final Decoder[] columns;

    public BatchReader(Decoder input) {
        rowCount = input.readInt();
        types = new ValueType[input.readInt()];
        columns = new Decoder[types.length];
        for (int index = 0; index < types.length; index++) {
            types[index] = ValueType.fromId(input.readByte());
            columns[index] = input.readSection();
        }
    }

    /** Returns the next value of a column. */
    public Object readCell(int columnIndex) {
        return columns[columnIndex].readCell(types[columnIndex]);
    }

    /** Returns the next {@code count} values of a column, without consuming them. */
    public Object[] peekCells(int columnIndex, int count) {
        Decoder column = columns[columnIndex].duplicate();
        Object[] cells = new Object[count];
        for (int index = 0; index < count; index++) cells[index] = column.readCell(types[columnIndex]);
        return cells;
    }

    /** Returns the next row in an array of {@code capacity} elements, which is at least the number of columns. */
    public Object[] readRow(int capacity) {
        Object[] row = new Object[capacity];
        for (int index = 0; index < columns.length; index++) row[index] = readCell(index);
        return row;
    }
}
