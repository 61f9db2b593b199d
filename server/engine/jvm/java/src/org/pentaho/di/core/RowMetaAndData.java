package org.pentaho.di.core;

import org.pentaho.di.core.exception.KettleValueException;
import org.pentaho.di.core.row.RowMetaInterface;

/** A row with its fields. */
public class RowMetaAndData {
    private final RowMetaInterface fields;
    private final Object[] row;

    public RowMetaAndData(RowMetaInterface fields, Object... row) {
        this.fields = fields;
        this.row = row;
    }

    public RowMetaInterface getRowMeta() {
        return fields;
    }

    public Object[] getData() {
        return row;
    }

    public int size() {
        return fields.size();
    }

    public String getString(String name, String fallback) throws KettleValueException {
        return getString(findIndex(name), fallback);
    }

    public String getString(int index, String fallback) throws KettleValueException {
        String text = fields.getString(row, index);
        return text == null ? fallback : text;
    }

    public Long getInteger(String name) throws KettleValueException {
        return getInteger(findIndex(name));
    }

    public Long getInteger(int index) throws KettleValueException {
        return fields.getInteger(row, index);
    }

    public long getInteger(String name, long fallback) throws KettleValueException {
        return getInteger(findIndex(name), fallback);
    }

    public long getInteger(int index, long fallback) throws KettleValueException {
        Long number = getInteger(index);
        return number == null ? fallback : number;
    }

    private int findIndex(String name) throws KettleValueException {
        if (fields.indexOfValue(name) < 0) throw new KettleValueException("there is no field named \"" + name + "\"");
        return fields.indexOfValue(name);
    }
}
