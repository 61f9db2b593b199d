package org.pentaho.di.trans;

import org.pentaho.di.core.Result;
import org.pentaho.di.core.exception.KettleException;
import org.pentaho.di.core.logging.LoggingObjectInterface;
import org.pentaho.di.job.Job;
import org.pentaho.di.repository.Repository;
import samovar.sidecar.CallbackException;
import samovar.userclass.VariableScope;

/** Its variables are separate from those of the steps, which copied them when they started. */
public class Trans extends VariableScope implements LoggingObjectInterface {
    private final TransMeta transMeta;
    private final Job parentJob;
    private Result result;

    public Trans(TransMeta transMeta) {
        this(transMeta, null);
    }

    public Trans(TransMeta transMeta, LoggingObjectInterface parent) {
        super(transMeta);
        this.transMeta = transMeta;
        parentJob = parent instanceof Job ? (Job) parent : null;
    }

    public String getName() {
        return transMeta.getName();
    }

    public TransMeta getTransMeta() {
        return transMeta;
    }

    /** Null if no job runs this transformation. */
    public Job getParentJob() {
        return parentJob;
    }

    public Repository getRepository() {
        return null;
    }

    /** Returns when the transformation has ended. */
    public void execute(String[] arguments) throws KettleException {
        if (arguments != null && arguments.length > 0)
            throw new KettleException("positional arguments are not supported; use setParameterValue");
        try {
            result = transMeta.run(this);
        } catch (CallbackException error) {
            throw new KettleException(error);
        }
    }

    public void waitUntilFinished() {}

    /** Null before {@link #execute}. */
    public Result getResult() {
        return result;
    }

    public int getErrors() {
        return result == null ? 0 : (int) result.getNrErrors();
    }
}
