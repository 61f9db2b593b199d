package org.pentaho.di.trans.steps.userdefinedjavaclass;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.pentaho.di.core.exception.KettleStepException;
import org.pentaho.di.core.row.RowMetaInterface;
import org.pentaho.di.core.row.ValueMetaInterface;
import org.pentaho.di.core.variables.VariableSpace;
import org.pentaho.di.trans.step.StepMeta;
import org.pentaho.di.trans.step.StepMetaInterface;
import samovar.userclass.StepState;

public class UserDefinedJavaClassMeta implements StepMetaInterface {
    /** A field that the step declares. */
    public static class FieldInfo {
        public final String name;
        public final int type;
        public final int length;
        public final int precision;

        FieldInfo(ValueMetaInterface field) {
            name = field.getName();
            type = field.getType();
            length = field.getLength();
            precision = field.getMetadata().precision;
        }
    }

    private final StepState step;
    private final Class<?> userClass;
    private final boolean dropsInputFields;
    private final List<FieldInfo> declaredFields = new ArrayList<>();

    public UserDefinedJavaClassMeta(
            StepState step, Class<?> userClass, boolean dropsInputFields, RowMetaInterface declaredFields) {
        this.step = step;
        this.userClass = userClass;
        this.dropsInputFields = dropsInputFields;
        for (ValueMetaInterface field : declaredFields.getValueMetaList())
            this.declaredFields.add(new FieldInfo(field));
    }

    public boolean isClearingResultFields() {
        return dropsInputFields;
    }

    public List<FieldInfo> getFieldInfo() {
        return Collections.unmodifiableList(declaredFields);
    }

    /**
     * Returns the output fields for {@code input}, from the static {@code getFields} that the user's class may hide.
     */
    public RowMetaInterface buildOutputFields(RowMetaInterface input) throws KettleStepException {
        RowMetaInterface output = input.clone();
        try {
            Method getFields = userClass.getMethod("getFields", boolean.class, RowMetaInterface.class, String.class,
                    RowMetaInterface[].class, StepMeta.class, VariableSpace.class, List.class);
            getFields.invoke(null, dropsInputFields, output, step.stepMeta.getName(), null, null, step.variables,
                    getFieldInfo());
        } catch (ReflectiveOperationException error) {
            throw new KettleStepException("getFields failed", error.getCause() == null ? error : error.getCause());
        }
        return output;
    }

    RowMetaInterface resolveInfoFields(String stepName) {
        return step.input.resolveFields(stepName);
    }
}
