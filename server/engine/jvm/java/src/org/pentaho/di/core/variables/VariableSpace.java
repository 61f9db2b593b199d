package org.pentaho.di.core.variables;

public interface VariableSpace {
    String getVariable(String name);

    /** A null {@code value} removes the variable. */
    void setVariable(String name, String value);

    String[] listVariables();

    String environmentSubstitute(String text);

    default String getVariable(String name, String fallback) {
        String value = getVariable(name);
        return value == null ? fallback : value;
    }
}
