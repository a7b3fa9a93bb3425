import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.util.concurrent.locks.LockSupport;
import javax.tools.ToolProvider;
import one.profiler.AsyncProfiler;

/**
 * Does a fixed amount of work on request, so that profilers can attach in between.
 * Usage: {@code java [-Didle=THREADS] [-Dspawning=true] [-Droots=FRAMES] Bench
 * (cost DEPTH MILLION_ROUNDS | javac SOURCE TIMES | tomcat CLIENTS REQUESTS)}.
 *
 * <p>It answers each line of input with a line: "work", "rest" (collects garbage), or "agent
 * LIBRARY COMMAND" for async-profiler.
 */
public class Bench {
    /** Frames below the work that nothing touches, not even a collection. */
    static final int ROOTS = Integer.getInteger("roots", 0);
    static int rootsEntered;

    public static void main(String[] args) throws Exception {
        if (rootsEntered++ < ROOTS) main(args);
        boolean javac = args[0].equals("javac"), tomcat = args[0].equals("tomcat");
        int amount = Integer.parseInt(args[2]);
        String classes = javac ? Files.createTempDirectory("bench").toString() : null;
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));

        for (int i = Integer.getInteger("idle", 0); i > 0; i--) startIdleThread();
        if (Boolean.getBoolean("spawning")) Field.spawning();
        int port = tomcat ? Shop.open() : 0;
        for (int i = 0; !javac && !tomcat && i < 30_000; i++) Cost.sink = Cost.a(8, 20);
        for (String line; (line = input.readLine()) != null; System.out.println("done")) {
            String[] words = line.split(" ");
            if (words[0].equals("rest")) {
                if (ROOTS == 0) System.gc();
            } else if (words[0].equals("agent")) {
                new AsyncProfiler(words[1]).execute0(words[2]);
            } else if (javac) {
                for (int i = 0; i < amount; i++) compile(args[1], classes);
            } else if (tomcat) {
                shop(port, Integer.parseInt(args[1]), amount);
            } else {
                int depth = Integer.parseInt(args[1]);
                for (int i = 0; i < amount; i++) Cost.sink = Cost.a(depth, 1_000_000);
            }
        }
        System.exit(0);
    }

    static void startIdleThread() {
        Thread thread = new Thread(() -> { for (;;) LockSupport.park(); });
        thread.setDaemon(true);
        thread.start();
    }

    /** The clients share the requests, and make the same ones each time. */
    static void shop(int port, int clients, int requests) throws InterruptedException {
        Thread[] threads = new Thread[clients];
        for (int i = 0; i < clients; i++) {
            threads[i] = new Thread(new Shop.Client(port, i, requests / clients), "client-" + i);
            threads[i].start();
        }
        for (Thread thread : threads) thread.join();
    }

    static void compile(String source, String classes) {
        String[] args = {"-proc:none", "-cp", classes, "-d", classes, source};
        if (ToolProvider.getSystemJavaCompiler().run(null, null, null, args) != 0) {
            throw new IllegalStateException("cannot compile " + source);
        }
    }
}
