package samovar.userclass;

import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.pentaho.di.core.variables.VariableSpace;
import samovar.sidecar.Encoder;

/** The step's initial variables, with the assignments made on one object of the Kettle API. */
public class VariableScope implements VariableSpace {
    private static final int MAX_CACHED_SUBSTITUTIONS = 1000;

    private final Host host = Host.getCurrent();
    /** A null value is a removed variable. */
    private final Map<String, String> overrides = new HashMap<>();
    /** Substitution is a callback, and classes call {@code getParameter} for every row. */
    private final Map<String, String> substitutions = new HashMap<>();

    /** Copies the variables of {@code source}, which may be null. */
    protected VariableScope(VariableSpace source) {
        if (source != null) shareVariablesWith(source);
    }

    /** Copies the variables of {@code source}. */
    public final synchronized void shareVariablesWith(VariableSpace source) {
        for (String name : source.listVariables()) {
            String value = source.getVariable(name);
            if (!value.equals(host.variables.getProperty(name))) overrides.put(name, value);
        }
        substitutions.clear();
    }

    @Override
    public synchronized String getVariable(String name) {
        return name == null || overrides.containsKey(name) ? overrides.get(name) : host.variables.getProperty(name);
    }

    @Override
    public synchronized void setVariable(String name, String value) {
        overrides.put(Objects.requireNonNull(name, "the variable name is null"), value);
        substitutions.clear();
    }

    /** A parameter is a variable. */
    public String getParameterValue(String name) {
        return getVariable(name);
    }

    public void setParameterValue(String name, String value) {
        setVariable(name, value);
    }

    /** Has no effect: a value applies as soon as it is set. */
    public void activateParameters() {}

    @Override
    public synchronized String[] listVariables() {
        Set<String> names = new HashSet<>(host.variables.stringPropertyNames());
        for (Map.Entry<String, String> override : overrides.entrySet()) {
            if (override.getValue() == null) {
                names.remove(override.getKey());
            } else {
                names.add(override.getKey());
            }
        }
        return names.toArray(new String[0]);
    }

    @Override
    public synchronized String environmentSubstitute(String text) {
        if (text == null || text.indexOf('$') < 0 && text.indexOf('%') < 0) return text;
        if (substitutions.size() > MAX_CACHED_SUBSTITUTIONS) substitutions.clear();
        if (!substitutions.containsKey(text)) {
            substitutions.put(
                    text, host.call(writeOverrides(Host.Callback.SUBSTITUTE.encode()).writeString(text)).readString());
        }
        return substitutions.get(text);
    }

    /** Not part of Kettle's API. */
    public synchronized Encoder writeOverrides(Encoder output) {
        output.writeInt(overrides.size());
        for (Map.Entry<String, String> override : overrides.entrySet())
            output.writeString(override.getKey()).writeValue(override.getValue());
        return output;
    }
}
