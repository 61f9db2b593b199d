package org.pentaho.di.core.exception;

import org.pentaho.di.core.Const;

public class KettleException extends Exception {
    private static final long serialVersionUID = 1;

    public KettleException() {}

    public KettleException(String message) {
        super(message);
    }

    public KettleException(Throwable cause) {
        super(cause);
    }

    public KettleException(String message, Throwable cause) {
        super(message, cause);
    }

    /** As in Kettle, it starts with a line break and includes the message of the cause. */
    @Override
    public String getMessage() {
        String causeMessage = getCause() == null ? null : getCause().getMessage();
        return Const.CR + getSuperMessage() + Const.CR + (causeMessage == null ? "" : causeMessage + Const.CR);
    }

    public String getSuperMessage() {
        return super.getMessage();
    }
}
