package org.pentaho.di.core.row.value;

import org.pentaho.di.core.row.ValueMetaInterface;
import samovar.sidecar.ValueType;
import samovar.userclass.FieldMetadata;

public class ValueMetaBase implements ValueMetaInterface {
    private FieldMetadata metadata;

    public ValueMetaBase(String name, int type) {
        this(name, type, -1, -1);
    }

    public ValueMetaBase(String name, int type, int length, int precision) {
        metadata = new FieldMetadata(name, ValueType.fromId(type), length, precision);
    }

    @Override
    public FieldMetadata getMetadata() {
        return metadata;
    }

    @Override
    public ValueMetaInterface clone() {
        try {
            ValueMetaBase copy = (ValueMetaBase) super.clone();
            copy.metadata = metadata.clone();
            return copy;
        } catch (CloneNotSupportedException impossible) {
            throw new AssertionError(impossible);
        }
    }

    @Override
    public String toString() {
        return getName() + " " + toStringMeta();
    }
}
