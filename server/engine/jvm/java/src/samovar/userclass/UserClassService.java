package samovar.userclass;

import java.util.Arrays;
import java.util.Map;
import org.pentaho.di.core.Const;
import org.pentaho.di.core.database.Database;
import org.pentaho.di.core.exception.KettleException;
import org.pentaho.di.core.exception.KettleStepException;
import org.pentaho.di.core.row.RowMetaInterface;
import org.pentaho.di.trans.steps.userdefinedjavaclass.TransformClassBase;
import org.pentaho.di.trans.steps.userdefinedjavaclass.UserDefinedJavaClass;
import org.pentaho.di.trans.steps.userdefinedjavaclass.UserDefinedJavaClassData;
import org.pentaho.di.trans.steps.userdefinedjavaclass.UserDefinedJavaClassMeta;
import samovar.sidecar.Channel;
import samovar.sidecar.Decoder;
import samovar.sidecar.Encoder;
import samovar.sidecar.LogLevel;
import samovar.sidecar.Service;

/** One copy of a User defined Java class step. The crate's user_class module documents the requests. */
public final class UserClassService implements Service {
    /** In the order of the crate's `Phase`, after the compilation. */
    private enum Operation { COMPILE, INITIALIZE, PROCESS, DISPOSE }

    private final Channel channel;
    private final UserDefinedJavaClassData data = new UserDefinedJavaClassData();
    private CompiledClasses classes;
    private StepState step;
    private UserDefinedJavaClassMeta meta;
    /** Null before initialization and after disposal. */
    private volatile TransformClassBase instance;
    private boolean isStopSignalled;

    public UserClassService(Channel channel) {
        this.channel = channel;
    }

    @Override
    public void handle(Decoder request, Encoder response) throws ClassNotFoundException {
        Operation operation = Operation.values()[request.readByte()];
        if (operation == Operation.COMPILE) {
            compile(request, response);
            return;
        }
        if (operation == Operation.INITIALIZE) step = new StepState(channel, classes.names, request);
        String failure;
        long rowNumber = 0;
        try {
            failure = operation == Operation.INITIALIZE ? initialize(request)
                    : operation == Operation.PROCESS    ? process()
                                                        : dispose();
        } catch (Throwable error) {
            channel.checkCancelled();
            failure = step.describeException(error);
            if (operation == Operation.PROCESS && step.host.lastReadRowSet != null)
                rowNumber = step.host.lastReadRowSet.getRowNumber();
            step.host.log(LogLevel.DETAILED, Const.getStackTracker(error));
        }
        // Samovar ends the initialization of a step that sends rows.
        if (operation != Operation.INITIALIZE) step.output.flush();
        if (failure == null && step.errorCount > 0)
            failure = describeReportedFailure("the class called setErrors(" + step.errorCount + ")");
        response.writeString(failure).writeLong(rowNumber).writeBoolean(step.isStopRequested);
    }

    @Override
    public void cancel() throws KettleException {
        TransformClassBase running = instance;
        if (running == null || isStopSignalled) return;
        isStopSignalled = true;
        step.host.bindToThread();
        try {
            running.stopRunning(meta, data);
            for (Database database : step.host.openDatabases) database.cancelQuery();
        } finally {
            channel.interrupt();
        }
    }

    @Override
    public void close() {
        if (step != null) dispose();
    }

    private void compile(Decoder request, Encoder response) throws ClassNotFoundException {
        try {
            classes = CompiledClasses.compile(request);
            response.writeBoolean(false);
        } catch (CompileError error) {
            response.writeBoolean(true)
                    .writeString(error.className)
                    .writeInt(error.line)
                    .writeString(error.getMessage());
        }
    }

    /** This and the next two methods return the reason for a failure, or null. */
    private String initialize(Decoder settings) throws ReflectiveOperationException, KettleException {
        meta = new UserDefinedJavaClassMeta(
                step, classes.transformClass, settings.readBoolean(), FieldMetadata.readFields(settings));
        for (Map<String, String> tags : Arrays.asList(data.parameterMap, data.infoMap, data.targetMap)) {
            for (int count = settings.readInt(); count > 0; count--)
                tags.put(settings.readString(), settings.readString());
        }
        setInputFields(FieldMetadata.readFields(settings));
        instance = classes.transformClass
                           .getConstructor(UserDefinedJavaClass.class, UserDefinedJavaClassMeta.class,
                                   UserDefinedJavaClassData.class)
                           .newInstance(new UserDefinedJavaClass(step), meta, data);
        return instance.init(meta, data) ? null : describeReportedFailure("init returned false");
    }

    private String process() throws KettleException {
        // The fields of a query or of a file may be unknown until its first row.
        RowMetaInterface actualFields =
                data.inputRowMeta != null && data.inputRowMeta.isEmpty() ? step.input.resolveMainFields() : null;
        if (actualFields != null) setInputFields(actualFields);
        TransformClassBase running = instance;
        running.initBeforeStart();
        while (!step.isStopped() && running.processRow(meta, data)) {
            if (step.output.isOverdue()) step.output.flush();
        }
        return null;
    }

    private String dispose() {
        TransformClassBase disposed = instance;
        instance = null;
        try {
            if (disposed != null) disposed.dispose(meta, data);
        } finally {
            for (Database database : step.host.openDatabases) database.abandon();
        }
        return null;
    }

    private void setInputFields(RowMetaInterface fields) throws KettleStepException {
        data.inputRowMeta = fields;
        data.outputRowMeta = meta.buildOutputFields(fields);
    }

    private String describeReportedFailure(String reason) {
        return step.lastLoggedError == null ? reason : reason + " after it logged: " + step.lastLoggedError;
    }
}
