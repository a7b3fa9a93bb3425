import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/** Waits for locks whose shares are known. Usage: {@code java Contend MODE}, as Field. */
public class Contend {
    static class Order {}

    public static void main(String[] args) throws Exception {
        Contend.class.getDeclaredMethod(args[0]).invoke(null);
        System.out.println("ready");
        Thread.sleep(600_000);
    }

    static void repeat(int threads, String name, Runnable body) {
        for (int i = 0; i < threads; i++) Field.go(name + "-" + i, () -> { for (;;) body.run(); });
    }

    static void locked(Lock lock, Runnable body) {
        lock.lock();
        body.run();
        lock.unlock();
    }

    // split: six, three and one threads always wait, each group for a lock of its own kind.
    static final Order ORDER = new Order();
    static final Lock LOCK = new ReentrantLock(true);
    static final Lock WRITE = new ReentrantReadWriteLock(true).writeLock();

    static void sixty() { synchronized (ORDER) { Field.nap(70); } }
    static void thirty() { locked(LOCK, () -> Field.nap(70)); }
    static void ten() { locked(WRITE, () -> Field.nap(70)); }

    static void split() {
        repeat(7, "sixty", Contend::sixty);
        repeat(4, "thirty", Contend::thirty);
        repeat(2, "ten", Contend::ten);
        idlers();
    }

    interface Wait { void run() throws InterruptedException; }

    static void idle(Wait wait) {
        repeat(1, "idle", () -> {
            try {
                wait.run();
            } catch (InterruptedException e) {
                throw new IllegalStateException(e);
            }
        });
    }

    static void idlers() {
        Object signal = new Object();
        Executors.newCachedThreadPool().execute(() -> {});
        Executors.newFixedThreadPool(1).execute(() -> {});
        idle(() -> Thread.sleep(30));
        idle(() -> new CountDownLatch(1).await());
        idle(() -> { synchronized (signal) { signal.wait(); } });
    }

    // holders: the lock is held 75% of the time in query, asleep, and 25% in render, on a CPU.
    static void query() { Field.nap(150); }
    static void render() { Field.spinFor(50); }
    static void unlocked() { Field.spinFor(5); }

    static void holders() {
        repeat(4, "holder", () -> {
            locked(LOCK, () -> { query(); render(); });
            unlocked();
        });
    }

    // collections: five, once the FIFO "go" has been written to.
    static void collections() {
        Field.go("collect", () -> {
            Field.awaitGo();
            for (int i = 0; i < 5; i++) {
                System.gc();
                Field.nap(1500);
            }
            System.out.println("collected");
        });
    }

    // stuck: a wait that never ends, for an array.
    static void stuck() {
        long[] lock = new long[1];
        repeat(2, "stuck", () -> { synchronized (lock) { Field.nap(600_000); } });
    }
}
