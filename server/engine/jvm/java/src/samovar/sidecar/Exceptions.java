package samovar.sidecar;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.lang.reflect.InvocationTargetException;
import java.sql.SQLException;

/** Encodes exceptions as the crate's `JavaException`. */
public final class Exceptions {
    /** Bounds the traversal of a chain of causes, which may be cyclic. */
    private static final int MAX_CAUSES = 8;

    private Exceptions() {}

    public static Encoder write(Encoder output, Throwable thrown) {
        boolean isWrapper = thrown instanceof InvocationTargetException && thrown.getCause() != null;
        Throwable error = isWrapper ? thrown.getCause() : thrown;
        StringBuilder message = new StringBuilder(error.getMessage() == null ? "" : error.getMessage().trim());
        SQLException sqlError = null;
        Throwable cause = error;
        for (int depth = 0; cause != null && depth < MAX_CAUSES; depth++, cause = cause.getCause()) {
            if (sqlError == null && cause instanceof SQLException) sqlError = (SQLException) cause;
            String text = cause.getMessage() == null ? cause.toString() : cause.getMessage().trim();
            if (depth > 0 && message.indexOf(text) < 0) message.append(message.length() > 0 ? ": " : "").append(text);
        }
        StringWriter stackTrace = new StringWriter();
        error.printStackTrace(new PrintWriter(stackTrace));
        return output.writeString(error.getClass().getName())
                .writeString(message.toString())
                .writeString(sqlError == null ? null : sqlError.getSQLState())
                .writeInt(sqlError == null ? 0 : sqlError.getErrorCode())
                .writeString(stackTrace.toString());
    }
}
