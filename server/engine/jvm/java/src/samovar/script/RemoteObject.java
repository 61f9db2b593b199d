package samovar.script;

import org.mozilla.javascript.Context;
import org.mozilla.javascript.Function;
import org.mozilla.javascript.ScriptRuntime;
import org.mozilla.javascript.Scriptable;
import org.mozilla.javascript.ScriptableObject;
import org.mozilla.javascript.Undefined;
import samovar.script.Bridge.Operation;

/** A proxy for one of Kettle's objects, such as {@code _step_}, which Samovar implements. */
class RemoteObject extends ScriptableObject {
    private static final long serialVersionUID = 1;

    final transient Bridge bridge;
    final int handle;

    RemoteObject(Bridge bridge, int handle, Scriptable scope, Scriptable prototype) {
        super(scope, prototype);
        this.bridge = bridge;
        this.handle = handle;
    }

    @Override
    public String getClassName() {
        return "JavaObject";
    }

    @Override
    public Object get(String name, Scriptable start) {
        Object value = super.get(name, start);
        // The properties of a function, such as apply, are those of Rhino's prototype.
        if (value == NOT_FOUND && !(this instanceof Function)) value = bridge.invoke(Operation.GET, this, name);
        return value instanceof Undefined ? NOT_FOUND : value;
    }

    @Override
    public Object getDefaultValue(Class<?> hint) {
        return bridge.invoke(Operation.TO_PRIMITIVE, this, hint == ScriptRuntime.NumberClass);
    }

    /** A proxy for one of Kettle's functions or methods. */
    static final class RemoteFunction extends RemoteObject implements Function {
        private static final long serialVersionUID = 1;

        RemoteFunction(Bridge bridge, int handle, Scriptable scope) {
            super(bridge, handle, scope, getFunctionPrototype(scope));
        }

        @Override
        public String getTypeOf() {
            return "function";
        }

        @Override
        public Object call(Context context, Scriptable scope, Scriptable receiver, Object[] arguments) {
            return bridge.invoke(Operation.CALL, this, receiver instanceof RemoteObject ? receiver : null, arguments);
        }

        @Override
        public Scriptable construct(Context context, Scriptable scope, Object[] arguments) {
            throw ScriptRuntime.constructError("TypeError", "a built-in function is not a constructor");
        }
    }
}
