/** Spends half of its time 1,500 frames deep, and half near its root. It prints "ready". */
public class HalfDeep {
    static final long PHASE_NS = 250_000_000;
    static volatile long sink;

    public static void main(String[] args) {
        for (int round = 0; ; round++) {
            deep(1500);
            shallow();
            if (round == 1) System.out.println("ready");
        }
    }

    static void deep(int depth) {
        if (depth > 0) deep(depth - 1);
        else spin();
    }

    static void shallow() {
        spin();
    }

    static void spin() {
        for (long end = System.nanoTime() + PHASE_NS; System.nanoTime() < end; )
            for (int i = 0; i < 10_000; i++) sink++;
    }
}
