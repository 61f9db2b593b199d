package org.pentaho.di.trans.steps.userdefinedjavaclass;

import java.util.HashMap;
import java.util.Map;
import org.pentaho.di.core.row.RowMetaInterface;
import org.pentaho.di.trans.step.StepDataInterface;

public class UserDefinedJavaClassData implements StepDataInterface {
    public RowMetaInterface inputRowMeta;
    public RowMetaInterface outputRowMeta;
    /** The values of parameters, and the names of info and target steps, by tag. */
    public final Map<String, String> parameterMap = new HashMap<>();
    public final Map<String, String> infoMap = new HashMap<>();
    public final Map<String, String> targetMap = new HashMap<>();
}
