import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Stream;

/**
 * Many threads at rest, to be dumped. Usage: {@code java Crowd (pool | server) THREADS}.
 *
 * <p>A pool's threads are idle. A server's are 20 to 60 frames deep and wait in six ways, and half
 * of them hold a monitor.
 */
public class Crowd {
    static final Object cache = new Object();
    static final ReentrantLock ledger = new ReentrantLock();
    static final Semaphore connections = new Semaphore(0);
    static CountDownLatch arrived;

    interface Handler {
        void handle() throws InterruptedException;
    }

    public static void main(String[] args) throws Exception {
        int count = Integer.parseInt(args[1]);
        List<Thread> threads = new ArrayList<>();
        ThreadPoolExecutor pool = (ThreadPoolExecutor) Executors.newFixedThreadPool(count, work -> {
            threads.add(new Thread(work, "t-request-worker-" + threads.size()));
            return threads.get(threads.size() - 1);
        });

        arrived = new CountDownLatch(args[0].equals("server") ? count : 0);
        ledger.lock();
        synchronized (cache) {
            for (int i = 0; i < count && args[0].equals("server"); i++) {
                int request = i;
                pool.execute(() -> serve(request));
            }
            pool.prestartAllCoreThreads();
            arrived.await();
            for (Thread thread : threads) {
                while (thread.getState() == Thread.State.RUNNABLE) Thread.sleep(1);
            }
            threads.get(0).setName("t-renamed");
            System.out.println("ready");
            Thread.sleep(Long.MAX_VALUE);
        }
    }

    static void serve(int request) {
        Handler chain = () -> await(request % 6);

        for (int i = 0; i < 3 + request % 17; i++) chain = filter(chain, i);
        Handler whole = request / 6 % 2 == 0 ? chain : inSession(chain);
        Stream.of(whole).forEach(Crowd::dispatch);
    }

    static void dispatch(Handler handler) {
        try {
            handler.handle();
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    static Handler filter(Handler next, int position) {
        if (position % 3 == 0) return () -> next.handle();
        if (position % 3 == 1) return () -> dispatch(next);
        return next::handle;
    }

    static Handler inSession(Handler next) {
        Object session = new StringBuilder();
        return () -> {
            synchronized (session) {
                next.handle();
            }
        };
    }

    static void await(int way) throws InterruptedException {
        Object reply = new Object();

        arrived.countDown();
        if (way == 0) new LinkedBlockingQueue<>().take();
        if (way == 1) connections.acquire();
        if (way == 2) ledger.lock();
        if (way == 3) Thread.sleep(Long.MAX_VALUE);
        synchronized (way == 4 ? cache : reply) {
            reply.wait();
        }
    }
}
