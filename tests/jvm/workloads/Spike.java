// SPDX-License-Identifier: GPL-2.0
import java.io.File;
import java.util.Locale;

/**
 * Spike [CLIENTS]: Shop, with an incident. Whenever a file named "spike" appears, eight threads spend
 * two seconds in reprice(); then it prints "spike START END", in Unix seconds.
 */
public class Spike {
    // Each busy thread gets an equal share of the CPUs, and a JVM that warms up has about five.
    static final int THREADS = 8;
    static volatile long sink;

    public static void main(String[] args) throws Exception {
        new Thread(Spike::watch, "watcher").start();
        Shop.main(args);
    }

    static void watch() {
        try {
            for (;;) {
                while (!new File("spike").delete()) Thread.sleep(100);
                spike();
            }
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    static void spike() throws InterruptedException {
        long start = System.currentTimeMillis();
        Runnable job = () -> {
            while (System.currentTimeMillis() < start + 2000) sink = reprice(sink);
        };
        Thread[] threads = new Thread[THREADS];
        for (int i = 0; i < THREADS; i++) threads[i] = new Thread(job, "repricer-" + (i + 1));
        for (Thread thread : threads) thread.start();
        for (Thread thread : threads) thread.join();
        System.out.printf(Locale.ROOT, "spike %.3f %.3f%n", start / 1e3,
            (System.currentTimeMillis() + 1) / 1e3);
    }

    static long reprice(long price) {
        for (int i = 0; i < 100_000; i++) price = price * 31 + (price >>> 7) + i;
        return price;
    }
}
