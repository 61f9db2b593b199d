package org.pentaho.di.core.row.value;

public class ValueMetaTimestamp extends ValueMetaBase {
    public ValueMetaTimestamp() {
        this(null);
    }

    public ValueMetaTimestamp(String name) {
        this(name, -1, -1);
    }

    public ValueMetaTimestamp(String name, int length, int precision) {
        super(name, TYPE_TIMESTAMP, length, precision);
    }
}
