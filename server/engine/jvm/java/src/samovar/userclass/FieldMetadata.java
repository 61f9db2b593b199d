package samovar.userclass;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.sql.Timestamp;
import java.util.Date;
import java.util.EnumMap;
import java.util.Map;
import org.pentaho.di.core.Const;
import org.pentaho.di.core.exception.KettleValueException;
import org.pentaho.di.core.row.RowMeta;
import org.pentaho.di.core.row.RowMetaInterface;
import org.pentaho.di.core.row.ValueMetaInterface;
import org.pentaho.di.core.row.value.ValueMetaFactory;
import samovar.sidecar.Decoder;
import samovar.sidecar.Encoder;
import samovar.sidecar.ValueType;

/** The state behind a {@code ValueMetaInterface}. Call {@link #edit} to change it. */
public final class FieldMetadata implements Cloneable {
    public String name;
    public ValueType type;
    public int length;
    public int precision;
    public String mask;
    public String decimalSymbol;
    public String groupingSymbol;
    public String currencySymbol;
    public int trimType;
    public String origin;
    public String comments;
    private boolean isPadded;
    /** The Date values are {@code java.sql.Timestamp} objects, as they are after a database step. */
    private boolean holdsTimestamps;
    /** Samovar's serialization of the field, which carries the attributes that Java code cannot change. */
    private String serializedField;
    private Map<ValueType, Converter> converters;

    public FieldMetadata(String name, ValueType type, int length, int precision) {
        this.name = name;
        this.type = type;
        this.length = length;
        this.precision = precision;
        if (type == ValueType.INTEGER) mask = "####0;-####0";
        if (type == ValueType.NUMBER) mask = "####0.0#########;-####0.0#########";
        if (type == ValueType.BIG_NUMBER) mask = "######0.0###################;-######0.0###################";
    }

    static RowMetaInterface readFields(Decoder input) {
        RowMetaInterface fields = new RowMeta();
        for (int count = input.readInt(); count > 0; count--) {
            ValueMetaInterface field = ValueMetaFactory.createValueMeta(
                    input.readString(), input.readByte(), input.readInt(), input.readInt());
            field.getMetadata().readAttributes(input);
            fields.addValueMeta(field);
        }
        return fields;
    }

    private void readAttributes(Decoder input) {
        trimType = input.readByte();
        mask = Const.NVL(input.readString(), null);
        decimalSymbol = Const.NVL(input.readString(), null);
        groupingSymbol = Const.NVL(input.readString(), null);
        currencySymbol = Const.NVL(input.readString(), null);
        origin = Const.NVL(input.readString(), null);
        comments = Const.NVL(input.readString(), null);
        serializedField = input.readString();
        isPadded = input.readBoolean();
        holdsTimestamps = input.readBoolean();
    }

    Encoder write(Encoder output) {
        output.writeString(name).writeByte(type.id).writeInt(length).writeInt(precision).writeByte(trimType);
        output.writeString(mask).writeString(decimalSymbol).writeString(groupingSymbol).writeString(currencySymbol);
        return output.writeString(origin).writeString(comments).writeString(serializedField);
    }

    /** Discards the conversions that depend on the current attributes. */
    public FieldMetadata edit() {
        converters = null;
        return this;
    }

    @Override
    public FieldMetadata clone() {
        try {
            return ((FieldMetadata) super.clone()).edit();
        } catch (CloneNotSupportedException impossible) {
            throw new AssertionError(impossible);
        }
    }

    public Object copyValue(Object value) {
        if (value instanceof byte[]) return ((byte[]) value).clone();
        if (type == ValueType.DATE && value instanceof Date) return new Date(((Date) value).getTime());
        return value instanceof Date ? ((Date) value).clone() : value;
    }

    /** Whether {@link #fromCell} changes any value. */
    boolean needsAdaptation() {
        return type == ValueType.INTERNET_ADDRESS || type == ValueType.DATE && holdsTimestamps;
    }

    /** Returns the object that Kettle holds for a decoded cell of this field. */
    Object fromCell(Object cell) {
        if (cell == null || !needsAdaptation()) return cell;
        return type == ValueType.DATE ? new Timestamp(((Date) cell).getTime()) : parseAddress((String) cell);
    }

    /** Samovar sends only literal addresses, so this does not query DNS. */
    static InetAddress parseAddress(String text) {
        try {
            return InetAddress.getByName(text);
        } catch (UnknownHostException error) {
            throw new IllegalArgumentException("invalid Internet address " + text, error);
        }
    }

    /** Returns {@code value} as the class that the encoder expects. As in Kettle, a String field takes any object. */
    Object toCell(Object value) {
        if (value == null) return null;
        switch (type) {
            case STRING: return value.toString();
            case INTERNET_ADDRESS:
                return value instanceof InetAddress ? ((InetAddress) value).getHostAddress()
                                                    : requireClass(value, String.class);
            case NONE: return requireClass(value, String.class);
            case TIMESTAMP: return requireClass(value, Date.class);
            default: return requireClass(value, type.javaClass);
        }
    }

    private Object requireClass(Object value, Class<?> expectedClass) {
        if (expectedClass.isInstance(value)) return value;
        throw new ClassCastException("the " + type.title + " field \"" + name + "\" holds a "
                + value.getClass().getTypeName() + "; set it to a " + expectedClass.getTypeName());
    }

    /** Converts one of this field's values, as Kettle's {@code getString}, {@code getInteger} and so on do. */
    public Object convert(Object value, ValueType targetType) throws KettleValueException {
        Object cell;
        try {
            cell = toCell(value);
        } catch (ClassCastException mismatch) {
            throw new KettleValueException(mismatch.getMessage());
        }
        if (targetType == ValueType.STRING) {
            if (!isPadded && (cell == null || type == targetType && trimType == 0)) return cell;
        } else if (cell == null
                || targetType.javaClass.isInstance(value) && (type == targetType || cell instanceof Date)) {
            return value;
        }
        if (converters == null) converters = new EnumMap<>(ValueType.class);
        if (!converters.containsKey(targetType)) converters.put(targetType, new Converter(this, targetType));
        return converters.get(targetType).convert(cell);
    }
}
