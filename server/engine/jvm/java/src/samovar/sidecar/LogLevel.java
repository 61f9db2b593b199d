package samovar.sidecar;

/** Samovar's log levels, in the order of their codes. */
public enum LogLevel { NOTHING, ERROR, MINIMAL, BASIC, DETAILED, DEBUG, ROW_LEVEL }
