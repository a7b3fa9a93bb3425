// SPDX-License-Identifier: GPL-2.0
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Virtual threads that wait in each known way, in each kind of container. It needs JDK 21, and
 * three carriers more than it pins. Usage: {@code java Virtual [CROWD [busy] | requests]}.
 *
 * <p>It prints "ready" once they all wait, and CROWD more in {@link #request}. With "busy" it then
 * makes garbage for ever, and some more threads keep changing between two stacks.
 * With "requests" there are only brief threads, one after another.
 */
public class Virtual {
    static final Object LEFT = new Stuck.Left(), RIGHT = new Stuck.Right(), SIGNAL = new Stuck.Signal();
    static final ReentrantLock FIRST = new ReentrantLock(), SECOND = new ReentrantLock();
    // An executor that nothing refers to is collected, and its parked threads with it.
    static final List<ExecutorService> EXECUTORS = new ArrayList<>();
    static volatile Object garbage;

    public static void main(String[] args) throws Exception {
        if (args.length > 0 && args[0].equals("requests")) serve();
        start("parked", Thread.State.WAITING, Stuck::pause);
        start("sleeping", Thread.State.TIMED_WAITING, () -> Thread.sleep(1L << 30));
        start("waiting", Thread.State.WAITING, () -> Stuck.holdWaiting(SIGNAL, 0));
        start("holder", Thread.State.WAITING, () -> hold(Stuck.held, 1L << 40));
        start("blocked", Thread.State.BLOCKED, () -> hold(Stuck.held, 0));
        start("resumed", Thread.State.WAITING, () -> resume(40));
        start("uncontended", Thread.State.WAITING, () -> Stuck.holdLock(new ReentrantLock(true)));
        deadlock();
        fillContainers();
        crowd(args.length > 0 ? Integer.parseInt(args[0]) : 0);
        System.gc();
        start("young", Thread.State.WAITING, () -> hold(new Stuck.Third(), 7));
        if (args.length > 1) churn();
        System.out.println("ready");
        Stuck.pause();
    }

    static Object call(String type, Object receiver, String name, Class<?> parameter, Object argument)
            throws Exception {
        return parameter == null ? Class.forName(type).getMethod(name).invoke(receiver)
            : Class.forName(type).getMethod(name, parameter).invoke(receiver, argument);
    }

    static ThreadFactory factory(String name) throws Exception {
        Object builder = call("java.lang.Thread", null, "ofVirtual", null, null);
        call("java.lang.Thread$Builder", builder, "name", String.class, name);
        return (ThreadFactory) call("java.lang.Thread$Builder", builder, "factory", null, null);
    }

    static Thread start(String name, Thread.State state, Stuck.Body body) throws Exception {
        Thread thread = factory("v-" + name).newThread(() -> {
            try {
                body.run();
            } catch (Exception e) {
                throw new IllegalStateException(e);
            }
        });
        thread.start();
        Stuck.await(() -> thread.getState() == state);
        return thread;
    }

    static void hold(Object object, long number) {
        synchronized (object) {
            Stuck.pause();
        }
        garbage = object;
    }

    // A collection between two yields leaves the frames in more than one chunk.
    static void resume(int depth) {
        if (depth % 20 == 0) {
            Thread.yield();
            System.gc();
        }
        if (depth == 0) Stuck.pause();
        resume(depth - 1);
    }

    // One ring is of monitors, with a platform thread; one is of locks, among virtual threads.
    static void deadlock() throws Exception {
        Thread left = start("left", Thread.State.WAITING, () -> Stuck.cross(LEFT, RIGHT));
        Stuck.start("right", Thread.State.BLOCKED, () -> Stuck.cross(RIGHT, LEFT));
        start("first", Thread.State.WAITING, () -> { FIRST.lock(); Stuck.meet(Stuck.MIXED); SECOND.lock(); });
        start("second", Thread.State.WAITING, () -> { SECOND.lock(); Stuck.meet(Stuck.MIXED); FIRST.lock(); });
        Stuck.await(() -> left.getState() == Thread.State.BLOCKED && FIRST.hasQueuedThreads()
            && SECOND.hasQueuedThreads());
    }

    static void fillContainers() throws Exception {
        CountDownLatch started = new CountDownLatch(4);
        executor("v-task").execute(() -> request(started));
        keep(Executors.newFixedThreadPool(1, factory("v-pooled"))).execute(() -> request(started));
        Stuck.start("scope", Thread.State.WAITING, () -> fork(started, 0));
        start("scope", Thread.State.WAITING, () -> fork(started, 1));
        started.await();
    }

    static ExecutorService keep(ExecutorService executor) {
        EXECUTORS.add(executor);
        return executor;
    }

    static ExecutorService executor(String name) throws Exception {
        return keep((ExecutorService) call("java.util.concurrent.Executors", null, "newThreadPerTaskExecutor",
            ThreadFactory.class, factory(name)));
    }

    // Reflection needs no --enable-preview. The class became an interface in JDK 25.
    static Object fork(CountDownLatch started, int depth) throws Exception {
        String type = "java.util.concurrent.StructuredTaskScope";
        Object scope = Class.forName(type).isInterface() ? call(type, null, "open", null, null)
            : Class.forName(type).getConstructor().newInstance();
        Callable<Object> task = () -> depth > 0 ? fork(started, depth - 1) : request(started);
        call(type, scope, "fork", Callable.class, task);
        Stuck.pause();
        return scope;
    }

    static Object request(CountDownLatch started) {
        started.countDown();
        for (;;) LockSupport.park();
    }

    static void crowd(int count) throws Exception {
        CountDownLatch started = new CountDownLatch(count);
        ExecutorService executor = executor("crowd");
        for (int i = 0; i < count; i++) executor.execute(() -> request(started));
        started.await();
    }

    static void login() { LockSupport.parkNanos(100_000_000); }
    static void query() { LockSupport.parkNanos(300_000_000); }

    static void serve() throws Exception {
        ExecutorService executor = executor("request");
        for (int i = 0; ; i++, Thread.sleep(5)) {
            executor.execute(() -> { garbage = new byte[20_000]; login(); query(); });
            if (i == 200) System.out.println("ready");
        }
    }

    // tick always runs under ping, and tock under pong.
    static void ping() { tick(); }
    static void pong() { tock(); }
    static void tick() { LockSupport.parkNanos(2_000_000); }
    static void tock() { LockSupport.parkNanos(2_000_000); }

    static void churn() throws Exception {
        for (int i = 0; i < 20; i++) executor("busy").execute(() -> { for (;; pong()) ping(); });
        new Thread(() -> {
            for (;; LockSupport.parkNanos(1_000_000)) {
                for (int i = 0; i < 500; i++) garbage = new byte[1000];
            }
        }).start();
    }
}
