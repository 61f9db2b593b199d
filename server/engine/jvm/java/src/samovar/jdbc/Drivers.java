package samovar.jdbc;

import java.sql.Connection;
import java.sql.Driver;
import java.sql.SQLException;
import java.util.Properties;

/** Opens JDBC connections. */
public final class Drivers {
    private Drivers() {}

    /** Bypasses DriverManager, which would load every driver on the class path and quote the URL in its error. */
    public static Connection connect(String driverClass, String url, Properties properties)
            throws ReflectiveOperationException, SQLException {
        Object driver = Class.forName(driverClass).getDeclaredConstructor().newInstance();
        if (!(driver instanceof Driver)) throw new SQLException(driverClass + " is not a JDBC driver", "08001");
        Connection connection = ((Driver) driver).connect(url, properties);
        if (connection == null) throw new SQLException(driverClass + " does not accept the connection's URL", "08001");
        return connection;
    }
}
