package org.pentaho.di.trans.steps.userdefinedjavaclass;

import org.pentaho.di.core.exception.KettleException;
import org.pentaho.di.core.exception.KettleStepException;
import org.pentaho.di.core.row.RowMetaInterface;
import org.pentaho.di.trans.step.BaseStep;
import org.pentaho.di.trans.step.StepDataInterface;
import org.pentaho.di.trans.step.StepMetaInterface;
import samovar.userclass.StepState;

/** The {@code parent} of a user's class, which an overriding method calls for the default behaviour. */
public class UserDefinedJavaClass extends BaseStep {
    public UserDefinedJavaClass(StepState step) {
        super(step);
    }

    public boolean initImpl(StepMetaInterface meta, StepDataInterface data) {
        return true;
    }

    public void disposeImpl(StepMetaInterface meta, StepDataInterface data) {}

    public void stopRunningImpl(StepMetaInterface meta, StepDataInterface data) throws KettleException {}

    public void initBeforeStartImpl() throws KettleStepException {}

    public Object[] getRowImpl() throws KettleException {
        return getRow();
    }

    public void putRowImpl(RowMetaInterface fields, Object[] row) throws KettleStepException {
        putRow(fields, row);
    }
}
