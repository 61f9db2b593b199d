package org.pentaho.di.core.row;

import org.pentaho.di.core.row.value.ValueMetaBase;
import org.pentaho.di.core.row.value.ValueMetaFactory;

public class ValueMeta extends ValueMetaBase {
    public ValueMeta() {
        this(null);
    }

    public ValueMeta(String name) {
        this(name, TYPE_NONE);
    }

    public ValueMeta(String name, int type) {
        super(name, type);
    }

    public ValueMeta(String name, int type, int length, int precision) {
        super(name, type, length, precision);
    }

    public static String getTypeDesc(int type) {
        return ValueMetaFactory.getValueMetaName(type);
    }

    public static int getType(String typeName) {
        return ValueMetaFactory.getIdForValueMeta(typeName);
    }
}
