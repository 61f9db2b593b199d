package org.pentaho.di.core.row.value;

public class ValueMetaNumber extends ValueMetaBase {
    public ValueMetaNumber() {
        this(null);
    }

    public ValueMetaNumber(String name) {
        this(name, -1, -1);
    }

    public ValueMetaNumber(String name, int length, int precision) {
        super(name, TYPE_NUMBER, length, precision);
    }
}
