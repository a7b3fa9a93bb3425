// SPDX-License-Identifier: GPL-2.0
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.concurrent.locks.StampedLock;
import java.util.function.BooleanSupplier;

/**
 * Threads that wait in each known way. Usage: {@code java Stuck [safepoint | gc]}.
 *
 * <p>It prints "ready" once they all do. With "safepoint" one more runs, and keeps a collection
 * waiting if its loop is compiled without polls. With "gc" it collects for ever, and each
 * collection moves the threads' objects, last of all.
 */
public class Stuck {
    interface Body {
        void run() throws Exception;
    }

    static class Left {}
    static class Right {}
    static class Third {}
    static class Held {}
    static class Signal {}
    static class Loading {}

    static class Slow {
        static { pause(); }
        static void use(int number) {}
    }

    static class Slower {
        static { pause(); }
    }

    static final Object LEFT = new Left(), RIGHT = new Right(), THIRD = new Third();
    static final Object SIGNAL = new Signal(), SPINNING = new Third();
    static final ReentrantLock LOCK = new ReentrantLock(), RING = new ReentrantLock();
    static final CountDownLatch PAIR = new CountDownLatch(2), MIXED = new CountDownLatch(2);
    static Object held = new Held(), loading = new Loading();
    static Object[] ballast;
    static volatile long sink;
    static volatile boolean spinning, reading;

    public static void main(String[] args) throws Exception {
        String mode = args.length > 0 ? args[0] : "";
        if (mode.equals("gc")) fillHeap();
        start("parked", Thread.State.WAITING, Stuck::pause);
        start("timed", Thread.State.TIMED_WAITING, () -> LockSupport.parkNanos(SIGNAL, 1L << 50));
        start("sleeping", Thread.State.TIMED_WAITING, () -> Thread.sleep(1L << 30));
        start("waiting", Thread.State.WAITING, () -> { synchronized (SIGNAL) { SIGNAL.wait(); } });
        start("holder", Thread.State.WAITING, () -> hold(held));
        start("blocked", Thread.State.BLOCKED, () -> hold(held));
        start("class-blocked", Thread.State.BLOCKED, Stuck::holdClass);
        start("lock-holder", Thread.State.WAITING, () -> { LOCK.lock(); pause(); });
        start("lock-waiter", Thread.State.WAITING, LOCK::lock);
        start("locals", Thread.State.WAITING, () -> new Stuck().locals(
            -7, 1L << 40, 2.5, "secret", null, true, 'A', 0.1f));
        initializeClasses();
        relock();
        shareLocks();
        deadlock();
        readSocket();
        System.gc();
        if (mode.equals("safepoint")) blockSafepoints();
        else System.out.println("ready");
        if (mode.equals("gc")) collectForEver();
        pause();
    }

    static Thread start(String name, Thread.State state, Body body) throws Exception {
        Thread thread = new Thread(() -> {
            try {
                body.run();
            } catch (Exception e) {
                throw new IllegalStateException(e);
            }
        }, "t-" + name);
        thread.setDaemon(name.length() % 2 == 0);
        thread.start();
        await(() -> thread.getState() == state);
        return thread;
    }

    // Once the loop starts, any thread that calls the VM may wait for ever.
    static void blockSafepoints() throws Exception {
        for (int i = 0; i < 20000; i++) holdSpinning(SPINNING, 10);
        start("spinning", Thread.State.RUNNABLE, () -> {
            System.out.println("ready");
            for (;;) holdSpinning(SPINNING, Integer.MAX_VALUE);
        });
        await(() -> spinning);
        // The first may come while the loop is being compiled again.
        for (;; Thread.sleep(100)) System.gc();
    }

    static void holdSpinning(Object lock, int rounds) {
        synchronized (lock) {
            spin(rounds);
        }
    }

    static void fillHeap() {
        ballast = new Object[300_000];
        for (int i = 0; i < ballast.length; i++) ballast[i] = new Object[] {ballast};
        System.gc();
        held = new Held();
    }

    static void collectForEver() {
        for (int i = 0; ; i++) {
            ballast[i % ballast.length] = null;
            System.gc();
        }
    }

    static void await(BooleanSupplier condition) throws InterruptedException {
        do Thread.sleep(10); while (!condition.getAsBoolean());
    }

    static void pause() {
        for (;;) LockSupport.park();
    }

    static void hold(Object object) {
        synchronized (object) {
            holdClass();
        }
    }

    static synchronized void holdClass() {
        pause();
    }

    // The VM calls Java to initialize a class, so these stacks are in two parts.
    static void initializeClasses() throws Exception {
        holdLoading(loading, "Stuck");
        start("loading", Thread.State.WAITING, () -> holdLoading(loading, "Stuck$Slower"));
        start("initializing", Thread.State.WAITING, () -> initialize(1e6));
        start("class-waiter", Thread.State.RUNNABLE, () -> Slow.use(1));
    }

    static void holdLoading(Object lock, String name) throws Exception {
        synchronized (lock) {
            Class.forName(name);
        }
    }

    static void initialize(double real) {
        long early = 77;
        Slow.use(4321);
    }

    // One thread has been notified and one has timed out, but the notifier keeps the monitor.
    static void relock() throws Exception {
        Object signal = new Signal();
        Thread notified = start("notified", Thread.State.WAITING, () -> holdWaiting(signal, 0));
        Thread expired = start("expired", Thread.State.TIMED_WAITING, () -> holdWaiting(signal, 300));
        start("notifier", Thread.State.WAITING, () -> { synchronized (signal) { signal.notify(); pause(); } });
        await(() -> notified.getState() == Thread.State.BLOCKED && expired.getState() == Thread.State.BLOCKED);
    }

    static void holdWaiting(Object signal, long millis) throws InterruptedException {
        synchronized (signal) {
            for (;;) signal.wait(millis);
        }
    }

    // Of these locks only the first has an owner, and none is in a static field.
    static void shareLocks() throws Exception {
        ReentrantReadWriteLock written = new ReentrantReadWriteLock(), read = new ReentrantReadWriteLock();
        StampedLock stamped = new StampedLock();
        start("writer", Thread.State.WAITING, () -> { written.writeLock().lock(); stamped.writeLock(); pause(); });
        start("late-reader", Thread.State.WAITING, written.readLock()::lock);
        start("reader", Thread.State.WAITING, () -> { read.readLock().lock(); pause(); });
        start("late-writer", Thread.State.WAITING, read.writeLock()::lock);
        start("stamped", Thread.State.WAITING, stamped::readLock);
        start("uncontended", Thread.State.WAITING, () -> holdLock(new ReentrantLock(true)));
    }

    static void holdLock(ReentrantLock lock) {
        lock.lock();
        while (sink != -1) LockSupport.park();
        lock.unlock();
    }

    static void deadlock() throws Exception {
        Thread left = start("left", Thread.State.WAITING, () -> cross(LEFT, RIGHT));
        start("right", Thread.State.BLOCKED, () -> cross(RIGHT, LEFT));
        Thread ring = start("ring-monitor", Thread.State.WAITING, () -> {
            synchronized (THIRD) { meet(MIXED); RING.lock(); }
        });
        start("ring-lock", Thread.State.BLOCKED, () -> {
            RING.lock();
            meet(MIXED);
            synchronized (THIRD) { sink++; }
        });
        await(() -> left.getState() == Thread.State.BLOCKED && RING.hasQueuedThread(ring)
            && ring.getState() == Thread.State.WAITING);
    }

    static void meet(CountDownLatch latch) throws InterruptedException {
        latch.countDown();
        latch.await();
    }

    static void cross(Object first, Object second) throws InterruptedException {
        synchronized (first) {
            meet(PAIR);
            synchronized (second) {
                sink++;
            }
        }
    }

    static void readSocket() throws Exception {
        ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
        Socket client = new Socket(server.getInetAddress(), server.getLocalPort());
        Socket peer = server.accept();
        peer.getOutputStream().write(1);
        start("socket", Thread.State.RUNNABLE, () -> {
            while (client.getInputStream().read() > 0) reading = true;
            peer.close();
        });
        await(() -> reading);
    }

    // The 1234 waits on the expression stack, under the argument that becomes a local.
    void locals(int count, long big, double ratio, String text, int[] none, boolean flag,
            char letter, float part) throws Exception {
        for (int round = 3; round > 0; round--) {
            Object list = new java.util.ArrayList<String>();
            sink = 1234 + callee((short) -5);
        }
        int later = 1;
    }

    static int callee(short small) throws InterruptedException {
        Object signal = new Signal();
        synchronized (signal) {
            signal.wait();
        }
        return small;
    }

    static void spin(int rounds) {
        long x = sink;
        spinning = rounds > 10;
        for (int i = 0; i < rounds; i++) {
            for (int j = 0; j < rounds; j++) x = x * 6364136223846793005L + (x >>> 29);
        }
        sink = x;
    }
}
