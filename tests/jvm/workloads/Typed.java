// SPDX-License-Identifier: GPL-2.0
/** Hot methods whose parameters' classes are known. Usage: {@code java Typed}. */
public class Typed {
    static final Object[] MIXED = {"text", 1, 2.0};
    static volatile long sink;

    public static void main(String[] args) {
        Typed typed = new Typed();
        for (int i = 0; ; i++) {
            if (i == 3000) System.out.println("ready");
            int rounds = i < 3000 ? 10 : 100_000;
            one(rounds, "text");
            several(MIXED[i % 3], i % 2 == 0 ? null : new int[0], rounds);
            typed.none(null, rounds);
            primitive(rounds);
        }
    }

    static void one(long rounds, Object value) {
        long x = sink | 1;
        for (int i = 0; i < rounds; i++) x = x * 6364136223846793005L + (x >>> 29);
        sink = x;
    }

    static void several(Object value, Object array, int rounds) {
        long x = sink | 1;
        for (int i = 0; i < rounds; i++) x = x * 6364136223846793005L + (x >>> 29);
        sink = x;
    }

    void none(Object value, int rounds) {
        long x = sink | 1;
        for (int i = 0; i < rounds; i++) x = x * 6364136223846793005L + (x >>> 29);
        sink = x;
    }

    static void primitive(int rounds) {
        long x = sink | 1;
        for (int i = 0; i < rounds; i++) x = x * 6364136223846793005L + (x >>> 29);
        sink = x;
    }
}
