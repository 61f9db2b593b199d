package samovar.userclass;

import java.util.Arrays;
import java.util.List;
import org.pentaho.di.core.RowSet;
import org.pentaho.di.core.row.RowDataUtil;
import org.pentaho.di.core.row.RowMetaInterface;
import samovar.sidecar.BatchReader;
import samovar.sidecar.Decoder;

/** The rows of the main input or of one upstream step, fetched a batch at a time and decoded on demand. */
final class InputRowSet implements RowSet {
    final boolean isInfo;
    long batchNumber;
    private final StepState step;
    private final int streamIndex;
    private final String stepName;
    /** Null until they are known. User code may change this object. */
    private RowMetaInterface fields;
    /** An unchanged copy of {@link #fields}. */
    private RowMetaInterface receivedFields;
    /** The columns whose cells need {@link FieldMetadata#fromCell}. */
    private int[] adaptedColumns;
    private BatchReader batch;
    private int batchRowCount;
    private long readRowCount;
    private int nextRowIndex;
    private boolean isExhausted;

    InputRowSet(StepState step, int streamIndex, String stepName, boolean isInfo) {
        this.step = step;
        this.streamIndex = streamIndex;
        this.stepName = stepName;
        this.isInfo = isInfo;
    }

    @Override
    public RowMetaInterface getRowMeta() {
        return fields;
    }

    @Override
    public String getOriginStepName() {
        return stepName;
    }

    @Override
    public String getDestinationStepName() {
        return step.stepMeta.getName();
    }

    boolean hasBufferedRows() {
        return nextRowIndex < batchRowCount;
    }

    /** The number of the row that was read last, or 0 after the end. */
    long getRowNumber() {
        return isExhausted ? 0 : readRowCount;
    }

    /** Returns null after the last row. */
    Object[] readRow() {
        if (!hasBufferedRows() && !isExhausted) fetchBatch();
        if (!hasBufferedRows()) return null;
        step.host.lastReadRowSet = this;
        step.counters.record(Counters.READ, 1);
        Object[] row = batch.readRow(batch.types.length + RowDataUtil.OVER_ALLOCATE_SIZE);
        if (step.input.lastFetchedRowSet == this) step.output.sourceRow = new InputRow(nextRowIndex, batch.types, row);
        for (int index : adaptedColumns)
            row[index] = receivedFields.getValueMeta(index).getMetadata().fromCell(row[index]);
        nextRowIndex++;
        readRowCount++;
        return row;
    }

    /** Waits for the first row, and returns its fields, or the declared ones if there is none. */
    RowMetaInterface resolveFields() {
        if (fields != null) return fields;
        return FieldMetadata.readFields(step.host.call(Host.Callback.RESOLVE_FIELDS.encode().writeInt(streamIndex)));
    }

    /** Adds the values that {@code field} has in the buffered rows to {@code cells}. */
    void collectUnreadCells(FieldMetadata field, List<Object> cells) {
        int columnIndex = receivedFields.indexOfValue(field.name);
        if (columnIndex < 0 || receivedFields.getValueMeta(columnIndex).getType() != field.type.id) return;
        for (Object cell : batch.peekCells(columnIndex, batchRowCount - nextRowIndex))
            cells.add(field.toCell(field.fromCell(cell)));
    }

    private void fetchBatch() {
        step.output.releaseInputBatch();
        Decoder reply =
                step.host.call(Host.Callback.READ_ROWS.encode().writeInt(streamIndex).writeBoolean(fields == null));
        isExhausted = !reply.readBoolean();
        if (isExhausted) return;
        if (fields == null) {
            receivedFields = FieldMetadata.readFields(reply);
            fields = receivedFields.clone();
            adaptedColumns = new int[0];
            for (int index = 0; index < fields.size(); index++) {
                if (!fields.getValueMeta(index).getMetadata().needsAdaptation()) continue;
                adaptedColumns = Arrays.copyOf(adaptedColumns, adaptedColumns.length + 1);
                adaptedColumns[adaptedColumns.length - 1] = index;
            }
        }
        batch = new BatchReader(reply);
        batchRowCount = batch.rowCount;
        step.input.lastFetchedRowSet = this;
        nextRowIndex = 0;
        batchNumber++;
    }
}
