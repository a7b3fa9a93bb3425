// SPDX-License-Identifier: GPL-2.0
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Random;

/** Two clients of an in-memory H2 database, until killed. Needs H2 on the class path. */
public class Sql {
    static final String URL = "jdbc:h2:mem:shop;DB_CLOSE_DELAY=-1;LOCK_TIMEOUT=600000";

    static volatile long sink;

    public static void main(String[] args) throws SQLException {
        for (String table : new String[] {"north", "south"}) {
            Connection connection = DriverManager.getConnection(URL);
            new Thread(() -> serve(connection, table), "client-" + table).start();
        }
    }

    static void serve(Connection connection, String table) {
        Random random = new Random(1);
        try (Statement sql = connection.createStatement()) {
            sql.execute("create table " + table + "(id int primary key, item varchar, price int)");
            sql.execute("create index on " + table + "(item)");
            trade(sql, table, random);
            System.out.println("ready");
            for (;;) trade(sql, table, random);
        } catch (SQLException e) {
            e.printStackTrace();
            System.exit(1);
        }
    }

    static void trade(Statement sql, String table, Random random) throws SQLException {
        for (int i = 0; i < 20; i++) {
            sql.execute("merge into " + table + " values(" + random.nextInt(2000)
                + ", 'item" + random.nextInt(100) + "', " + random.nextInt(1000) + ")");
        }
        sql.execute("delete from " + table + " where id = " + random.nextInt(2000));
        try (ResultSet rows = sql.executeQuery("select a.item, sum(b.price) from " + table
                + " a join " + table + " b on a.item = b.item where a.item like 'item"
                + random.nextInt(100) + "%' group by a.item order by 2")) {
            while (rows.next()) sink += rows.getString(1).length() + rows.getLong(2);
        }
    }
}
