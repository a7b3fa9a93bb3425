// SPDX-License-Identifier: GPL-2.0
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.lang.instrument.ClassDefinition;
import java.lang.instrument.Instrumentation;
import java.nio.charset.StandardCharsets;

/**
 * Runs renamed copies of one class, until killed. Usage: {@code java Copies MODE}.
 *
 * <p>Copy number N is always called by the method via(N % 3), and the last digit of its class's
 * and its method's name is N % 3 too. So a name left over from another copy shows.
 */
public class Copies {
    static final String LONG_THREAD_NAME = "a thread name of well over fifteen bytes";

    static volatile long sink;
    static Instrumentation instrumentation;

    public static class Copy000000 implements Runnable {
        public void run() {
            for (int i = 0; i < 400; i++) work000000();
        }

        void work000000() {
            long x = 1;
            for (int i = 0; i < 2000; i++) x = x * 6364136223846793005L + (x >>> 29);
            consume(x);
        }
    }

    static class Loader extends ClassLoader {
        Class<?> define(byte[] bytes) {
            return defineClass(null, bytes, 0, bytes.length);
        }
    }

    public static void consume(long value) {
        sink = value;
    }

    public static void premain(String options, Instrumentation given) {
        instrumentation = given;
    }

    public static void main(String[] args) throws Exception {
        switch (args[0]) {
            case "unload": unload(); break;
            case "redefine": redefine(); break;
            case "hostile": hostile(); break;
            default: throw new IllegalArgumentException("modes: unload redefine hostile");
        }
    }

    /** Each name stands for bytes, and is as long as the one it replaces. */
    static byte[] copy(String className, String methodName) throws IOException {
        try (InputStream in = Copies.class.getResourceAsStream("Copies$Copy000000.class")) {
            byte[] bytes = new byte[in.available()];
            new DataInputStream(in).readFully(bytes);
            return new String(bytes, StandardCharsets.ISO_8859_1)
                .replace("Copy000000", className).replace("work000000", methodName)
                .getBytes(StandardCharsets.ISO_8859_1);
        }
    }

    static byte[] copy(int number) throws IOException {
        String digits = Integer.toString(10_000 + number % 90_000) + number % 3;
        return copy("Copy" + digits, "work" + digits);
    }

    static Runnable instance(byte[] bytes) throws ReflectiveOperationException {
        return (Runnable) new Loader().define(bytes).getConstructor().newInstance();
    }

    static void via0(Runnable copy) { copy.run(); }
    static void via1(Runnable copy) { copy.run(); }
    static void via2(Runnable copy) { copy.run(); }

    static void call(int number, Runnable copy) {
        if (number % 3 == 0) via0(copy);
        else if (number % 3 == 1) via1(copy);
        else via2(copy);
        if (number == 3) System.out.println("ready");
    }

    // Four copies to a collection, so that an address passes to a copy of another digit.
    static void unload() throws Exception {
        for (int number = 0; ; number++) {
            call(number, instance(copy(number)));
            if (number % 4 == 0) System.gc();
        }
    }

    static void redefine() throws Exception {
        Runnable[] copies = new Runnable[6];
        for (int i = 0; i < copies.length; i++) copies[i] = instance(copy(i));
        for (int round = 0; ; round++) {
            int i = round % copies.length;
            instrumentation.redefineClasses(new ClassDefinition(copies[i].getClass(), copy(i)));
            call(i, copies[i]);
            if (round % 4 == 0) System.gc();
        }
    }

    // The method's name is U+4E2D U+10400 and a newline, in modified UTF-8.
    static void hostile() throws Exception {
        Runnable copy = instance(copy("<script>\033x", "\344\270\255\355\240\201\355\260\200\n"));
        for (String name : new String[] {LONG_THREAD_NAME, "\u7ebf;</script>\n\ud83d\ude00"}) {
            new Thread(() -> { for (;;) copy.run(); }, name).start();
        }
        System.out.println("ready");
    }
}
