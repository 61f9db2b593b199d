package org.pentaho.di.core;

import samovar.sidecar.Decoder;

/** The result of a transformation or job that a class has run. */
public class Result {
    private final boolean isSuccess;
    private final long errorCount;
    private final long inputCount;
    private final long outputCount;
    private final long readCount;
    private final long writtenCount;
    private final long updatedCount;
    private final long rejectedCount;

    /** Not part of Kettle's API. */
    public Result(Decoder reply) {
        isSuccess = reply.readBoolean();
        errorCount = reply.readLong();
        inputCount = reply.readLong();
        outputCount = reply.readLong();
        readCount = reply.readLong();
        writtenCount = reply.readLong();
        updatedCount = reply.readLong();
        rejectedCount = reply.readLong();
    }

    public boolean getResult() {
        return isSuccess;
    }

    public long getNrErrors() {
        return errorCount;
    }

    public long getNrLinesInput() {
        return inputCount;
    }

    public long getNrLinesOutput() {
        return outputCount;
    }

    public long getNrLinesRead() {
        return readCount;
    }

    public long getNrLinesWritten() {
        return writtenCount;
    }

    public long getNrLinesUpdated() {
        return updatedCount;
    }

    public long getNrLinesRejected() {
        return rejectedCount;
    }
}
