package samovar.userclass;

/** The first error in a step's classes. */
final class CompileError extends Exception {
    private static final long serialVersionUID = 1;

    final String className;
    /** Starts at 1, or is 0 if it is unknown. */
    final int line;

    CompileError(String className, long line, String message) {
        super(message);
        this.className = className;
        this.line = (int) Math.max(0, line);
    }
}
