// SPDX-License-Identifier: GPL-2.0

import java.io.File;
import java.lang.management.ManagementFactory;
import java.util.Random;

/**
 * Allocate MEGABYTES: each time that a file "go" appears, allocates so much: 60% in small
 * objects, 30% in arrays, and 10% in arrays too large for a TLAB. Then it removes the file, and
 * prints the JVM's own count of those bytes.
 */
public class Allocate {
    static final class Order {
        long a, b, c, d, e, f;
    }

    static final int ORDER_BYTES = 64;
    // Larger than what HotSpot will waste of a TLAB, so most that miss are placed outside it.
    static final int ARRAY_BYTES = 32 << 10;
    static final int HUGE_BYTES = 4 << 20;

    static volatile Object sink;

    static void orders(int count) {
        for (int i = 0; i < count; i++) {
            sink = new Order();
        }
    }

    static void array() {
        sink = new long[ARRAY_BYTES / 8];
    }

    static void huge() {
        sink = new byte[HUGE_BYTES];
    }

    // The gaps are random, or the end of a TLAB could fall on the same step every time.
    static void allocate(long bytes, Random random) {
        long arrays = 0, huge = 0;
        while (arrays < bytes * 3 / 10) {
            orders(random.nextInt(4 * ARRAY_BYTES / ORDER_BYTES + 1));
            array();
            arrays += ARRAY_BYTES;
            if (3 * huge + 3L * HUGE_BYTES / 2 < arrays) {
                huge();
                huge += HUGE_BYTES;
            }
        }
    }

    static long allocated() {
        return ((com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean())
                .getThreadAllocatedBytes(Thread.currentThread().getId());
    }

    public static void main(String[] args) throws InterruptedException {
        Random random = new Random(1);
        File go = new File("go");
        allocated();
        allocate(100 << 20, random);
        System.out.println("ready");
        while (true) {
            while (!go.exists()) {
                Thread.sleep(50);
            }
            long before = allocated();
            allocate(Long.parseLong(args[0]) << 20, random);
            System.out.println("allocated " + (allocated() - before));
            go.delete();
        }
    }
}
