package samovar.userclass;

import java.util.HashMap;
import java.util.Map;
import org.pentaho.di.core.RowSet;
import org.pentaho.di.core.exception.KettleStepException;
import org.pentaho.di.core.row.RowMetaInterface;
import samovar.sidecar.Decoder;
import samovar.sidecar.Encoder;

/** Buffers the output and error rows of a step copy, and sends them in batches. */
public final class StepOutput {
    /** A class that produces rows slowly must not hold them back until a batch is full. */
    private static final int MAX_BUFFER_TICKS = 100 / Ticker.TICK_MILLIS;
    private static final int ALL_TARGETS = -1;

    /** The row that was read last, if it is of the batch that was fetched last. */
    InputRow sourceRow;
    private final StepState step;
    private final int batchRows;
    /** How many rows one {@code putRow} writes. */
    private final int fanOut;
    /** An error row may fail the step, so no later row may be sent before it. */
    private final boolean limitsErrors;
    private final RowBuffer rows = new RowBuffer();
    private final RowBuffer errorRows = new RowBuffer();
    private final Map<String, Target> targets = new HashMap<>();
    private final Encoder callback = new Encoder();
    private int lastFlushTick = Ticker.getTickCount();
    private boolean holdsUntargetedRows;

    private final class Target implements RowSet {
        final int hopIndex;
        final String stepName;
        RowMetaInterface fields;

        Target(int hopIndex, String stepName) {
            this.hopIndex = hopIndex;
            this.stepName = stepName;
        }

        @Override
        public RowMetaInterface getRowMeta() {
            return fields;
        }

        @Override
        public String getOriginStepName() {
            return step.stepMeta.getName();
        }

        @Override
        public String getDestinationStepName() {
            return stepName;
        }
    }

    StepOutput(StepState step, Decoder settings) {
        this.step = step;
        batchRows = settings.readInt();
        fanOut = settings.readInt();
        limitsErrors = settings.readBoolean();
    }

    /** Returns null if no enabled hop leads to that step. */
    public synchronized RowSet findRowSet(String stepName) {
        if (stepName != null && !targets.containsKey(stepName)) {
            Decoder reply = step.host.call(Host.Callback.FIND_TARGET.encode().writeString(stepName));
            targets.put(stepName, reply.readBoolean() ? new Target(reply.readInt(), stepName) : null);
        }
        return targets.get(stepName);
    }

    /** A null {@code rowSet} distributes or copies the row to all downstream steps. */
    public synchronized void writeRow(RowMetaInterface fields, Object[] row, RowSet rowSet) throws KettleStepException {
        Target target = (Target) rowSet;
        // A batch is sent target by target, which would reorder rows that reach one step in both ways.
        if (holdsUntargetedRows != (target == null)) flush();
        holdsUntargetedRows = target == null;
        addRow(rows, fields, row).writeInt(target == null ? ALL_TARGETS : target.hopIndex);
        if (target != null) target.fields = fields;
        step.counters.record(Counters.WRITTEN, target == null ? fanOut : 1);
        if (rows.isFull(batchRows) || isOverdue()) flush();
    }

    public synchronized void writeErrorRow(RowMetaInterface fields, Object[] row, long errorCount, String descriptions,
            String fieldNames, String codes) throws KettleStepException {
        addRow(errorRows, fields, row)
                .writeLong(errorCount)
                .writeString(descriptions)
                .writeValue(fieldNames)
                .writeString(codes);
        step.counters.record(Counters.REJECTED, 1);
        if (limitsErrors || errorRows.isFull(batchRows)) flush();
    }

    private Encoder addRow(RowBuffer buffer, RowMetaInterface fields, Object[] row) throws KettleStepException {
        if (fields == null)
            throw new KettleStepException(
                    "the row metadata is null; getRow resets data.outputRowMeta in a step without input rows");
        if (row == null) throw new KettleStepException("the row is null");
        if (!buffer.accepts(fields)) {
            flush();
            buffer.setLayout(fields);
        }
        return buffer.add(row, sourceRow);
    }

    boolean isOverdue() {
        return Ticker.getTickCount() - lastFlushTick >= MAX_BUFFER_TICKS;
    }

    /** Sends the rows that refer to the current input batch, which Samovar is about to replace. */
    synchronized void releaseInputBatch() {
        flush();
        sourceRow = null;
    }

    public synchronized void flush() {
        if (!rows.isEmpty() || !errorRows.isEmpty() || step.counters.hasUnreportedCounts()) {
            callback.clear();
            step.counters.drainTo(callback.writeByte(Host.Callback.WRITE_ROWS.ordinal()));
            rows.drainTo(callback);
            errorRows.drainTo(callback);
            step.host.call(callback);
        }
        lastFlushTick = Ticker.getTickCount();
    }
}
