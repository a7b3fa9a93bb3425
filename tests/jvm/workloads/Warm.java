// SPDX-License-Identifier: GPL-2.0
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.security.MessageDigest;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.*;
import java.util.zip.Adler32;
import java.util.zip.CRC32;
import javax.crypto.Cipher;
import javax.crypto.spec.SecretKeySpec;
import javax.tools.ToolProvider;

/**
 * Warm PROGRAM SOURCES SCRATCH: repeats a program until killed, to fill the code cache. SOURCES is
 * this file's directory, which is the programs' input.
 */
public class Warm {
    static volatile long sink;
    static Path sources, scratch;

    public static void main(String[] args) {
        sources = Paths.get(args[1]);
        scratch = Paths.get(args[2]);
        System.out.println("ready");
        try {
            for (;;) Warm.class.getDeclaredMethod(args[0]).invoke(null);
        } catch (ReflectiveOperationException e) {
            e.printStackTrace();
            System.exit(1);
        }
    }

    static Object call(String type, String method, Object... args) throws Exception {
        String[] words = Arrays.stream(args).map(String::valueOf).toArray(String[]::new);
        return Class.forName(type).getMethod(method, String[].class).invoke(null, (Object) words);
    }

    static void javac() {
        if (ToolProvider.getSystemJavaCompiler().run(null, null, null, "-proc:none", "-nowarn",
                "-d", scratch.toString(), sources.resolve("Warm.java").toString()) != 0) {
            throw new IllegalStateException("javac failed");
        }
    }

    static void lucene() throws Exception {
        Path index = scratch.resolve("index"), queries = scratch.resolve("queries");
        Files.write(queries, Arrays.asList("thread AND lock", "\"static void\"~2", "sync*", "strong~"));
        call("org.apache.lucene.demo.IndexFiles", "main", "-index", index, "-docs", sources);
        call("org.apache.lucene.demo.SearchFiles", "main", "-index", index, "-queries", queries,
            "-repeat", 20);
    }

    /** Scala's class file decompiler, on Scala's own collections. */
    static void scala() throws Exception {
        for (String name : new String[] {"List", "Vector", "HashMap", "Stream", "TreeSet"}) {
            call("scala.tools.scalap.Main", "main", "-cp", System.getProperty("java.class.path"),
                "scala.collection.immutable." + name);
        }
    }

    static void concurrent() throws Exception {
        ExecutorService pool = Executors.newFixedThreadPool(3);
        ReentrantReadWriteLock shared = new ReentrantReadWriteLock();
        StampedLock stamped = new StampedLock();
        List<Lock> locks = Arrays.asList(new ReentrantLock(), new ReentrantLock(true),
            shared.readLock(), shared.writeLock(), stamped.asReadLock(), stamped.asWriteLock());
        List<Queue<Integer>> queues = Arrays.asList(new ArrayBlockingQueue<>(8),
            new LinkedBlockingQueue<>(), new LinkedBlockingDeque<>(), new PriorityBlockingQueue<>(),
            new LinkedTransferQueue<>(), new SynchronousQueue<>(), new ConcurrentLinkedDeque<>());
        List<Map<Integer, Integer>> maps =
            Arrays.asList(new ConcurrentHashMap<>(), new ConcurrentSkipListMap<>());
        CyclicBarrier barrier = new CyclicBarrier(3);
        Semaphore permits = new Semaphore(2);
        Phaser phaser = new Phaser(3);
        LongAdder sum = new LongAdder();

        Callable<Void> task = () -> {
            for (int i = 0; i < 200; i++) {
                permits.acquire();
                for (Lock lock : locks) {
                    lock.lock();
                    try {
                        sum.increment();
                    } finally {
                        lock.unlock();
                    }
                }
                for (Queue<Integer> queue : queues) if (queue.offer(i)) queue.poll();
                for (Map<Integer, Integer> map : maps) map.merge(i, 1, Integer::sum);
                permits.release();
                sum.add(CompletableFuture.supplyAsync(sum::sum, ForkJoinPool.commonPool())
                    .thenApply(n -> n & 1).get());
                sum.add(i % 2 == 0 ? barrier.await() : phaser.arriveAndAwaitAdvance());
            }
            return null;
        };
        for (Future<Void> done : pool.invokeAll(Collections.nCopies(3, task))) done.get();
        pool.shutdown();
    }

    /** The compilers have code of their own for each of these. */
    static void intrinsics() throws Exception {
        int n = (int) (sink & 0xff);
        String text = "a needle in a haystack, number " + n + (n % 2 == 0 ? "" : "\u20ac");
        byte[] bytes = text.getBytes(StandardCharsets.UTF_8);
        BigInteger big = new BigInteger(1, bytes).pow(4);
        Cipher aes = Cipher.getInstance("AES/GCM/NoPadding");
        Adler32 adler = new Adler32();
        CRC32 crc = new CRC32();

        sink += text.indexOf("needle") + text.indexOf(text.substring(n % 9)) + text.indexOf('k');
        sink += text.compareTo(new String(bytes, StandardCharsets.UTF_8)) + text.hashCode();
        sink += big.modPow(BigInteger.valueOf(n), big.shiftRight(3).setBit(0)).bitCount();
        sink += Math.sin(n) + Math.tan(n) + Math.log(n + 1) + Math.pow(n, 0.3) + Math.exp(n) % 7.5;
        sink += (long) (n / 0.0) + (int) (n / 0.0f) + Math.round(n * 0.3) + n * 1.5f % 4;
        sink += Base64.getDecoder().decode(Base64.getEncoder().encode(bytes)).length;
        aes.init(Cipher.ENCRYPT_MODE,
            new SecretKeySpec(MessageDigest.getInstance("SHA-256").digest(bytes), "AES"));
        adler.update(aes.doFinal(bytes));
        crc.update(bytes);
        sink += adler.getValue() + crc.getValue() + Arrays.hashCode(new int[n % 3][n % 5]);
    }
}
