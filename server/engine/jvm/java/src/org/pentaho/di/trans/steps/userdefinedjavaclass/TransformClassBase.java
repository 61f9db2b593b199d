package org.pentaho.di.trans.steps.userdefinedjavaclass;

import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.pentaho.di.core.RowSet;
import org.pentaho.di.core.exception.KettleException;
import org.pentaho.di.core.exception.KettleStepException;
import org.pentaho.di.core.row.RowDataUtil;
import org.pentaho.di.core.row.RowMeta;
import org.pentaho.di.core.row.RowMetaInterface;
import org.pentaho.di.core.row.ValueMetaInterface;
import org.pentaho.di.core.row.value.ValueMetaFactory;
import org.pentaho.di.core.variables.VariableSpace;
import org.pentaho.di.trans.step.BaseStep;
import org.pentaho.di.trans.step.StepDataInterface;
import org.pentaho.di.trans.step.StepMeta;
import org.pentaho.di.trans.step.StepMetaInterface;

/** The superclass of a user's transform class. */
public abstract class TransformClassBase extends BaseStep {
    public enum Fields { In, Out, Info }

    protected boolean first = true;
    /** Whether the next {@link #getRow} sets the input and output fields in {@link #data}. */
    protected boolean updateRowMeta = true;
    protected UserDefinedJavaClass parent;
    protected UserDefinedJavaClassMeta meta;
    protected UserDefinedJavaClassData data;
    private final Map<Fields, Map<String, FieldHelper>> helpers = new EnumMap<>(Fields.class);

    public TransformClassBase(UserDefinedJavaClass parent, UserDefinedJavaClassMeta meta, UserDefinedJavaClassData data)
            throws KettleStepException {
        super(parent);
        this.parent = parent;
        this.meta = meta;
        this.data = data;
        for (Fields role : Fields.values()) helpers.put(role, new HashMap<>());
    }

    public static void getFields(boolean dropsInputFields, RowMetaInterface row, String origin, RowMetaInterface[] info,
            StepMeta nextStep, VariableSpace variables, List<?> declaredFields) throws KettleStepException {
        if (dropsInputFields) row.clear();
        for (Object element : declaredFields) {
            UserDefinedJavaClassMeta.FieldInfo declared = (UserDefinedJavaClassMeta.FieldInfo) element;
            ValueMetaInterface field =
                    ValueMetaFactory.createValueMeta(declared.name, declared.type, declared.length, declared.precision);
            field.setOrigin(origin);
            row.addValueMeta(field);
        }
    }

    public boolean init(StepMetaInterface stepMeta, StepDataInterface stepData) {
        return true;
    }

    public void initBeforeStart() throws KettleStepException {}

    /** Called until it returns false. */
    public abstract boolean processRow(StepMetaInterface stepMeta, StepDataInterface stepData) throws KettleException;

    /** Called from another thread when the run is stopped. */
    public void stopRunning(StepMetaInterface stepMeta, StepDataInterface stepData) throws KettleException {}

    public void dispose(StepMetaInterface stepMeta, StepDataInterface stepData) {}

    /** As in Kettle, a first call that finds no row sets the input and output fields to null. */
    @Override
    public Object[] getRow() throws KettleException {
        Object[] row = super.getRow();
        if (updateRowMeta) {
            updateRowMeta = false;
            data.inputRowMeta = getInputRowMeta();
            data.outputRowMeta = data.inputRowMeta == null ? null : meta.buildOutputFields(data.inputRowMeta);
        }
        return row;
    }

    public Object[] createOutputRow(Object[] inputRow, int size) {
        return meta.isClearingResultFields() ? RowDataUtil.allocateRowData(size)
                                             : RowDataUtil.createResizedCopy(inputRow, size);
    }

    public FieldHelper get(Fields role, String name) throws KettleStepException {
        FieldHelper helper = helpers.get(role).get(name);
        if (helper != null) return helper;
        RowMetaInterface fields = role == Fields.Info ? findInfoFields(name)
                : role == Fields.In                   ? data.inputRowMeta
                                                      : data.outputRowMeta;
        try {
            helper = new FieldHelper(fields == null ? new RowMeta() : fields, name);
        } catch (IllegalArgumentException missing) {
            throw new KettleStepException("Fields." + role + ": " + missing.getMessage());
        }
        helpers.get(role).put(name, helper);
        return helper;
    }

    public String getParameter(String tag) {
        return environmentSubstitute(data.parameterMap.get(tag));
    }

    public RowSet findInfoRowSet(String tag) throws KettleException {
        return tag == null ? null : requireRowSet(findInputRowSet(data.infoMap.get(tag)), "info", tag);
    }

    public RowSet findTargetRowSet(String tag) throws KettleException {
        return tag == null ? null : requireRowSet(findOutputRowSet(data.targetMap.get(tag)), "target", tag);
    }

    private static RowSet requireRowSet(RowSet rowSet, String role, String tag) throws KettleException {
        if (rowSet != null) return rowSet;
        throw new KettleException("no " + role + " step with an enabled hop has the tag \"" + tag + "\"");
    }

    /** Returns the fields of an info step that has a field {@code name}, or null. */
    private RowMetaInterface findInfoFields(String name) {
        for (String stepName : data.infoMap.values()) {
            RowMetaInterface fields = meta.resolveInfoFields(stepName);
            if (fields != null && fields.indexOfValue(name) >= 0) return fields;
        }
        return null;
    }
}
