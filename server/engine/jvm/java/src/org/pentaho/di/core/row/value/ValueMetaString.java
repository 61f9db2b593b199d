package org.pentaho.di.core.row.value;

public class ValueMetaString extends ValueMetaBase {
    public ValueMetaString() {
        this(null);
    }

    public ValueMetaString(String name) {
        this(name, -1, -1);
    }

    public ValueMetaString(String name, int length, int precision) {
        super(name, TYPE_STRING, length, precision);
    }
}
