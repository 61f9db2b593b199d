package org.pentaho.di.core.row;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Rows are arrays that may be longer than their metadata, so that fields can be added in place. */
public class RowDataUtil {
    public static final int OVER_ALLOCATE_SIZE = 10;

    public static Object[] allocateRowData(int size) {
        return new Object[size + OVER_ALLOCATE_SIZE];
    }

    /** Returns {@code row} itself if it is long enough. */
    public static Object[] resizeArray(Object[] row, int size) {
        if (row == null) return allocateRowData(size);
        return row.length >= size ? row : createResizedCopy(row, size);
    }

    public static Object[] createResizedCopy(Object[] row, int size) {
        return Arrays.copyOf(row, row.length >= size ? row.length : size + OVER_ALLOCATE_SIZE, Object[].class);
    }

    public static Object[] addValueData(Object[] row, int size, Object value) {
        return addRowData(row, size, new Object[] {value});
    }

    public static Object[] addRowData(Object[] row, int size, Object[] values) {
        Object[] extended = resizeArray(row, size + values.length);
        System.arraycopy(values, 0, extended, size, values.length);
        return extended;
    }

    public static Object[] removeItem(Object[] row, int index) {
        return removeItems(row, new int[] {index});
    }

    /** {@code indexes} are ascending. */
    public static Object[] removeItems(Object[] row, int[] indexes) {
        List<Object> values = new ArrayList<>(Arrays.asList(row));
        for (int position = indexes.length - 1; position >= 0; position--) values.remove(indexes[position]);
        return values.toArray();
    }
}
