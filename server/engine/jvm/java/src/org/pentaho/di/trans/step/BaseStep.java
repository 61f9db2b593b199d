package org.pentaho.di.trans.step;

import java.util.List;
import java.util.Objects;
import org.pentaho.di.core.Const;
import org.pentaho.di.core.ResultFile;
import org.pentaho.di.core.RowSet;
import org.pentaho.di.core.exception.KettleException;
import org.pentaho.di.core.exception.KettleStepException;
import org.pentaho.di.core.logging.LoggingObjectInterface;
import org.pentaho.di.core.row.RowMetaInterface;
import org.pentaho.di.core.variables.VariableSpace;
import org.pentaho.di.trans.Trans;
import org.pentaho.di.trans.TransMeta;
import samovar.sidecar.LogLevel;
import samovar.userclass.Counters;
import samovar.userclass.Host;
import samovar.userclass.StepState;

/** The methods that a user's class can call both on itself and on {@code parent}. */
public abstract class BaseStep implements VariableSpace, LoggingObjectInterface {
    private final StepState step;

    protected BaseStep(StepState step) {
        this.step = step;
    }

    protected BaseStep(BaseStep parent) {
        this(parent.step);
    }

    public Object[] getRow() throws KettleException {
        return step.input.readRow();
    }

    public Object[] getRowFrom(RowSet source) throws KettleStepException {
        return step.input.readRowFrom(source);
    }

    /** Null until {@link #getRow} has returned a row. */
    public RowMetaInterface getInputRowMeta() {
        return step.input.fields;
    }

    public void setInputRowMeta(RowMetaInterface fields) {
        step.input.fields = fields;
    }

    public RowSet findInputRowSet(String stepName) throws KettleStepException {
        return step.input.findRowSet(stepName);
    }

    public List<RowSet> getInputRowSets() {
        return step.input.listRowSets();
    }

    public RowSet findOutputRowSet(String stepName) throws KettleStepException {
        return step.output.findRowSet(stepName);
    }

    public void putRow(RowMetaInterface fields, Object[] row) throws KettleStepException {
        step.output.writeRow(fields, row, null);
    }

    public void putRowTo(RowMetaInterface fields, Object[] row, RowSet target) throws KettleStepException {
        step.output.writeRow(fields, row, Objects.requireNonNull(target, "the target row set is null"));
    }

    public void putError(RowMetaInterface fields, Object[] row, long errorCount, String descriptions, String fieldNames,
            String codes) throws KettleStepException {
        step.output.writeErrorRow(fields, row, errorCount, descriptions, fieldNames, codes);
    }

    public void addResultFile(ResultFile file) {
        String url = file.getFile().getName().getURI();
        step.host.call(Host.Callback.ADD_RESULT_FILE.encode()
                               .writeInt(file.getType())
                               .writeString(url)
                               .writeString(file.getComment()));
    }

    /** The output ends when the step does. */
    public void setOutputDone() {
        step.output.flush();
    }

    public void stopAll() {
        step.isStopRequested = true;
    }

    public boolean isStopped() {
        return step.isStopped();
    }

    public long getErrors() {
        return step.errorCount;
    }

    /** A positive {@code errorCount} fails the step when it ends. */
    public void setErrors(long errorCount) {
        step.errorCount = errorCount;
    }

    public String getStepname() {
        return step.stepMeta.getName();
    }

    public int getCopy() {
        return step.copyIndex;
    }

    public int getUniqueStepNrAcrossSlaves() {
        return getCopy();
    }

    public int getUniqueStepCountAcrossSlaves() {
        return step.stepMeta.getCopies();
    }

    public String getPartitionID() {
        return getVariable("Internal.Step.Partition.ID");
    }

    public StepMeta getStepMeta() {
        return step.stepMeta;
    }

    public Trans getTrans() {
        return step.trans;
    }

    public TransMeta getTransMeta() {
        return step.trans.getTransMeta();
    }

    /** Samovar reports progress itself. */
    public boolean checkFeedback(long rowCount) {
        return false;
    }

    @Override
    public String getVariable(String name) {
        return step.variables.getVariable(name);
    }

    @Override
    public void setVariable(String name, String value) {
        step.variables.setVariable(name, value);
    }

    @Override
    public String[] listVariables() {
        return step.variables.listVariables();
    }

    @Override
    public String environmentSubstitute(String text) {
        return step.variables.environmentSubstitute(text);
    }

    public void logError(String text) {
        step.lastLoggedError = text;
        step.host.log(LogLevel.ERROR, text);
    }

    public void logError(String text, Throwable cause) {
        logError(text + ": " + step.describeException(cause));
        logDetailed(Const.getStackTracker(cause));
    }

    public void logMinimal(String text) {
        step.host.log(LogLevel.MINIMAL, text);
    }

    public void logBasic(String text) {
        step.host.log(LogLevel.BASIC, text);
    }

    public boolean isBasic() {
        return step.host.isLogged(LogLevel.BASIC);
    }

    public void logDetailed(String text) {
        step.host.log(LogLevel.DETAILED, text);
    }

    public boolean isDetailed() {
        return step.host.isLogged(LogLevel.DETAILED);
    }

    public void logDebug(String text) {
        step.host.log(LogLevel.DEBUG, text);
    }

    public boolean isDebug() {
        return step.host.isLogged(LogLevel.DEBUG);
    }

    public void logRowlevel(String text) {
        step.host.log(LogLevel.ROW_LEVEL, text);
    }

    public boolean isRowLevel() {
        return step.host.isLogged(LogLevel.ROW_LEVEL);
    }

    public long getLinesInput() {
        return step.counters.get(Counters.INPUT);
    }

    public long incrementLinesInput() {
        return step.counters.add(Counters.INPUT, 1);
    }

    public void setLinesInput(long count) {
        step.counters.add(Counters.INPUT, count - getLinesInput());
    }

    public long getLinesOutput() {
        return step.counters.get(Counters.OUTPUT);
    }

    public long incrementLinesOutput() {
        return step.counters.add(Counters.OUTPUT, 1);
    }

    public void setLinesOutput(long count) {
        step.counters.add(Counters.OUTPUT, count - getLinesOutput());
    }

    public long getLinesRead() {
        return step.counters.get(Counters.READ);
    }

    public long incrementLinesRead() {
        return step.counters.add(Counters.READ, 1);
    }

    public void setLinesRead(long count) {
        step.counters.add(Counters.READ, count - getLinesRead());
    }

    public long getLinesWritten() {
        return step.counters.get(Counters.WRITTEN);
    }

    public long incrementLinesWritten() {
        return step.counters.add(Counters.WRITTEN, 1);
    }

    public void setLinesWritten(long count) {
        step.counters.add(Counters.WRITTEN, count - getLinesWritten());
    }

    public long getLinesUpdated() {
        return step.counters.get(Counters.UPDATED);
    }

    public long incrementLinesUpdated() {
        return step.counters.add(Counters.UPDATED, 1);
    }

    public void setLinesUpdated(long count) {
        step.counters.add(Counters.UPDATED, count - getLinesUpdated());
    }

    public long getLinesRejected() {
        return step.counters.get(Counters.REJECTED);
    }

    public long incrementLinesRejected() {
        return step.counters.add(Counters.REJECTED, 1);
    }

    public void setLinesRejected(long count) {
        step.counters.add(Counters.REJECTED, count - getLinesRejected());
    }

    public long getLinesSkipped() {
        return step.counters.get(Counters.SKIPPED);
    }

    public long incrementLinesSkipped() {
        return step.counters.add(Counters.SKIPPED, 1);
    }

    public void setLinesSkipped(long count) {
        step.counters.add(Counters.SKIPPED, count - getLinesSkipped());
    }

    @Override
    public String toString() {
        return getStepname() + "." + getCopy();
    }
}
