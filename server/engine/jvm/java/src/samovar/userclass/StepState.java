package samovar.userclass;

import java.lang.reflect.InvocationTargetException;
import java.sql.SQLException;
import java.util.Set;
import org.pentaho.di.core.Const;
import org.pentaho.di.core.exception.KettleException;
import org.pentaho.di.job.Job;
import org.pentaho.di.trans.Trans;
import org.pentaho.di.trans.TransMeta;
import org.pentaho.di.trans.step.StepMeta;
import samovar.sidecar.CallbackException;
import samovar.sidecar.Channel;
import samovar.sidecar.Decoder;

/** The state of one step copy, which the classes of the Kettle API share. */
public final class StepState {
    /** Bounds the traversal of a chain of causes, which may be cyclic. */
    private static final int MAX_CAUSES = 8;

    public final Host host;
    public final StepMeta stepMeta;
    public final int copyIndex;
    public final Trans trans;
    public final VariableScope variables;
    public final StepInput input;
    public final StepOutput output;
    public final Counters counters = new Counters();
    public long errorCount;
    public String lastLoggedError;
    public volatile boolean isStopRequested;
    private final Set<String> classNames;

    /** Must be called on the channel's thread. */
    StepState(Channel channel, Set<String> classNames, Decoder settings) {
        this.classNames = classNames;
        host = new Host(channel, settings);
        host.bindToThread();
        variables = new VariableScope(null);
        stepMeta = new StepMeta(settings.readString(), settings.readInt(), settings.readBoolean());
        copyIndex = settings.readInt();
        TransMeta transMeta = new TransMeta(variables, settings.readString(), settings.readOptionalString());
        int jobCount = settings.readInt();
        trans = new Trans(transMeta, jobCount == 0 ? null : new Job(variables, 1, jobCount));
        input = new StepInput(this, settings);
        output = new StepOutput(this, settings);
    }

    public boolean isStopped() {
        return isStopRequested || host.channel.isCancelled();
    }

    /** Returns the innermost line of user code that threw, and the messages of {@code error} and its causes. */
    public String describeException(Throwable error) {
        String location = "";
        StringBuilder messages = new StringBuilder();
        Throwable cause = error;
        for (int depth = 0; cause != null && depth < MAX_CAUSES; depth++, cause = cause.getCause()) {
            if (cause instanceof InvocationTargetException) continue;
            location = Const.NVL(findLocation(cause), location);
            String message = cause instanceof KettleException ? ((KettleException) cause).getSuperMessage()
                    : cause instanceof CallbackException || cause instanceof SQLException ? cause.getMessage()
                                                                                          : cause.toString();
            if (message != null && messages.indexOf(message) < 0)
                messages.append(messages.length() == 0 ? "" : ": ").append(message);
        }
        return location + (messages.length() == 0 && error != null ? error.getClass().getName() : messages);
    }

    private String findLocation(Throwable error) {
        for (StackTraceElement frame : error.getStackTrace()) {
            String className = frame.getClassName().split("\\$")[0];
            if (classNames.contains(className)) return "class " + className + ", line " + frame.getLineNumber() + ": ";
        }
        return null;
    }
}
