package org.pentaho.di.core.logging;

/** The owner of a {@code Database}. */
public interface LoggingObjectInterface {}
