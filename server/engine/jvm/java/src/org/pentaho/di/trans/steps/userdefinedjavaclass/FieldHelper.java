package org.pentaho.di.trans.steps.userdefinedjavaclass;

import java.math.BigDecimal;
import java.net.InetAddress;
import java.sql.Timestamp;
import java.util.Arrays;
import java.util.Date;
import org.pentaho.di.core.exception.KettleValueException;
import org.pentaho.di.core.row.RowMetaInterface;
import org.pentaho.di.core.row.ValueMetaInterface;

/** Reads and writes one field of a row. */
public class FieldHelper {
    private final int index;
    private final ValueMetaInterface field;

    public FieldHelper(RowMetaInterface fields, String name) {
        index = fields.indexOfValue(name);
        field = fields.getValueMeta(index);
        if (index < 0)
            throw new IllegalArgumentException(
                    "there is no field named \"" + name + "\" in " + Arrays.toString(fields.getFieldNames()));
    }

    public int indexOfValue() {
        return index;
    }

    public ValueMetaInterface getValueMeta() {
        return field;
    }

    public void setValue(Object[] row, Object value) {
        row[index] = value;
    }

    public Object getObject(Object[] row) {
        return row[index];
    }

    public String getString(Object[] row) throws KettleValueException {
        return field.getString(row[index]);
    }

    public Long getInteger(Object[] row) throws KettleValueException {
        return field.getInteger(row[index]);
    }

    public Double getNumber(Object[] row) throws KettleValueException {
        return field.getNumber(row[index]);
    }

    public BigDecimal getBigNumber(Object[] row) throws KettleValueException {
        return field.getBigNumber(row[index]);
    }

    public Date getDate(Object[] row) throws KettleValueException {
        return field.getDate(row[index]);
    }

    public Boolean getBoolean(Object[] row) throws KettleValueException {
        return field.getBoolean(row[index]);
    }

    public byte[] getBinary(Object[] row) throws KettleValueException {
        return field.getBinary(row[index]);
    }

    public Long getLong(Object[] row) throws KettleValueException {
        return field.getInteger(row[index]);
    }

    public Double getDouble(Object[] row) throws KettleValueException {
        return field.getNumber(row[index]);
    }

    public BigDecimal getBigDecimal(Object[] row) throws KettleValueException {
        return field.getBigNumber(row[index]);
    }

    public Timestamp getTimestamp(Object[] row) throws KettleValueException {
        return field.getTimestamp(row[index]);
    }

    public InetAddress getInetAddress(Object[] row) throws KettleValueException {
        return field.getInternetAddress(row[index]);
    }
}
