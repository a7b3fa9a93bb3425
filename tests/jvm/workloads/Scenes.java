// SPDX-License-Identifier: GPL-2.0
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MutableCallSite;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.URL;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.LockSupport;

/**
 * Workloads whose stacks tests/jvm/cases know. Usage: {@code java Scenes SCENE [ARGUMENT]}.
 *
 * <p>Each prints "ready" once it is under way, and runs until it is killed.
 */
public class Scenes {
    static volatile long sink;

    public static void main(String[] args) throws Throwable {
        switch (args[0]) {
            case "idle": ready(); parkForever(); break;
            case "recursion": recursion(); break;
            case "lambda": lambda(args.length > 1); break;
            case "inlining": inlining(); break;
            case "jni": jni(args[1]); break;
            case "virtual": virtual(); break;
            case "yielding": yielding(); break;
            case "server": server(); break;
            case "foreign": foreign(); break;
            case "deopt": deopt(); break;
            case "wall": wall(); break;
            default: throw new IllegalArgumentException(args[0]);
        }
    }

    static void ready() {
        System.out.println("ready");
    }

    static void parkForever() {
        for (;;) LockSupport.park();
    }

    static Thread start(String name, Runnable work) {
        Thread thread = new Thread(null, work, name, 64 << 20);
        thread.start();
        return thread;
    }

    public static void spin(int rounds) {
        long x = sink | 1;
        for (int i = 0; i < rounds; i++) x = x * 6364136223846793005L + (x >>> 29);
        sink = x;
    }

    // recursion: in spin, the thread "depth-N" has N frames of descend.
    static void recursion() throws InterruptedException {
        CountDownLatch started = new CountDownLatch(4);
        for (int depth : new int[] {100, 1000, 3000, 10000}) {
            start("depth-" + depth, () -> { for (;; started.countDown()) descend(depth); });
        }
        started.await();
        ready();
    }

    static void descend(int frames) {
        if (frames > 1) descend(frames - 1);
        else spin(2_000_000);
    }

    // lambda: another one before it shifts the JVM's counter and the class's address.
    static void lambda(boolean afterAnother) {
        if (afterAnother) ((Runnable) () -> sink++).run();
        Runnable work = () -> spin(100_000);
        ready();
        for (;;) work.run();
    }

    // inlining: the leaves take 3, 1 and 2 parts of the time. Each has a loop of its own,
    // since an emulator takes interrupts only at branches.
    static void inlining() {
        for (int round = 1; ; round++) {
            first();
            second();
            if (round == 20_000) ready();
        }
    }

    static void first() {
        leafOfThree(); // the line of leafOfThree
        leafOfOne(); // the line of leafOfOne
    }

    static void second() {
        leafOfTwo();
    }

    static int part = 500;

    static void leafOfThree() {
        long x = sink;
        for (int i = 3 * part; i > 0; i--) x = x * 6364136223846793005L + (x >>> 29);
        sink = x;
    }

    static void leafOfOne() {
        long x = sink;
        for (int i = part; i > 0; i--) x = x * 6364136223846793005L + (x >>> 29);
        sink = x;
    }

    static void leafOfTwo() {
        long x = sink;
        for (int i = 2 * part; i > 0; i--) x = x * 6364136223846793005L + (x >>> 29);
        sink = x;
    }

    // jni: loads the library once the file "go" exists.
    static native long nativeSpin(long rounds);

    static void jni(String library) throws InterruptedException {
        ready();
        while (!new File("go").exists()) Thread.sleep(20);
        System.load(library);
        System.out.println("loaded");
        for (;;) sink = nativeSpin(200_000);
    }

    // virtual: after a yield, the JVM thaws only the top of a deep stack.
    static void virtual() throws Exception {
        Thread thread = startVirtual(() -> { for (;;) dive(300); });
        ready();
        thread.join();
    }

    static Thread startVirtual(Runnable work) throws Exception {
        return (Thread) Thread.class.getMethod("startVirtualThread", Runnable.class)
            .invoke(null, work);
    }

    static void dive(int frames) {
        if (frames > 1) {
            dive(frames - 1);
        } else {
            LockSupport.parkNanos(100_000);
            resumed();
        }
    }

    static void resumed() {
        spin(5_000_000);
    }

    // yielding: virtual threads that do little but freeze and thaw, at several depths.
    static void yielding() throws Exception {
        for (int frames : new int[] {1, 5, 200}) startVirtual(() -> { for (;;) yieldAt(frames); });
        ready();
        parkForever();
    }

    static void yieldAt(int frames) {
        if (frames > 1) yieldAt(frames - 1);
        else for (int i = 0; i < 20; i++) Thread.yield();
    }

    // server: each request has a virtual thread, waits some frames deep, and then works and allocates.
    static volatile Object garbage;

    static void server() throws Exception {
        HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.setExecutor((Executor) Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null));
        server.createContext("/orders", Scenes::orders);
        server.createContext("/users", Scenes::users);
        server.start();
        for (int i = 0; i < 8; i++) {
            URL url = new URL("http", server.getAddress().getHostString(), server.getAddress().getPort(),
                i % 2 == 0 ? "/orders" : "/users");
            start("client", () -> { for (;;) get(url); });
        }
        ready();
    }

    static void get(URL url) {
        try (InputStream body = url.openConnection(Proxy.NO_PROXY).getInputStream()) {
            while (body.read() >= 0) sink++;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static void orders(HttpExchange exchange) throws IOException { answer(exchange, 20, Scenes::price); }
    static void users(HttpExchange exchange) throws IOException { answer(exchange, 60, Scenes::rank); }
    static void price() { garbage = new byte[20_000]; spin(300_000); }
    static void rank() { garbage = new long[2_000]; spin(300_000); }

    static void answer(HttpExchange exchange, int layers, Runnable work) throws IOException {
        if (layers > 0) {
            answer(exchange, layers - 1, work);
            return;
        }
        for (int query = 0; query < 10; query++) {
            LockSupport.parkNanos(200_000);
            work.run();
        }
        exchange.sendResponseHeaders(200, -1);
        exchange.close();
    }

    // foreign: Java calls libc, which calls Java.
    static void foreign() throws Throwable {
        MethodHandle sort = ForeignSort.of(100, ForeignSort.comparator(Scenes.class, "compare"));
        ready();
        for (;;) sort.invokeExact();
    }

    static int compare() {
        return (int) ++sink & 1;
    }

    // deopt: a new target for a call site deoptimizes a whole stack of frames that inlined it.
    static class Switch {
        static final MutableCallSite SITE =
            new MutableCallSite(MethodHandles.constant(int.class, 0));
        static final MethodHandle VALUE = SITE.dynamicInvoker();
    }

    static void deopt() throws Throwable {
        for (int round = 1; ; round++) {
            for (int i = 0; i < 30; i++) sink = ping(20, i, -1);
            sink = ping(1000, round, round);
            if (round == 3) ready();
        }
    }

    static int ping(int depth, int value, int target) throws Throwable {
        return pong(depth, value, target) + (int) Switch.VALUE.invokeExact();
    }

    static int pong(int depth, int value, int target) throws Throwable {
        return depth > 0 ? ping(depth - 1, value, target) + 1 : flip(value, target);
    }

    static int flip(int value, int target) {
        if (value == target) Switch.SITE.setTarget(MethodHandles.constant(int.class, value));
        return value;
    }

    // wall: "shifts" works 30% of each second, "blocked" wants a monitor, and a pool is parked.
    static void wall() throws InterruptedException {
        for (int i = 1; i <= 4; i++) await(start("pool-" + i, Scenes::parkForever), "WAITING");
        synchronized (Scenes.class) {
            await(start("blocked", Scenes::enter), "BLOCKED");
            await(start("shifts", Scenes::shifts), "TIMED_WAITING");
            ready();
            parkForever();
        }
    }

    static void await(Thread thread, String state) throws InterruptedException {
        while (!thread.getState().name().equals(state)) Thread.sleep(10);
    }

    static synchronized void enter() {}

    // A busy host wakes it late, so it prints how many milliseconds each part really took.
    static void shifts() {
        for (long start = System.nanoTime(); ; start += 1_000_000_000) {
            long woken = System.nanoTime();
            work(start + 300_000_000);
            long tired = System.nanoTime();
            rest(start + 1_000_000_000);
            long rested = System.nanoTime() - tired;
            System.out.println("shift " + (tired - woken) / 1_000_000 + " " + rested / 1_000_000);
        }
    }

    static void work(long until) {
        while (System.nanoTime() < until) spin(10_000);
    }

    static void rest(long until) {
        for (long left; (left = until - System.nanoTime()) > 0; ) LockSupport.parkNanos(left);
    }
}
