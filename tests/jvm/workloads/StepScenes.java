import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.ref.WeakReference;
import java.lang.reflect.Constructor;
import java.math.BigInteger;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.Base64;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.zip.Adler32;
import java.util.zip.CRC32;
import javax.crypto.Cipher;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/** The scenes of {@link Step}, which explains the methods' names. */
class StepScenes {
    /** Has another thread do what one waits for in Java code, and so at a poll. */
    static class Errand extends Thread {
        final Callable<?> task;
        int left; // it then ends, since its polling is slow under emulation
        volatile boolean asked, done;

        Errand(int times, Callable<?> task) {
            left = times;
            this.task = task;
            setDaemon(true);
            start();
        }

        @Override
        public void run() {
            try {
                for (; left > 0; Thread.sleep(10)) {
                    if (!asked) continue;
                    asked = false;
                    left--;
                    task.call();
                    done = true;
                }
            } catch (Exception e) {
                throw new IllegalStateException(e);
            }
        }
    }

    /** Each way between interpreted and compiled code, with small and large frames. */
    static class Calls extends Step.Scene {
        void play_1() {
            Step.sink += interpreted_2(1, 2, 3, 4, 5, 6, 7, 8, 9, 10.0) + compiled_2(3);
            Step.sink += locked_2() + large_2(Step.sink);
        }

        long interpreted_2(int a, long b, int c, int d, int e, int f, int g, int h, int i, double j) {
            long spare = a + b;
            return spare + many_3(a, b, c, d, e, f, g, h, i, j) + interpreted_3(a);
        }

        long many_3(int a, long b, int c, int d, int e, int f, int g, int h, int i, double j) {
            return interpreted_4(a, b, c, d, e, f, g, h, i, j) + 1;
        }

        long interpreted_4(int a, long b, int c, int d, int e, int f, int g, int h, int i, double j) {
            return a + b + c + d + e + f + g + h + i + (long) j;
        }

        synchronized long interpreted_3(int x) { return x; }
        long compiled_2(int x) { return inlined_3(x) + interpreted_3(x); }
        long inlined_3(int x) { return leaf_4(x) + 1; }
        static long leaf_4(long x) { return x * 3; }
        synchronized long locked_2() { return inlined_3(4); }

        /** Its values live across a call, so they need a slot each. */
        long large_2(long x) {
            long[] v = VALUES;
            return v[0] + (v[1] ^ (v[2] + (v[3] ^ (v[4] + (v[5] ^ (v[6] + (v[7] ^ (v[8] + (v[9]
                ^ (v[10] + (v[11] ^ (v[12] + (v[13] ^ (v[14] + (v[15] ^ (v[16] + (v[17]
                ^ (v[18] + (v[19] ^ interpreted_3((int) x))))))))))))))))))));
        }

        static final long[] VALUES = new long[20];
    }

    /** More interpreted frames than the walk takes in one run, above a compiled one. */
    static class Deep extends Step.Scene {
        void play_1() { compiled_2(); }
        static void compiled_2() { interpreted_3(); Step.sink++; }
        static void interpreted_3() { interpreted_4(); }
        static void interpreted_4() { interpreted_5(); }
        static void interpreted_5() { interpreted_6(); }
        static void interpreted_6() { interpreted_7(); }
        static void interpreted_7() { interpreted_8(); }
        static void interpreted_8() { interpreted_9(); }
        static void interpreted_9() { interpreted_10(); }
        static void interpreted_10() { interpreted_11(); }
        static void interpreted_11() { interpreted_12(); }
        static void interpreted_12() { interpreted_13(); }
        static void interpreted_13() { interpreted_14(); }
        static void interpreted_14() { interpreted_15(); }
        static void interpreted_15() { interpreted_16(); }
        static void interpreted_16() { interpreted_17(); }
        static void interpreted_17() { interpreted_18(); }
        static void interpreted_18() { interpreted_19(); }
        static void interpreted_19() { interpreted_20(); }
        static void interpreted_20() { interpreted_21(); }
        static void interpreted_21() { interpreted_22(); }
        static void interpreted_22() { interpreted_23(); }
        static void interpreted_23() { interpreted_24(); }
        static void interpreted_24() { interpreted_25(); }
        static void interpreted_25() { interpreted_26(); }
        static void interpreted_26() { interpreted_27(); }
        static void interpreted_27() {}
    }

    /** Megamorphic calls, and one site that has yet to learn that it is. */
    static class Dispatch extends Step.Scene {
        interface Face { int face_2(); }
        abstract static class Base implements Face { abstract int virtual(); }
        static class A extends Base { int virtual() { return 1; } public int face_2() { return 2; } }
        static class B extends Base { int virtual() { return 3; } public int face_2() { return 4; } }
        static class C extends Base { int virtual() { return 5; } public int face_2() { return 6; } }

        final Base[] bases = {new A(), new B(), new C()};
        final Face[] faces = {new A(), new B(), new C()};

        void play_1() {
            for (int i = 0; i < 3; i++) Step.sink += bases[i].virtual() + faces[i].face_2();
        }
    }

    /** A site that has seen one class since it was compiled, and now sees others. */
    static class Resolve extends Dispatch {
        void warmUp() {
            for (int i = 0; i < 300; i++) Step.sink += site_2(bases[i < 75 ? i % 3 : 0]);
        }

        void play_1() {
            for (int i = 0; i < 3; i++) Step.sink += site_2(bases[i % 3]);
        }

        int site_2(Base base) { return base.virtual() + callee_3(); }
        static int callee_3() { return 1; }
    }

    static class Handles extends Step.Scene {
        static final MethodType TYPE = MethodType.methodType(long.class, long.class);
        MethodHandle direct = MethodHandles.lookup().findStatic(Handles.class, "target_3", TYPE);
        MethodHandle bound =
            MethodHandles.lookup().findVirtual(Handles.class, "interpreted_3", TYPE).bindTo(this);

        Handles() throws Exception {}

        void play_1() throws Exception {
            try {
                Step.sink += compiled_2() + interpreted_2();
            } catch (Throwable e) {
                throw new Exception(e);
            }
        }

        long compiled_2() throws Throwable {
            return (long) direct.invokeExact(1L) + (long) bound.invokeExact(2L);
        }

        long interpreted_2() throws Throwable {
            return (long) direct.invokeExact(1L) + (long) bound.invokeExact(2L);
        }

        static long target_3(long x) { return x + 1; }
        long interpreted_3(long x) { return x + 2; }
    }

    /** Intrinsics that are compiled into their callers, or are stubs without a frame. */
    static class Strings extends Step.Scene {
        final char[] chars = new char[80];
        final long[] words = new long[80];
        final Object[] objects = {"a", "b", "c"};
        final String[] strings = new String[3];
        final String text = new String(chars);
        final String twin = new String(chars);
        final String wide = text + '\u4e00';
        final byte[] bytes = new byte[40];
        Object source = words;

        void play_1() {
            System.arraycopy(words, 0, words, 1, 70);
            System.arraycopy(objects, 0, strings, 0, 3);
            System.arraycopy(source, 1, source, 0, 3);
            text.getChars(0, 80, chars, 0);
            Step.sink += compare_2() + new long[100 + strings.length].length;
            Step.sink += objects instanceof Comparable[] ? 1 : 0;
            Step.sink += objects[0] instanceof Comparable ? 1 : 0;
            Step.sink += objects[0] instanceof CharSequence ? 1 : 0;
        }

        int compare_2() {
            return text.compareTo(twin) + text.compareTo(wide) + wide.compareTo(text)
                + text.indexOf("needle") + wide.indexOf("a rather longer needle")
                + (text.equals(twin) ? 1 : 0) + (Arrays.equals(bytes, bytes.clone()) ? 1 : 0);
        }
    }

    /** Stubs that are too long to be read to their end, and quick to warm up. */
    static class Digests extends Step.Scene {
        final byte[] block = new byte[128];
        final MessageDigest md5 = MessageDigest.getInstance("MD5");
        final MessageDigest sha512 = MessageDigest.getInstance("SHA-512");

        Digests() throws Exception {}

        void play_1() {
            md5.update(block);
            sha512.update(block);
        }
    }

    static class Crypto extends Step.Scene {
        final byte[] data = new byte[272];
        final BigInteger big = BigInteger.ONE.shiftLeft(700).subtract(BigInteger.valueOf(159));
        final BigInteger other = big.add(BigInteger.TEN);
        final Cipher gcm = Cipher.getInstance("AES/GCM/NoPadding");
        final MessageDigest[] digests = {
            MessageDigest.getInstance("MD5"), MessageDigest.getInstance("SHA-1"),
            MessageDigest.getInstance("SHA-256"), MessageDigest.getInstance("SHA-512")};
        final Adler32 adler = new Adler32();
        final CRC32 crc = new CRC32();

        Crypto() throws Exception {
            gcm.init(Cipher.ENCRYPT_MODE, new SecretKeySpec(new byte[16], "AES"),
                new GCMParameterSpec(128, new byte[12]));
        }

        void play_1() throws Exception {
            for (MessageDigest digest : digests) digest.update(data, 0, 256);
            adler.update(data, 0, data.length);
            crc.update(data, 0, data.length);
            Step.sink += gcm.update(data, 0, 256).length + Base64.getEncoder().encode(data).length;
            Step.sink += big.multiply(other).shiftLeft(3).bitLength() + big.multiply(big).signum();
        }
    }

    /** Calls that leave no anchor, from compiled and from interpreted code. */
    static class Leaves extends Step.Scene {
        final CRC32 crc = new CRC32();
        double x = 0.7;

        void play_1() { Step.sink += compiled_2() + interpreted_2(); }

        long compiled_2() {
            return System.nanoTime() + System.currentTimeMillis()
                + (long) (Math.pow(x, 1.3) + Math.sin(x) + Math.log(x) + Math.exp(x) + x % 0.3)
                + (int) (x / 0);
        }

        long interpreted_2() {
            crc.update(1);
            return System.nanoTime()
                + (long) (Math.pow(x, 1.3) + Math.sin(x) + Math.sqrt(x) + Math.log(x) + x % 0.3);
        }
    }

    /** JNI, the VM's runtime, and a call from there back into Java. */
    static class Natives extends Step.Scene {
        static class Lazy {
            static long value = initial_3();
            static long initial_3() { return 1; }
        }

        final Object lock = new Object();
        boolean live;

        void warmUp() throws Exception {
            super.warmUp();
            Class.forName(Lazy.class.getName(), false, Natives.class.getClassLoader());
            live = true;
        }

        void play_1() { Step.sink += compiled_2() + interpreted_2(); }

        long compiled_2() {
            synchronized (lock) {
                return Runtime.getRuntime().availableProcessors() + new int[2][2].length
                    + (Thread.holdsLock(lock) ? lock.hashCode() : 0);
            }
        }

        long interpreted_2() { return live ? Lazy.value : 0; }
    }

    /** Thrown through each kind of frame; and raised by signals. */
    static class Throws extends Step.Scene {
        static final RuntimeException READY = new RuntimeException();

        void play_1() {
            try {
                compiled_2();
            } catch (RuntimeException e) {
                Step.sink++;
            }
        }

        void compiled_2() { interpreted_3(); Step.sink++; }
        void interpreted_3() { interpreted_4(); Step.sink++; }
        void interpreted_4() { locked_5(); Step.sink++; }
        synchronized void locked_5() { thrower_6(); Step.sink++; }
        void thrower_6() { throw READY; }
    }

    /** Thrown by the VM, into a compiled and an interpreted frame. */
    static class Refusals extends Step.Scene {
        int length = 1;

        void warmUp() throws Exception {
            super.warmUp();
            length = -1;
            interpreted_2();
        }

        void play_1() { Step.sink += compiled_2() + interpreted_2(); }

        int compiled_2() {
            try {
                return new int[length][length].length;
            } catch (NegativeArraySizeException e) {
                return 0;
            }
        }

        int interpreted_2() {
            try {
                return new int[length][length].length;
            } catch (NegativeArraySizeException e) {
                return 0;
            }
        }
    }

    /** What a virtual thread's carrier does: freeze frames, and thaw them a few at a time. */
    static class Yields extends Step.Scene implements Runnable {
        final MethodHandle resume, suspend;

        Yields() throws Exception {
            Class<?> type = Class.forName("jdk.internal.vm.Continuation");
            Class<?> scopeType = Class.forName("jdk.internal.vm.ContinuationScope");
            Object scope = scopeType.getConstructor(String.class).newInstance("step");
            Object continuation =
                type.getConstructor(scopeType, Runnable.class).newInstance(scope, this);
            resume = MethodHandles.lookup().unreflect(type.getMethod("run")).bindTo(continuation);
            suspend = MethodHandles.lookup().unreflect(type.getMethod("yield", scopeType))
                .bindTo(scope);
        }

        void play_1() throws Exception {
            try {
                resume.invokeExact();
            } catch (Throwable e) {
                throw new Exception(e);
            }
        }

        @Override
        public void run() {
            try {
                for (;;) interpreted_2();
            } catch (Throwable e) {
                throw new IllegalStateException(e);
            }
        }

        void interpreted_2() throws Throwable { outer_3(); }
        void outer_3() throws Throwable { inner_4(); Step.sink++; }
        void inner_4() throws Throwable { Step.sink += (boolean) suspend.invokeExact() ? 1 : 0; }
    }

    /** A virtual thread that the stepped thread carries. Its oldest frames stay frozen. */
    static class Parks extends Step.Scene implements Runnable {
        final BlockingQueue<Runnable> mounts = new LinkedBlockingQueue<>();

        Parks() throws Exception {
            Constructor<?> builder = Class.forName("java.lang.ThreadBuilders$VirtualThreadBuilder")
                .getDeclaredConstructor(Executor.class);
            builder.setAccessible(true);
            Class.forName("java.lang.Thread$Builder").getMethod("start", Runnable.class)
                .invoke(builder.newInstance((Executor) mounts::add), this);
        }

        /** A chunk that a collection has seen takes no more frames, so there will be two. */
        @Override
        void warmUp() throws Exception {
            super.warmUp();
            if (Boolean.getBoolean("collect")) System.gc();
            super.warmUp();
        }

        void play_1() throws Exception { mounts.take().run(); }

        @Override
        public void run() { for (;;) interpreted_2(); }

        void interpreted_2() { outer_3(); }
        void outer_3() { for (int i = 0; i < 250; i++) many_4(1, 2, 3, 4, 5, 6, 7, 8, 9); }

        /** Some of its arguments are on the stack, and so above a chunk's bottom. */
        void many_4(long a, long b, long c, long d, long e, long f, long g, long h, long i) {
            pause();
            Step.sink += a + b + c + d + e + f + g + h + i;
        }

        void pause() { Thread.yield(); }
    }

    /** From JDK 24, the VM itself freezes a thread that waits for a monitor. */
    static class Waits extends Parks {
        Waits() throws Exception { }

        @Override
        void play_1() throws Exception {
            mounts.take().run();
            synchronized (this) { notify(); }
        }

        @Override
        synchronized void pause() {
            try {
                wait();
            } catch (InterruptedException e) {
                throw new IllegalStateException(e);
            }
        }
    }

    static class Foreign extends Step.Scene {
        static MethodHandle sort;

        Foreign() throws Exception {
            sort = ForeignSort.of(2, ForeignSort.comparator(Foreign.class, "compare_3"));
        }

        void play_1() throws Exception {
            try {
                outer_2();
                interpreted_2();
            } catch (Throwable e) {
                throw new Exception(e);
            }
        }

        void outer_2() throws Throwable { sort.invokeExact(); }
        void interpreted_2() throws Throwable { sort.invokeExact(); }
        static int compare_3() { return (int) ++Step.sink & 1; }
    }

    static class Signals extends Step.Scene {
        int[] array = new int[1];
        int divisor = 1;

        void warmUp() throws Exception {
            super.warmUp();
            array = null;
            divisor = 0;
            interpreted_2();
        }

        void play_1() {
            try {
                Step.sink += compiled_2();
            } catch (NullPointerException e) {
                Step.sink += interpreted_2();
            }
        }

        int compiled_2() { return array.length; }

        int interpreted_2() {
            try {
                return array.length;
            } catch (NullPointerException e) {
                return 0;
            }
        }
    }

    /** Polls in a loop and at returns, whichever each safepoint happens to meet. */
    static class Polls extends Step.Scene {
        final Errand errand = new Errand(8, Thread::getAllStackTraces);

        void warmUp() {
            play_1(); // first, or C2 would take waiting for a rare case
            for (int i = 0; i < 300; i++) {
                loop_2();
                returns_2();
            }
        }

        void play_1() {
            for (int i = 0; i < 4; i++) {
                errand.done = false;
                errand.asked = true;
                if (i == 0) loop_2(); else returns_2();
            }
        }

        void loop_2() { for (int i = 0; i < 2 || !errand.done; i++) Step.sink++; }
        void returns_2() { for (int i = 0; i < 2 || !errand.done; i++) pair_3(); }
        void pair_3() { leaf_4(); leaf_4(); leaf_4(); }
        void leaf_4() {}
    }

    static class Osr extends Step.Scene {
        void warmUp() { Step.sink += loop_2(Integer.getInteger("headStart", 1)); }
        void play_1() { Step.sink += loop_2(300); }

        long loop_2(int rounds) {
            do rounds--; while (rounds > 0);
            return rounds;
        }
    }

    /** A branch that was never taken, in an inlined method. */
    static class Trap extends Step.Scene {
        boolean rare;

        void warmUp() throws Exception {
            super.warmUp();
            rare = true;
        }

        void play_1() { Step.sink += compiled_2(5) + 1; }
        long compiled_2(long x) { return inlined_3(x + 1) * 2; }
        long inlined_3(long x) { return inlined_4(x, 2) + 1; }
        long inlined_4(long x, int y) { return rare ? x * y : x; }
    }

    /** A new subclass invalidates two frames; one is returned to, one is thrown to. */
    static class Deopt extends Step.Scene {
        static class Base { int value() { return 1; } }
        static class Late extends Base { int value() { return 2; } }

        final Base base = new Base();
        final Errand errand = new Errand(1, () -> Class.forName("StepScenes$Deopt$Late"));
        boolean live;

        void warmUp() throws Exception {
            super.warmUp();
            live = true;
        }

        void play_1() { Step.sink += interpreted_2(); }

        long interpreted_2() {
            try {
                return outer_3();
            } catch (RuntimeException e) {
                return 0;
            }
        }

        long outer_3() { return interpreted_4() + base.value(); }

        long interpreted_4() {
            long result = inner_5();
            if (live) throw Throws.READY;
            return result;
        }

        long inner_5() { return inlined_6() + base.value(); }
        long inlined_6() { return interpreted_7() + 1; }

        long interpreted_7() {
            errand.asked = live;
            while (live && !errand.done) Thread.yield();
            return 1;
        }
    }

    /** Dirties more cards than G1's queue holds, so that its barrier calls the VM. */
    static class Cards extends Barriers {
        final Object[] large = new Object[300 * 128];

        void play_1() {
            Object young = new Object();
            for (int i = 0; i < large.length; i += 128) large[i] = young;
        }
    }

    /** After a collection, methods are armed and references need barriers. */
    static class Barriers extends Step.Scene {
        final Object[][] old = new Object[4][1024];
        final WeakReference<Object> weak = new WeakReference<>(old);

        void warmUp() throws Exception {
            super.warmUp();
            System.gc();
        }

        void play_1() {
            compiled_2(0);
            interpreted_2(1);
            System.arraycopy(old[0], 0, old[2], 0, 4);
        }

        void compiled_2(int i) {
            old[i][0] = new Object();
            old[i][512] = weak.get();
        }

        void interpreted_2(int i) {
            old[i][0] = new Object();
            old[i][512] = weak.get();
        }
    }
}
