package samovar.sidecar;

/**
 * Builds a column batch row by row. A cell that is not written is marked as unchanged from the input. Samovar ignores
 * the cells of a last row that was not ended.
 */
public final class BatchWriter {
    /** The engine's limit on the values of a batch. One row may exceed it. */
    private static final int MAX_BATCH_BYTES = 4 << 20;

    private static final int UNCHANGED_CELL = 2;

    public final ValueType[] types;
    private final Encoder[] columns;
    private final int[] cellCounts;
    private int rowCount;
    private long byteCount;

    public BatchWriter(ValueType[] types) {
        this.types = types;
        columns = new Encoder[types.length];
        cellCounts = new int[types.length];
        for (int index = 0; index < columns.length; index++) columns[index] = new Encoder();
    }

    public void writeCell(int columnIndex, Object value) {
        Encoder column = markUnchangedCells(columnIndex);
        cellCounts[columnIndex] = rowCount + 1;
        int previousSize = column.size();
        byteCount += column.writeCell(types[columnIndex], value).size() - previousSize;
    }

    /** Fills the column up to the current row, and returns it. */
    private Encoder markUnchangedCells(int columnIndex) {
        int missingCount = rowCount - cellCounts[columnIndex];
        return missingCount > 0 ? columns[columnIndex].repeatByte(UNCHANGED_CELL, missingCount) : columns[columnIndex];
    }

    /** Counts bytes that are not sent, but that Samovar may have to store. */
    public void addByteCount(long count) {
        byteCount += count;
    }

    public void endRow() {
        rowCount++;
    }

    public int getRowCount() {
        return rowCount;
    }

    public boolean isFull(int maxRows) {
        return rowCount >= maxRows || byteCount >= MAX_BATCH_BYTES;
    }

    /** Moves the rows to {@code output}. */
    public void drainTo(Encoder output) {
        output.writeInt(rowCount).writeInt(columns.length);
        for (int index = 0; index < columns.length; index++) {
            output.writeByte(types[index].id).writeSection(markUnchangedCells(index));
            cellCounts[index] = 0;
            columns[index].clear();
        }
        rowCount = 0;
        byteCount = 0;
    }
}
