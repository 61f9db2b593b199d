package org.pentaho.di.repository;

/** The type of an argument that is always null: Java code has no access to a repository. */
public interface Repository {}
