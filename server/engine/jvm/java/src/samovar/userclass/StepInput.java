package samovar.userclass;

import java.util.ArrayList;
import java.util.List;
import org.pentaho.di.core.RowSet;
import org.pentaho.di.core.row.RowMetaInterface;
import samovar.sidecar.Decoder;

/** The input streams of a step copy. */
public final class StepInput {
    /** The fields of the rows that {@link #readRow} returns. */
    public RowMetaInterface fields;
    InputRowSet lastFetchedRowSet;
    private final StepState step;
    private final InputRowSet mainRowSet;
    private final List<InputRowSet> upstreamRowSets = new ArrayList<>();
    private boolean hasMainInput;

    StepInput(StepState step, Decoder settings) {
        this.step = step;
        mainRowSet = new InputRowSet(step, 0, null, false);
        for (int count = settings.readInt(); count > 0; count--) {
            InputRowSet rowSet =
                    new InputRowSet(step, upstreamRowSets.size() + 1, settings.readString(), settings.readBoolean());
            upstreamRowSets.add(rowSet);
            hasMainInput |= !rowSet.isInfo;
        }
    }

    /** Reads info steps only if there is no other input. */
    public synchronized Object[] readRow() {
        Object[] row = hasMainInput ? readMainRow(mainRowSet) : null;
        for (int index = 0; row == null && index < upstreamRowSets.size(); index++) {
            InputRowSet rowSet = upstreamRowSets.get(index);
            if (!hasMainInput || !rowSet.isInfo && rowSet.hasBufferedRows()) row = readMainRow(rowSet);
        }
        return row;
    }

    private Object[] readMainRow(InputRowSet rowSet) {
        Object[] row = readRowFrom(rowSet);
        if (row != null && fields == null) fields = rowSet.getRowMeta();
        return row;
    }

    public synchronized Object[] readRowFrom(RowSet source) {
        return step.isStopRequested ? null : ((InputRowSet) source).readRow();
    }

    /** Returns null if no enabled hop comes from that step. */
    public RowSet findRowSet(String stepName) {
        for (InputRowSet rowSet : upstreamRowSets) {
            if (rowSet.getOriginStepName().equalsIgnoreCase(stepName)) return rowSet;
        }
        return null;
    }

    public List<RowSet> listRowSets() {
        return new ArrayList<>(upstreamRowSets);
    }

    /** Returns null if no enabled hop comes from that step. */
    public RowMetaInterface resolveFields(String stepName) {
        InputRowSet rowSet = (InputRowSet) findRowSet(stepName);
        return rowSet == null ? null : rowSet.resolveFields();
    }

    /** Returns null if there is no main input. */
    RowMetaInterface resolveMainFields() {
        return hasMainInput ? mainRowSet.resolveFields() : null;
    }
}
