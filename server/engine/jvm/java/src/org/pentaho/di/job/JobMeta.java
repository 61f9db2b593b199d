package org.pentaho.di.job;

import org.pentaho.di.core.exception.KettleXMLException;
import org.pentaho.di.repository.Repository;
import samovar.userclass.DocumentMeta;

public class JobMeta extends DocumentMeta {
    /** The file is read when it is run. */
    public JobMeta(String path, Repository repository) throws KettleXMLException {
        super(null, true, path, null);
    }
}
