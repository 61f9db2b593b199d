package samovar.userclass;

import java.util.ArrayList;
import java.util.Date;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.pentaho.di.core.exception.KettleValueException;
import samovar.sidecar.Decoder;
import samovar.sidecar.Encoder;
import samovar.sidecar.ValueType;

/**
 * Converts a field's values through callbacks, so that masks and Kettle's conversion rules have one implementation.
 *
 * <p>A callback for each row would be slow, so once a field is converted repeatedly, one callback converts its values
 * in all remaining rows of the input batch.
 */
final class Converter {
    private final FieldMetadata field;
    private final ValueType targetType;
    private final Map<Object, Object> results = new HashMap<>();
    private boolean isRepeated;
    /** The number of the batch that {@link #results} covers. */
    private long batchNumber = -1;
    private InputRowSet batchSource;

    Converter(FieldMetadata field, ValueType targetType) {
        this.field = field;
        this.targetType = targetType;
    }

    synchronized Object convert(Object cell) throws KettleValueException {
        Object result = results.get(cell);
        if (result == null && !results.containsKey(cell)) result = requestConversion(cell);
        if (result instanceof Date) return ((Date) result).clone();
        if (result instanceof byte[]) return ((byte[]) result).clone();
        return result != null && targetType == ValueType.INTERNET_ADDRESS ? FieldMetadata.parseAddress((String) result)
                                                                          : result;
    }

    private Object requestConversion(Object cell) throws KettleValueException {
        Host host = Host.getCurrent();
        List<Object> cells = new ArrayList<>();
        cells.add(cell);
        InputRowSet source = host.lastReadRowSet;
        if (isRepeated && source != null && field.type != ValueType.BINARY
                && (source != batchSource || source.batchNumber != batchNumber)) {
            batchSource = source;
            batchNumber = source.batchNumber;
            results.clear();
            source.collectUnreadCells(field, cells);
        }
        isRepeated = true;

        Encoder callback = field.write(Host.Callback.CONVERT.encode()).writeByte(targetType.id).writeInt(cells.size());
        for (Object value : cells) callback.writeByte(field.type.id).writeCell(field.type, value);
        Decoder reply = host.call(callback);
        boolean isValid = reply.readBoolean();
        Object result = reply.readValue();
        for (Object unreadCell : cells.subList(1, cells.size())) {
            boolean isUnreadValid = reply.readBoolean();
            Object unreadResult = reply.readValue();
            if (isUnreadValid) results.put(field.copyValue(unreadCell), unreadResult);
        }
        if (!isValid) throw new KettleValueException("field \"" + field.name + "\": " + result);
        return result;
    }
}
