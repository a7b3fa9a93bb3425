// SPDX-License-Identifier: GPL-2.0
import java.io.DataInputStream;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.locks.LockSupport;

/**
 * Stands still where its frames' names are known. Usage: {@code java Names MODE}.
 *
 * <p>At each stop the main thread prints a line, then waits for a byte of standard input.
 */
public class Names {
    static final String[] THREADS = {
        "a name well over fifteen bytes long", "caf\u00e9", "\u7ebf\u7a0b;<\n\ud83d\ude00"};

    static volatile boolean stopping = true;
    static volatile Object sink;

    public static void main(String[] args) throws Exception {
        switch (args[0]) {
            case "threads": threads(); break;
            case "frames": frames(); break;
            case "virtual": virtual(); break;
            case "unload": unload(true); break;
            case "reload": unload(false); break;
            case "flood": flood(); break;
            default: throw new IllegalArgumentException(args[0]);
        }
    }

    public static void stop(String line) {
        try {
            System.out.println(line);
            if (System.in.read() < 0) System.exit(0);
        } catch (java.io.IOException e) {
            throw new IllegalStateException(e);
        }
    }

    // Names lie among garbage, so that collections move them.
    static void threads() throws Exception {
        for (String name : THREADS) {
            for (int i = 0; i < 5000; i++) sink = new byte[500];
            Thread thread = new Thread(() -> { for (;;) LockSupport.park(); },
                new String(name.toCharArray()));
            thread.setDaemon(true);
            thread.start();
            while (thread.getState() != Thread.State.WAITING) Thread.sleep(1);
        }
        for (;;) {
            stop("ready");
            for (int i = 0; i < 20000; i++) sink = new byte[500];
            System.gc();
        }
    }

    // Stops once interpreted and once compiled, and prints its callers' line numbers.
    static void frames() {
        for (;;) {
            stopping = true;
            outer();
            for (int i = 0; i < 30000; i++) {
                stopping = false;
                outer();
            }
        }
    }

    static void outer() {
        Runnable lambda = Names::\u4e2d\ud801\udc00;
        lambda.run();
    }

    static void \u4e2d\ud801\udc00() {
        sink = null;
        // A step of more than seven lines takes the line table's long form.
        //
        //
        //
        //
        //
        //
        inner(7);
    }

    static void inner(long unused) {
        report();
    }

    static void report() {
        if (!stopping) return;
        StringBuilder lines = new StringBuilder();
        for (StackTraceElement frame : new Throwable().getStackTrace()) {
            if (frame.getClassName().equals("Names")) lines.append(frame.getLineNumber() + " ");
        }
        stop(lines.toString());
    }

    static void virtual() throws Exception {
        stop("before");
        Runnable nothing = () -> {};
        ((Thread) Thread.class.getMethod("startVirtualThread", Runnable.class)
            .invoke(null, nothing)).join();
        stop("after");
    }

    public static class C0000 {
        public static void m0000(String name) {
            stop(name);
        }
    }

    static class Loader extends ClassLoader {
        Class<?> define(byte[] bytes) {
            return defineClass(null, bytes, 0, bytes.length);
        }
    }

    static String template() throws Exception {
        InputStream in = Names.class.getResourceAsStream("Names$C0000.class");
        byte[] bytes = new byte[in.available()];
        new DataInputStream(in).readFully(bytes);
        return new String(bytes, StandardCharsets.ISO_8859_1);
    }

    // Each method has a name of 32 KiB, so that a thousand weigh as much as days of churn.
    static void flood() throws Exception {
        String template = template(), padding = new String(new char[32763]).replace('\0', 'x');
        for (int i = 1001; ; i++) {
            String name = "m" + i + padding;
            byte[] bytes = template.replace("\0\5m0000", "\200\0" + name)
                .getBytes(StandardCharsets.ISO_8859_1);
            new Loader().define(bytes).getMethod(name, String.class).invoke(null, "ready");
        }
    }

    // Classes of one shape come and go, and so take each other's addresses.
    static void unload(boolean renameClass) throws Exception {
        String template = template();
        for (int i = 1001; ; i++) {
            runCopy(template.replace("m0000", "m" + i)
                .replace("C0000", renameClass ? "C" + i : "C1000"), "m" + i);
            System.gc();
        }
    }

    static void runCopy(String bytes, String name) throws Exception {
        Class<?> copy = new Loader().define(bytes.getBytes(StandardCharsets.ISO_8859_1));
        copy.getMethod(name, String.class).invoke(null, copy.getName() + "." + name);
    }
}
