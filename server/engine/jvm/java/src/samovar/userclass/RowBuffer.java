package samovar.userclass;

import java.util.Objects;
import org.pentaho.di.core.exception.KettleStepException;
import org.pentaho.di.core.row.RowMetaInterface;
import samovar.sidecar.BatchWriter;
import samovar.sidecar.Encoder;
import samovar.sidecar.ValueType;

/** Rows of one layout that have not been sent yet, each with the values that route it. */
final class RowBuffer {
    private final Encoder routing = new Encoder();
    /** For each row, the index of the input row that its unchanged cells refer to. */
    private final Encoder sourceIndexes = new Encoder();
    /** The object that user code last passed, and a snapshot of the fields of the buffered rows. */
    private RowMetaInterface lastRowMeta;
    private FieldMetadata[] fields = new FieldMetadata[0];
    private boolean areFieldsSent;
    private BatchWriter batch = new BatchWriter(new ValueType[0]);
    /** The input layout for which {@link #isComparable} was computed. */
    private ValueType[] sourceTypes;
    private boolean[] isComparable;
    private int lastSourceIndex = -1;
    /** Scratch space for the row that is being added. */
    private Object[] changedCells;
    private int[] changedColumns;

    /** Whether rows of {@code rowMeta} have the layout of the buffered rows. */
    boolean accepts(RowMetaInterface rowMeta) {
        if (lastRowMeta == null || rowMeta.size() != fields.length) return false;
        if (rowMeta == lastRowMeta) return true;
        for (int index = 0; index < fields.length; index++) {
            FieldMetadata field = rowMeta.getValueMeta(index).getMetadata();
            if (field.type != fields[index].type || !Objects.equals(field.name, fields[index].name)) return false;
        }
        lastRowMeta = rowMeta;
        return true;
    }

    /** The buffer must be empty. */
    void setLayout(RowMetaInterface rowMeta) {
        lastRowMeta = rowMeta;
        fields = new FieldMetadata[rowMeta.size()];
        sourceTypes = null;
        isComparable = new boolean[fields.length];
        changedCells = new Object[fields.length];
        changedColumns = new int[fields.length];
        ValueType[] types = new ValueType[fields.length];
        for (int index = 0; index < fields.length; index++) {
            fields[index] = rowMeta.getValueMeta(index).getMetadata().clone();
            types[index] = fields[index].type;
        }
        batch = new BatchWriter(types);
        areFieldsSent = false;
    }

    /**
     * Returns the encoder for the row's routing values. An invalid row leaves the buffer unchanged. {@code source} may
     * be null.
     */
    Encoder add(Object[] row, InputRow source) throws KettleStepException {
        if (source != null && source.types != sourceTypes) {
            sourceTypes = source.types;
            for (int index = 0; index < fields.length; index++)
                isComparable[index] = source.isComparable(index, fields[index].type);
        }
        int changedCount = 0;
        try {
            for (int index = 0; index < fields.length; index++) {
                Object value = index < row.length ? row[index] : null;
                if (source != null && isComparable[index] && source.hasCell(index, value)) continue;
                changedCells[changedCount] = fields[index].toCell(value);
                changedColumns[changedCount++] = index;
            }
        } catch (ClassCastException mismatch) {
            throw new KettleStepException(mismatch.getMessage());
        }
        for (int index = 0; index < changedCount; index++) batch.writeCell(changedColumns[index], changedCells[index]);
        int sourceIndex = source == null ? 0 : source.rowIndex;
        // The input batch bounds the unchanged cells, unless a row is repeated.
        if (source != null && sourceIndex == lastSourceIndex) batch.addByteCount(source.sumTextLengths());
        lastSourceIndex = sourceIndex;
        sourceIndexes.writeInt(sourceIndex);
        batch.endRow();
        return routing;
    }

    boolean isEmpty() {
        return batch.getRowCount() == 0;
    }

    boolean isFull(int maxRows) {
        return batch.isFull(maxRows);
    }

    void drainTo(Encoder output) {
        output.writeBoolean(!isEmpty());
        if (isEmpty()) return;
        output.writeBoolean(!areFieldsSent);
        if (!areFieldsSent) {
            output.writeInt(fields.length);
            for (FieldMetadata field : fields) field.write(output);
        }
        areFieldsSent = true;
        batch.drainTo(output.writeInt(batch.getRowCount()).append(sourceIndexes));
        sourceIndexes.clear();
        output.append(routing);
        routing.clear();
    }
}
