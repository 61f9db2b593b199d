import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Timestamp;

/** The plain JDBC program with which jdbc.py compares Samovar. Arguments: `read` or `copy`, the URL, and the user. */
public final class JdbcBaseline {
    private static final int FETCH_SIZE = 1000;
    private static final int COMMIT_SIZE = 1000;

    public static void main(String[] arguments) throws SQLException {
        boolean shouldWrite = arguments[0].equals("copy");
        try (Connection source = DriverManager.getConnection(arguments[1], arguments[2], "");
                Connection target = DriverManager.getConnection(arguments[1], arguments[2], "")) {
            source.setAutoCommit(false);
            target.setAutoCommit(false);
            Statement query = source.createStatement();
            query.setFetchSize(FETCH_SIZE);
            ResultSet rows = query.executeQuery("select * from source");
            PreparedStatement insert = target.prepareStatement("insert into target values (?, ?, ?, ?)");
            long rowCount = 0;
            while (rows.next()) {
                long id = rows.getLong(1);
                String code = rows.getString(2);
                double amount = rows.getDouble(3);
                Timestamp created = rows.getTimestamp(4);
                if (!shouldWrite) continue;
                insert.setLong(1, id);
                insert.setString(2, code);
                insert.setDouble(3, amount);
                insert.setTimestamp(4, created);
                insert.addBatch();
                if (++rowCount % COMMIT_SIZE == 0) {
                    insert.executeBatch();
                    target.commit();
                }
            }
            insert.executeBatch();
            target.commit();
        }
    }
}
