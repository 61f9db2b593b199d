package org.pentaho.di.core.row.value;

public class ValueMetaInternetAddress extends ValueMetaBase {
    public ValueMetaInternetAddress() {
        this(null);
    }

    public ValueMetaInternetAddress(String name) {
        this(name, -1, -1);
    }

    public ValueMetaInternetAddress(String name, int length, int precision) {
        super(name, TYPE_INET, length, precision);
    }
}
