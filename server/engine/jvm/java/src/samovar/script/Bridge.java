package samovar.script;

import java.lang.ref.PhantomReference;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Date;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.mozilla.javascript.Context;
import org.mozilla.javascript.NativeArray;
import org.mozilla.javascript.ScriptRuntime;
import org.mozilla.javascript.Scriptable;
import org.mozilla.javascript.ScriptableObject;
import org.mozilla.javascript.Undefined;
import org.mozilla.javascript.Wrapper;
import samovar.sidecar.CallbackException;
import samovar.sidecar.Channel;
import samovar.sidecar.Decoder;
import samovar.sidecar.Encoder;

/** Exchanges JavaScript values and calls with Samovar, in the encoding that the script crate's rhino module defines. */
final class Bridge {
    /** The indexes of {@code operations} in js/remote.js. */
    enum Operation { LIST_GLOBALS, GET, CALL, TO_PRIMITIVE, LIST_ROW_VALUES }

    private static final int UNDEFINED = 0;
    private static final int PRIMITIVE = 1;
    private static final int WRAPPER = 2;
    private static final int JAVA_VALUE = 3;
    private static final int ARRAY = 4;
    private static final int OBJECT = 5;
    private static final int FUNCTION = 6;
    private static final int DATE = 7;
    /** An array at this depth, which may contain itself, is sent as text. */
    private static final int MAX_ARRAY_DEPTH = 8;

    private final Channel channel;
    private final Context context;
    private final Scriptable scope;
    private final ReferenceQueue<RemoteObject> collectedProxies = new ReferenceQueue<>();
    private final Map<Reference<RemoteObject>, Integer> handles = new HashMap<>();
    /** The outcomes of the script runs that have ended since the last message. */
    private final Encoder outcomes = new Encoder();
    private int outcomeCount;

    Bridge(Channel channel, Context context, Scriptable scope) {
        this.channel = channel;
        this.context = context;
        this.scope = scope;
    }

    /** Queues the outcome of one script run for the next message. */
    void addOutcome(Encoder outcome) {
        outcomes.writeSection(outcome);
        outcomeCount++;
    }

    int getPendingByteCount() {
        return outcomes.size();
    }

    /** Starts a callback or a response. */
    Encoder drainOutcomes(Encoder message) {
        message.writeInt(outcomeCount).append(outcomes);
        outcomes.clear();
        outcomeCount = 0;
        return message;
    }

    /** Runs {@code operation} in Samovar, and then the scripts that it loaded. An error is thrown to the script. */
    Object invoke(Operation operation, Object... arguments) {
        // Converting an argument can run script code, which may call back too.
        Encoder encodedArguments = new Encoder();
        writeValue(encodedArguments, arguments);
        Encoder callback = drainOutcomes(new Encoder()).writeByte(operation.ordinal()).append(encodedArguments);
        writeValue(callback, takeReleasedHandles());
        Decoder reply;
        try {
            reply = channel.call(callback);
        } catch (CallbackException error) {
            throw ScriptRuntime.constructError("Error", error.getMessage());
        }
        Object result = readValue(reply);
        for (int count = reply.readInt(); count > 0; count--) {
            String name = reply.readString();
            context.evaluateString(scope, reply.readString(), name, 1, null);
        }
        return result;
    }

    private Object[] takeReleasedHandles() {
        List<Integer> released = new ArrayList<>();
        for (Reference<?> proxy = collectedProxies.poll(); proxy != null; proxy = collectedProxies.poll())
            released.add(handles.remove(proxy));
        return released.toArray();
    }

    private Object readValue(Decoder input) {
        int tag = input.readByte();
        switch (tag) {
            case UNDEFINED: return Undefined.instance;
            case PRIMITIVE: return input.readValue();
            case WRAPPER: return Context.toObject(input.readValue(), scope);
            case JAVA_VALUE: return context.getWrapFactory().wrap(context, scope, input.readValue(), null);
            case ARRAY:
                Object[] elements = new Object[input.readInt()];
                for (int index = 0; index < elements.length; index++) elements[index] = readValue(input);
                return context.newArray(scope, elements);
            default:
                int handle = input.readInt();
                RemoteObject proxy = tag == FUNCTION
                        ? new RemoteObject.RemoteFunction(this, handle, scope)
                        : new RemoteObject(this, handle, scope, ScriptableObject.getObjectPrototype(scope));
                handles.put(new PhantomReference<>(proxy, collectedProxies), handle);
                return proxy;
        }
    }

    void writeValue(Encoder output, Object value) {
        writeValue(output, value, 0);
    }

    private void writeValue(Encoder output, Object value, int depth) {
        if (value instanceof Undefined || value == Scriptable.NOT_FOUND) {
            output.writeByte(UNDEFINED);
        } else if (value instanceof RemoteObject) {
            output.writeByte(OBJECT).writeInt(((RemoteObject) value).handle);
        } else if (value instanceof Wrapper) {
            Object content = ((Wrapper) value).unwrap();
            if (content instanceof Object[]) {
                writeValue(output, context.newArray(scope, wrapAll((Object[]) content)), depth);
            } else {
                output.writeByte(JAVA_VALUE).writeValue(toKettleValue(content));
            }
        } else if (value instanceof Object[] || value instanceof NativeArray && depth < MAX_ARRAY_DEPTH) {
            Object[] elements = value instanceof Object[] ? (Object[]) value : context.getElements((Scriptable) value);
            output.writeByte(ARRAY).writeInt(elements.length);
            for (Object element : elements) writeValue(output, element, depth + 1);
        } else if (value instanceof Scriptable) {
            switch (((Scriptable) value).getClassName()) {
                case "Date": output.writeByte(DATE).writeValue(Context.toNumber(value)); break;
                case "Number": output.writeByte(WRAPPER).writeValue(Context.toNumber(value)); break;
                case "Boolean": output.writeByte(WRAPPER).writeValue(Context.toNumber(value) != 0); break;
                default: output.writeByte(WRAPPER).writeValue(Context.toString(value));
            }
        } else if (value instanceof Number) {
            output.writeByte(PRIMITIVE).writeValue(((Number) value).doubleValue());
        } else {
            output.writeByte(PRIMITIVE).writeValue(toKettleValue(value));
        }
    }

    private Object[] wrapAll(Object[] values) {
        Object[] wrapped = new Object[values.length];
        for (int index = 0; index < values.length; index++)
            wrapped[index] = context.getWrapFactory().wrap(context, scope, values[index], null);
        return wrapped;
    }

    /** Converts a Java object to the class of a field type. Text stands for an object that has no such type. */
    private static Object toKettleValue(Object value) {
        if (value == null || value instanceof Boolean || value instanceof Date || value instanceof byte[]) return value;
        if (value instanceof BigDecimal) return value;
        if (value instanceof BigInteger) return new BigDecimal((BigInteger) value);
        if (value instanceof Double || value instanceof Float) return ((Number) value).doubleValue();
        return value instanceof Number ? (Object) ((Number) value).longValue() : value.toString();
    }
}
