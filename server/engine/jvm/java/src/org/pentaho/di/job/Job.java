package org.pentaho.di.job;

import org.pentaho.di.core.Result;
import org.pentaho.di.core.logging.LoggingObjectInterface;
import org.pentaho.di.repository.Repository;
import samovar.userclass.Host;
import samovar.userclass.VariableScope;

/** A job that a class runs, or one that runs the transformation, directly or through other jobs. */
public class Job extends VariableScope implements LoggingObjectInterface {
    /** 1 for the nearest job that runs the transformation, and 0 for one that the class has created. */
    private final int level;
    private final Job parentJob;
    private JobMeta jobMeta;
    private Result result;

    /** Not part of Kettle's API. */
    public Job(VariableScope variables, int level, int jobCount) {
        super(variables);
        this.level = level;
        parentJob = level < jobCount ? new Job(variables, level + 1, jobCount) : null;
    }

    public Job(Repository repository, JobMeta jobMeta) {
        this(jobMeta, 0, 0);
        this.jobMeta = jobMeta;
    }

    public Job(Repository repository, JobMeta jobMeta, LoggingObjectInterface parent) {
        this(repository, jobMeta);
    }

    public Job getParentJob() {
        return parentJob;
    }

    /** Also sets it in the jobs between this one and the transformation. */
    @Override
    public void setVariable(String name, String value) {
        super.setVariable(name, value);
        if (level == 0) return;
        Host.getCurrent().call(
                Host.Callback.SET_JOB_VARIABLE.encode().writeInt(level).writeString(name).writeValue(value));
    }

    /** Returns when the job has ended. */
    public void start() {
        if (jobMeta == null) throw new IllegalStateException("the job is already running");
        result = jobMeta.run(this);
    }

    public void waitUntilFinished() {}

    /** Null before {@link #start}. */
    public Result getResult() {
        return result;
    }

    public int getErrors() {
        return result == null ? 0 : (int) result.getNrErrors();
    }
}
