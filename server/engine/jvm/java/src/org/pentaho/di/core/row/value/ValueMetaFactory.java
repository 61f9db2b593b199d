package org.pentaho.di.core.row.value;

import org.pentaho.di.core.row.ValueMetaInterface;
import samovar.sidecar.ValueType;

public class ValueMetaFactory {
    public static ValueMetaInterface createValueMeta(String name, int type) {
        return createValueMeta(name, type, -1, -1);
    }

    public static ValueMetaInterface createValueMeta(String name, int type, int length, int precision) {
        switch (ValueType.fromId(type)) {
            case STRING: return new ValueMetaString(name, length, precision);
            case INTEGER: return new ValueMetaInteger(name, length, precision);
            case NUMBER: return new ValueMetaNumber(name, length, precision);
            case BIG_NUMBER: return new ValueMetaBigNumber(name, length, precision);
            case DATE: return new ValueMetaDate(name, length, precision);
            case TIMESTAMP: return new ValueMetaTimestamp(name, length, precision);
            case BOOLEAN: return new ValueMetaBoolean(name, length, precision);
            case BINARY: return new ValueMetaBinary(name, length, precision);
            case INTERNET_ADDRESS: return new ValueMetaInternetAddress(name, length, precision);
            default: return new ValueMetaBase(name, type, length, precision);
        }
    }

    public static String getValueMetaName(int type) {
        return ValueType.fromId(type).title;
    }

    public static int getIdForValueMeta(String typeName) {
        for (ValueType type : ValueType.values()) {
            if (type.title.equalsIgnoreCase(typeName)) return type.id;
        }
        return ValueMetaInterface.TYPE_NONE;
    }
}
