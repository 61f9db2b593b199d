package org.pentaho.di.core.row;

import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Date;
import java.util.List;
import org.pentaho.di.core.exception.KettleValueException;

/** The fields of a row. Names are matched case-insensitively, and a duplicate name gets a numeric suffix. */
public interface RowMetaInterface extends Cloneable {
    List<ValueMetaInterface> getValueMetaList();

    RowMetaInterface clone();

    /** Returns -1 if there is no such field. */
    int indexOfValue(String name);

    void addValueMeta(int index, ValueMetaInterface field);

    void removeValueMeta(int index);

    void clear();

    int size();

    /** Returns null if {@code index} is out of range. */
    ValueMetaInterface getValueMeta(int index);

    default boolean isEmpty() {
        return size() == 0;
    }

    default ValueMetaInterface searchValueMeta(String name) {
        return getValueMeta(indexOfValue(name));
    }

    default boolean exists(ValueMetaInterface field) {
        return field != null && indexOfValue(field.getName()) >= 0;
    }

    default void addValueMeta(ValueMetaInterface field) {
        addValueMeta(size(), field);
    }

    default void setValueMeta(int index, ValueMetaInterface field) {
        if (field == null) return;
        removeValueMeta(index);
        addValueMeta(index, field);
    }

    default void removeValueMeta(String name) throws KettleValueException {
        if (indexOfValue(name) < 0) throw new KettleValueException("there is no field named \"" + name + "\"");
        removeValueMeta(indexOfValue(name));
    }

    default void addRowMeta(RowMetaInterface other) {
        for (ValueMetaInterface field : other.getValueMetaList()) addValueMeta(field);
    }

    default void mergeRowMeta(RowMetaInterface other) {
        addRowMeta(other);
    }

    default String[] getFieldNames() {
        String[] names = new String[size()];
        for (int index = 0; index < names.length; index++) names[index] = getValueMeta(index).getName();
        return names;
    }

    default Object[] cloneRow(Object[] row) throws KettleValueException {
        Object[] copy = row.clone();
        for (int index = 0; index < Math.min(size(), row.length); index++)
            copy[index] = getValueMeta(index).cloneValueData(row[index]);
        return copy;
    }

    default boolean isNull(Object[] row, int index) throws KettleValueException {
        return row == null || getValueMeta(index).isNull(row[index]);
    }

    default String getString(Object[] row, int index) throws KettleValueException {
        return row == null ? null : getValueMeta(index).getString(row[index]);
    }

    default String getString(Object[] row, String name, String fallback) throws KettleValueException {
        return indexOfValue(name) < 0 ? fallback : getString(row, indexOfValue(name));
    }

    default Long getInteger(Object[] row, int index) throws KettleValueException {
        return row == null ? null : getValueMeta(index).getInteger(row[index]);
    }

    default Long getInteger(Object[] row, String name, Long fallback) throws KettleValueException {
        return indexOfValue(name) < 0 ? fallback : getInteger(row, indexOfValue(name));
    }

    default Double getNumber(Object[] row, int index) throws KettleValueException {
        return row == null ? null : getValueMeta(index).getNumber(row[index]);
    }

    default BigDecimal getBigNumber(Object[] row, int index) throws KettleValueException {
        return row == null ? null : getValueMeta(index).getBigNumber(row[index]);
    }

    default Date getDate(Object[] row, int index) throws KettleValueException {
        return row == null ? null : getValueMeta(index).getDate(row[index]);
    }

    default Date getDate(Object[] row, String name, Date fallback) throws KettleValueException {
        return indexOfValue(name) < 0 ? fallback : getDate(row, indexOfValue(name));
    }

    default Boolean getBoolean(Object[] row, int index) throws KettleValueException {
        return row == null ? null : getValueMeta(index).getBoolean(row[index]);
    }

    default byte[] getBinary(Object[] row, int index) throws KettleValueException {
        return row == null ? null : getValueMeta(index).getBinary(row[index]);
    }

    default String getString(Object[] row) throws KettleValueException {
        List<String> texts = new ArrayList<>();
        for (int index = 0; index < size(); index++) texts.add("[" + getString(row, index) + "]");
        return String.join(", ", texts);
    }

    default String toStringMeta() {
        List<String> texts = new ArrayList<>();
        for (ValueMetaInterface field : getValueMetaList()) texts.add("[" + field.toStringMeta() + "]");
        return String.join(", ", texts);
    }
}
