// SPDX-License-Identifier: GPL-2.0
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintWriter;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Random;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;

/**
 * Shop [CLIENTS]: Tomcat 10 with H2 behind three servlets, and its own clients on loopback, until
 * killed. It says "ready" once each servlet has answered, and exits if one answers with an error.
 * It needs JDK 11 and both libraries to run; it reaches Tomcat by reflection, to need none to build.
 */
public class Shop {
    static final String URL = "jdbc:h2:mem:shop;DB_CLOSE_ON_EXIT=FALSE;LOCK_TIMEOUT=600000";
    static final String[] PAGES = {"catalog", "order", "sales"};
    static final int ITEMS = 200, SHELVES = 10, ORDERS = 1000, CONNECTIONS = 3;

    static final BlockingQueue<Connection> pool = new ArrayBlockingQueue<>(CONNECTIONS);

    public static void main(String[] args) throws Exception {
        int clients = args.length > 0 ? Integer.parseInt(args[0]) : 4;
        int port = open();
        for (int i = 1; i <= clients; i++)
            new Thread(new Client(port, i, Long.MAX_VALUE), "client-" + i).start();
        System.out.println("ready on port " + port);
        Thread.currentThread().join();
    }

    /** Returns the port. */
    static int open() throws Exception {
        Thread.setDefaultUncaughtExceptionHandler((thread, e) -> {
            e.printStackTrace();
            Runtime.getRuntime().halt(1);
        });
        openDatabase();
        int port = startTomcat();
        try (Client first = new Client(port, 0, 0)) {
            for (String page : PAGES) first.get(page);
        }
        return port;
    }

    static void openDatabase() throws SQLException {
        for (int i = 0; i < CONNECTIONS; i++) pool.add(DriverManager.getConnection(URL));
        try (Statement sql = pool.element().createStatement()) {
            sql.execute("create table items(id int primary key, name varchar, shelf int, price int)");
            sql.execute("create table orders(id int primary key, item int, amount int)");
            sql.execute("create index on orders(item)");
            sql.execute("insert into items select x, 'item <' || x || '>', mod(x, " + SHELVES
                + "), mod(x * 37, 1000) from system_range(0, " + (ITEMS - 1) + ")");
        }
    }

    /** Returns the port. */
    static int startTomcat() throws Exception {
        // It starts sooner without its JMX beans.
        method("org.apache.tomcat.util.modeler.Registry", "disableRegistry").invoke(null);
        Object tomcat = Class.forName("org.apache.catalina.startup.Tomcat").getConstructor()
            .newInstance();
        call(tomcat, "setBaseDir", System.getProperty("java.io.tmpdir") + "/shop-tomcat");
        call(tomcat, "setSilent", true);
        call(tomcat, "setPort", 0);
        Object connector = call(tomcat, "getConnector");
        call(connector, "setProperty", "address", InetAddress.getLoopbackAddress().getHostAddress());
        call(connector, "setProperty", "connectionTimeout", "-1");
        Object context = call(tomcat, "addContext", "", null);
        addServlet(tomcat, context, "catalog", Shop::catalog);
        addServlet(tomcat, context, "order", Shop::order);
        addServlet(tomcat, context, "sales", Shop::sales);
        call(tomcat, "start");
        return (Integer) call(connector, "getLocalPort");
    }

    static void addServlet(Object tomcat, Object context, String name, Page page) throws Exception {
        Class<?> type = Class.forName("jakarta.servlet.Servlet");
        Object servlet = Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type},
            new Servlet(page));
        call(tomcat, "addServlet", "", name, servlet);
        call(context, "addServletMappingDecoded", "/" + name, name);
    }

    static Method method(String type, String name, Class<?>... parameters) throws Exception {
        return Class.forName(type).getMethod(name, parameters);
    }

    static Object call(Object target, String name, Object... args) throws Exception {
        for (Method method : target.getClass().getMethods()) {
            if (method.getName().equals(name) && fit(method.getParameterTypes(), args))
                return method.invoke(target, args);
        }
        throw new NoSuchMethodException(name);
    }

    static boolean fit(Class<?>[] types, Object[] args) {
        if (types.length != args.length) return false;
        for (int i = 0; i < args.length; i++) {
            if (args[i] != null && !types[i].isPrimitive() && !types[i].isInstance(args[i]))
                return false;
        }
        return true;
    }

    interface Page {
        void write(Connection database, int number, PrintWriter out) throws SQLException;
    }

    static void catalog(Connection database, int number, PrintWriter out) throws SQLException {
        table(database, "select name, price from items where shelf = ? order by price", number, out);
    }

    static void sales(Connection database, int number, PrintWriter out) throws SQLException {
        table(database, "select name, sum(price * amount) from items join orders on item = items.id"
            + " where shelf = ? group by name order by 2 desc", number, out);
    }

    static void order(Connection database, int number, PrintWriter out) throws SQLException {
        try (PreparedStatement sql = database.prepareStatement("merge into orders values(?, ?, ?)")) {
            sql.setInt(1, number % ORDERS);
            sql.setInt(2, number / ORDERS % ITEMS);
            sql.setInt(3, 1 + number % 7);
            out.printf("<p>%d order taken%n", sql.executeUpdate());
        }
    }

    static void table(Connection database, String query, int number, PrintWriter out)
            throws SQLException {
        try (PreparedStatement sql = database.prepareStatement(query)) {
            sql.setInt(1, number % SHELVES);
            try (ResultSet rows = sql.executeQuery()) {
                out.println("<table>");
                while (rows.next()) {
                    out.printf("<tr><td>%s<td>%d%n", rows.getString(1).replace("<", "&lt;"),
                        rows.getLong(2));
                }
                out.println("</table>");
            }
        }
    }

    static final class Servlet implements InvocationHandler {
        final Method getParameter =
            method("jakarta.servlet.ServletRequest", "getParameter", String.class);
        final Method getWriter = method("jakarta.servlet.ServletResponse", "getWriter");
        final Page page;

        Servlet(Page page) throws Exception {
            this.page = page;
        }

        @Override
        public Object invoke(Object proxy, Method method, Object[] args) throws Exception {
            if (method.getDeclaringClass() == Object.class) return method.invoke(this, args);
            if (method.getName().equals("service")) service(args[0], args[1]);
            return null;
        }

        void service(Object request, Object response) throws Exception {
            int number = Integer.parseInt((String) getParameter.invoke(request, "n"));
            Connection database = pool.take();
            try {
                page.write(database, number, (PrintWriter) getWriter.invoke(response));
            } finally {
                pool.add(database);
            }
        }
    }

    /** Keeps its connection for as long as Tomcat does. */
    static final class Client implements Runnable, AutoCloseable {
        final int port;
        final long requests;
        final Random random;
        Socket socket;
        BufferedReader in;

        Client(int port, int seed, long requests) {
            this.port = port;
            this.requests = requests;
            random = new Random(seed);
        }

        @Override
        public void run() {
            try {
                for (long i = 0; i < requests; i++) get(PAGES[random.nextInt(PAGES.length)]);
                close();
            } catch (IOException e) {
                throw new IllegalStateException(e);
            }
        }

        void get(String page) throws IOException {
            if (socket == null) connect();
            String request = "GET /" + page + "?n=" + random.nextInt(ORDERS * ITEMS)
                + " HTTP/1.1\r\nHost: localhost\r\n\r\n";
            socket.getOutputStream().write(request.getBytes(StandardCharsets.ISO_8859_1));
            String line = in.readLine();
            if (line == null || !line.startsWith("HTTP/1.1 200"))
                throw new IOException(page + ": " + line);
            long length = 0;
            boolean last = false;
            while (!(line = in.readLine()).isEmpty()) {
                if (line.startsWith("Content-Length: ")) length = Long.parseLong(line.substring(16));
                last |= line.equals("Connection: close");
            }
            if (length == 0 || in.skip(length) != length) throw new IOException(page + ": no body");
            if (last) close();
        }

        void connect() throws IOException {
            socket = new Socket(InetAddress.getLoopbackAddress(), port);
            in = new BufferedReader(
                new InputStreamReader(socket.getInputStream(), StandardCharsets.ISO_8859_1));
        }

        @Override
        public void close() throws IOException {
            if (socket != null) socket.close();
            socket = null;
        }
    }
}
