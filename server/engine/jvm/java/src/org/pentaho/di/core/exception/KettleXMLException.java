package org.pentaho.di.core.exception;

public class KettleXMLException extends KettleException {
    private static final long serialVersionUID = 1;

    public KettleXMLException() {}

    public KettleXMLException(String message) {
        super(message);
    }

    public KettleXMLException(Throwable cause) {
        super(cause);
    }

    public KettleXMLException(String message, Throwable cause) {
        super(message, cause);
    }
}
