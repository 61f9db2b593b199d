package samovar.sidecar;

import java.math.BigDecimal;
import java.net.InetAddress;
import java.sql.Timestamp;
import java.util.Date;

/** Kettle's value types, with Kettle's numeric IDs and the classes that represent them. */
public enum ValueType {
    NONE(0, "None", Void.class),
    NUMBER(1, "Number", Double.class),
    STRING(2, "String", String.class),
    TIMESTAMP(9, "Timestamp", Timestamp.class),
    DATE(3, "Date", Date.class),
    BOOLEAN(4, "Boolean", Boolean.class),
    INTEGER(5, "Integer", Long.class),
    BIG_NUMBER(6, "BigNumber", BigDecimal.class),
    BINARY(8, "Binary", byte[].class),
    INTERNET_ADDRESS(10, "Internet Address", InetAddress.class);

    private static final ValueType[] ALL = values();

    public final int id;
    public final String title;
    public final Class<?> javaClass;

    ValueType(int id, String title, Class<?> javaClass) {
        this.id = id;
        this.title = title;
        this.javaClass = javaClass;
    }

    public static ValueType fromId(int id) {
        for (ValueType type : ALL) {
            if (type.id == id) return type;
        }
        throw new IllegalArgumentException("unsupported value type " + id);
    }

    /** Returns NONE for null. */
    public static ValueType infer(Object value) {
        if (value == null) return NONE;
        for (ValueType type : ALL) {
            if (type.javaClass.isInstance(value)) return type;
        }
        throw new IllegalArgumentException("no field type holds a " + value.getClass().getName());
    }
}
