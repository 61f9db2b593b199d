package org.pentaho.di.core;

import org.pentaho.di.core.row.RowMetaInterface;

/** The rows of one hop, for {@code getRowFrom} and {@code putRowTo}. */
public interface RowSet {
    /** Null until a row has passed. */
    RowMetaInterface getRowMeta();

    String getOriginStepName();

    String getDestinationStepName();
}
