package samovar.script;

import java.util.concurrent.CancellationException;
import org.mozilla.javascript.Context;
import org.mozilla.javascript.ContextFactory;
import org.mozilla.javascript.Function;
import org.mozilla.javascript.RhinoException;
import org.mozilla.javascript.Script;
import org.mozilla.javascript.Scriptable;
import org.mozilla.javascript.ScriptableObject;
import org.mozilla.javascript.WrappedException;
import samovar.script.Bridge.Operation;
import samovar.sidecar.Channel;
import samovar.sidecar.Decoder;
import samovar.sidecar.Encoder;
import samovar.sidecar.Service;

/**
 * Runs the scripts of one step or job entry on Rhino, in one scope. Kettle's functions and objects are proxies for
 * those in Samovar. Only the API that Rhino has had since 1.7R3, which Kettle ships, may be used.
 */
public final class ScriptService implements Service {
    private static final int DECLARE_ROWS = 0;
    private static final int RUN_SCRIPT = 1;
    private static final int INSTRUCTIONS_PER_STOP_CHECK = 10_000;
    /** Kettle's default. */
    private static final int OPTIMIZATION_LEVEL = 9;
    /** A request ends early when its outcomes reach this size. */
    private static final int MAX_OUTCOME_BYTES = 4 << 20;
    private static final String STATUS_VARIABLE = "trans_Status";

    private final Channel channel;
    private final Context context;
    private final ScriptableObject scope;
    private final Bridge bridge;
    private boolean hasGlobals;
    private RowLayout layout;
    private Script rowScript;
    /** Whether {@code trans_Status} was defined after the first row that completed. Null before that row. */
    private Boolean hasStatus;

    public ScriptService(Channel channel) {
        this.channel = channel;
        context = new ContextFactory() {
            @Override
            protected void observeInstructionCount(Context observed, int count) {
                // A script cannot catch an Error.
                if (channel.isCancelled()) throw new Error(new CancellationException("the script was stopped"));
            }
        }.enterContext();
        context.setOptimizationLevel(OPTIMIZATION_LEVEL);
        context.setInstructionObserverThreshold(INSTRUCTIONS_PER_STOP_CHECK);
        scope = context.initStandardObjects();
        bridge = new Bridge(channel, context, scope);
    }

    @Override
    public void handle(Decoder request, Encoder response) {
        if (!hasGlobals) defineGlobals();
        int kind = request.readByte();
        if (kind == DECLARE_ROWS) {
            layout = new RowLayout(request);
            String name = request.readString();
            String source = request.readString();
            recordOutcome(outcome -> rowScript = context.compileString(source, name, 1, null));
        } else if (kind == RUN_SCRIPT) {
            recordOutcome(outcome -> {
                String name = request.readString();
                String source = request.readString();
                // Kettle defines its functions after it binds the first row, so they shadow the fields.
                if (request.readBoolean()) bindRow(request, true);
                outcome.writeBoolean(Context.toBoolean(context.evaluateString(scope, source, name, 1, null)));
            });
        } else {
            runRows(request);
        }
        bridge.drainOutcomes(response);
    }

    private void defineGlobals() {
        for (Object entry : listElements(bridge.invoke(Operation.LIST_GLOBALS))) {
            Object[] nameAndValue = listElements(entry);
            scope.defineProperty((String) nameAndValue[0], nameAndValue[1], ScriptableObject.DONTENUM);
        }
        hasGlobals = true;
    }

    private Object[] listElements(Object array) {
        return context.getElements((Scriptable) array);
    }

    /**
     * Ends after a row that fails or may end the step, so that no script runs for a row that Samovar would not read.
     */
    private void runRows(Decoder request) {
        boolean[] isLast = {false};
        for (int count = request.readInt(); count > 0 && !isLast[0]; count--) {
            channel.checkCancelled();
            boolean isCompleted = recordOutcome(outcome -> isLast[0] = runRow(request, outcome) < 0);
            isLast[0] |=
                    !isCompleted && !layout.continuesAfterError || bridge.getPendingByteCount() > MAX_OUTCOME_BYTES;
        }
    }

    /** Writes the variables that Samovar reads, each after a flag for its existence, and returns the row's status. */
    private int runRow(Decoder request, Encoder outcome) {
        bindRow(request, false);
        rowScript.exec(context, scope);
        Object statusValue = scope.get(STATUS_VARIABLE, scope);
        if (hasStatus == null) hasStatus = statusValue != Scriptable.NOT_FOUND;
        int status = hasStatus && statusValue != Scriptable.NOT_FOUND ? (int) Context.toNumber(statusValue) : 0;
        outcome.writeInt(status);
        for (int index = 0; status == 0 && index < layout.resultNames.length; index++) {
            Object value = scope.get(layout.resultNames[index], scope);
            outcome.writeBoolean(value != Scriptable.NOT_FOUND);
            if (value == Scriptable.NOT_FOUND) continue;
            bridge.writeValue(outcome, layout.isTextResult[index] && value != null ? Context.toString(value) : value);
        }
        return status;
    }

    private void bindRow(Decoder request, boolean keepsFunctions) {
        Object[] row = layout.readRow(request);
        Object[] values = row;
        if (layout.isCompatible) {
            Object[] rowAndValues = listElements(bridge.invoke(Operation.LIST_ROW_VALUES));
            scope.put("row", scope, rowAndValues[0]);
            values = listElements(rowAndValues[1]);
        } else if (layout.usesRow) {
            scope.put("row", scope, Context.toObject(row, scope));
        }
        for (int index = 0; index < layout.variableNames.length; index++) {
            String name = layout.variableNames[index];
            if (keepsFunctions && scope.get(name, scope) instanceof Function) continue;
            Object value = values[layout.variableColumns[index]];
            scope.put(name, scope, value == null ? null : Context.toObject(value, scope));
        }
    }

    private interface Task {
        void run(Encoder outcome);
    }

    /** Queues true and the output of {@code task}, or false and its error message. Returns that flag. */
    private boolean recordOutcome(Task task) {
        Encoder outcome = new Encoder().writeBoolean(true);
        String failure = null;
        try {
            task.run(outcome);
        } catch (RhinoException error) {
            String cause = error instanceof WrappedException ? error.getCause().toString() : error.details();
            failure =
                    error.lineNumber() > 0 ? error.sourceName() + ", line " + error.lineNumber() + ": " + cause : cause;
        } catch (StackOverflowError error) {
            failure = "the script exceeded the JVM's stack size";
        } catch (RuntimeException | LinkageError error) {
            channel.checkCancelled();
            failure = error.toString();
        }
        bridge.addOutcome(failure == null ? outcome : new Encoder().writeBoolean(false).writeString(failure));
        return failure == null;
    }

    @Override
    public void cancel() {
        channel.interrupt();
    }

    @Override
    public void close() {
        Context.exit();
    }
}
