import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Properties;

/**
 * An in-memory H2 database in SQL Server mode that records the SQL it receives. Its URL is {@code
 * jdbc:recording:DIRECTORY}. It runs DIRECTORY/schema.sql once, and appends each statement and a NUL to
 * DIRECTORY/statements.
 */
public class RecordingDriver extends org.h2.Driver {
    private static final String PREFIX = "jdbc:recording:";
    private static final String H2_URL = "jdbc:h2:mem:db;MODE=MSSQLServer;DB_CLOSE_DELAY=-1";
    private static boolean hasSchema;

    @Override
    public boolean acceptsURL(String url) {
        return url.startsWith(PREFIX) || url.equals(H2_URL);
    }

    @Override
    public Connection connect(String url, Properties properties) throws SQLException {
        Path directory = Path.of(url.substring(PREFIX.length()));
        Connection connection = super.connect(H2_URL, new Properties());
        synchronized (RecordingDriver.class) {
            if (!hasSchema) {
                connection.createStatement().execute("RUNSCRIPT FROM '" + directory.resolve("schema.sql") + "'");
                hasSchema = true;
            }
        }
        return (Connection) createProxy(Connection.class, connection, directory.resolve("statements"));
    }

    private static Object createProxy(Class<?> type, Object target, Path log) {
        InvocationHandler handler = (proxy, method, arguments) -> {
            if (method.getName().matches("prepare.*|execute.*|addBatch") && arguments != null) {
                String sql = (String) arguments[0];
                recordStatement(log, sql);
                // H2 lacks SQL Server's catalog. No rows means an ordinary table, which enables set-based SQL.
                if (sql.contains(" sys.")) {
                    arguments[0] = "SELECT '', '' WHERE 1 = 0";
                }
            }
            try {
                Object result = method.invoke(target, arguments);
                return method.getReturnType() == Statement.class ? createProxy(Statement.class, result, log) : result;
            } catch (InvocationTargetException exception) {
                throw exception.getCause();
            }
        };
        return Proxy.newProxyInstance(RecordingDriver.class.getClassLoader(), new Class<?>[] {type}, handler);
    }

    private static synchronized void recordStatement(Path log, String sql) {
        try {
            Files.writeString(log, sql + '\0', StandardOpenOption.CREATE, StandardOpenOption.APPEND);
        } catch (IOException exception) {
            throw new UncheckedIOException(exception);
        }
    }
}
