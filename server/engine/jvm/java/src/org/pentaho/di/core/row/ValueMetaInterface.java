package org.pentaho.di.core.row;

import java.math.BigDecimal;
import java.net.InetAddress;
import java.sql.Timestamp;
import java.util.Date;
import org.pentaho.di.core.exception.KettleValueException;
import samovar.sidecar.ValueType;
import samovar.userclass.FieldMetadata;
import samovar.userclass.Host;

/** The metadata of one field, and the conversions of its values. */
public interface ValueMetaInterface extends Cloneable {
    int TYPE_NONE = 0;
    int TYPE_NUMBER = 1;
    int TYPE_STRING = 2;
    int TYPE_DATE = 3;
    int TYPE_BOOLEAN = 4;
    int TYPE_INTEGER = 5;
    int TYPE_BIGNUMBER = 6;
    int TYPE_BINARY = 8;
    int TYPE_TIMESTAMP = 9;
    int TYPE_INET = 10;
    int STORAGE_TYPE_NORMAL = 0;
    int TRIM_TYPE_NONE = 0;
    int TRIM_TYPE_LEFT = 1;
    int TRIM_TYPE_RIGHT = 2;
    int TRIM_TYPE_BOTH = 3;

    /** Not part of Kettle's API. */
    FieldMetadata getMetadata();

    ValueMetaInterface clone();

    default String getName() {
        return getMetadata().name;
    }

    default void setName(String name) {
        getMetadata().edit().name = name;
    }

    default int getLength() {
        return getMetadata().length;
    }

    default void setLength(int length) {
        getMetadata().edit().length = length;
    }

    default int getPrecision() {
        if (isInteger() || isBinary()) return 0;
        return isString() || isBoolean() ? -1 : getMetadata().precision;
    }

    default void setPrecision(int precision) {
        getMetadata().edit().precision = precision;
    }

    default String getConversionMask() {
        return getMetadata().mask;
    }

    default void setConversionMask(String mask) {
        getMetadata().edit().mask = mask;
    }

    default String getDecimalSymbol() {
        return getMetadata().decimalSymbol;
    }

    default void setDecimalSymbol(String decimalSymbol) {
        getMetadata().edit().decimalSymbol = decimalSymbol;
    }

    default String getGroupingSymbol() {
        return getMetadata().groupingSymbol;
    }

    default void setGroupingSymbol(String groupingSymbol) {
        getMetadata().edit().groupingSymbol = groupingSymbol;
    }

    default String getCurrencySymbol() {
        return getMetadata().currencySymbol;
    }

    default void setCurrencySymbol(String currencySymbol) {
        getMetadata().edit().currencySymbol = currencySymbol;
    }

    default int getTrimType() {
        return getMetadata().trimType;
    }

    default void setTrimType(int trimType) {
        getMetadata().edit().trimType = trimType;
    }

    default String getOrigin() {
        return getMetadata().origin;
    }

    default void setOrigin(String origin) {
        getMetadata().edit().origin = origin;
    }

    default String getComments() {
        return getMetadata().comments;
    }

    default void setComments(String comments) {
        getMetadata().edit().comments = comments;
    }

    default void setLength(int length, int precision) {
        setLength(length);
        setPrecision(precision);
    }

    default int getType() {
        return getMetadata().type.id;
    }

    default void setType(int type) {
        getMetadata().edit().type = ValueType.fromId(type);
    }

    default String getTypeDesc() {
        return getMetadata().type.title;
    }

    /** Lazily converted values are converted before Java code sees them. */
    default int getStorageType() {
        return STORAGE_TYPE_NORMAL;
    }

    default boolean isString() {
        return getType() == TYPE_STRING;
    }

    default boolean isInteger() {
        return getType() == TYPE_INTEGER;
    }

    default boolean isNumber() {
        return getType() == TYPE_NUMBER;
    }

    default boolean isBigNumber() {
        return getType() == TYPE_BIGNUMBER;
    }

    default boolean isBoolean() {
        return getType() == TYPE_BOOLEAN;
    }

    default boolean isBinary() {
        return getType() == TYPE_BINARY;
    }

    default boolean isDate() {
        return getType() == TYPE_DATE || getType() == TYPE_TIMESTAMP;
    }

    default boolean isNumeric() {
        return isInteger() || isNumber() || isBigNumber();
    }

    default String getString(Object value) throws KettleValueException {
        return (String) getMetadata().convert(value, ValueType.STRING);
    }

    default Long getInteger(Object value) throws KettleValueException {
        return (Long) getMetadata().convert(value, ValueType.INTEGER);
    }

    default Double getNumber(Object value) throws KettleValueException {
        return (Double) getMetadata().convert(value, ValueType.NUMBER);
    }

    default BigDecimal getBigNumber(Object value) throws KettleValueException {
        return (BigDecimal) getMetadata().convert(value, ValueType.BIG_NUMBER);
    }

    default Date getDate(Object value) throws KettleValueException {
        return (Date) getMetadata().convert(value, ValueType.DATE);
    }

    default Boolean getBoolean(Object value) throws KettleValueException {
        return (Boolean) getMetadata().convert(value, ValueType.BOOLEAN);
    }

    default byte[] getBinary(Object value) throws KettleValueException {
        return (byte[]) getMetadata().convert(value, ValueType.BINARY);
    }

    default Timestamp getTimestamp(Object value) throws KettleValueException {
        return (Timestamp) getMetadata().convert(value, ValueType.TIMESTAMP);
    }

    default InetAddress getInternetAddress(Object value) throws KettleValueException {
        return (InetAddress) getMetadata().convert(value, ValueType.INTERNET_ADDRESS);
    }

    /** Converts {@code value}, which {@code source} describes, to this field's type. */
    default Object convertData(ValueMetaInterface source, Object value) throws KettleValueException {
        return source.getMetadata().convert(value, getMetadata().type);
    }

    default Object convertToNormalStorageType(Object value) throws KettleValueException {
        return value;
    }

    default Object cloneValueData(Object value) throws KettleValueException {
        return getMetadata().copyValue(value);
    }

    default boolean isNull(Object value) throws KettleValueException {
        return value == null || isString() && value.toString().isEmpty() && Host.getCurrent().isEmptyStringNull;
    }

    default String toStringMeta() {
        boolean hasLength = getLength() > 0 && (isString() || isNumeric());
        String precision = getPrecision() > 0 ? ", " + getPrecision() : "";
        return getTypeDesc() + (hasLength ? "(" + getLength() + precision + ")" : "");
    }
}
