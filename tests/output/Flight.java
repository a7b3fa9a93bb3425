// SPDX-License-Identifier: GPL-2.0
import java.nio.file.Paths;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordedFrame;
import jdk.jfr.consumer.RecordedThread;
import jdk.jfr.consumer.RecordingFile;

/**
 * Flight FILE: records itself with the JDK's recorder, in several chunks. Then prints each event as
 * the JDK's own parser reads it: type, thread, tid and frames from the root, between tabs.
 */
public class Flight {
    static final Object LOCK = new Object();
    static volatile Object sink;

    static long spin(int depth, long nanos) {
        if (depth > 0)
            return spin(depth - 1, nanos) + 1;
        long sum = 1;
        for (long end = System.nanoTime() + nanos; System.nanoTime() < end; sink = new long[4096])
            for (int i = 0; i < 200_000; i++)
                sum += sum % 7 + i;
        return sum;
    }

    static void work(int depth) {
        for (int turn = 0; turn < 5; turn++) {
            synchronized (LOCK) {
                spin(depth, 30_000_000);
            }
        }
    }

    static void record(String file) throws Exception {
        try (Recording recording = new Recording()) {
            recording.enable("jdk.ExecutionSample").withPeriod(Duration.ofMillis(10));
            recording.enable("jdk.JavaMonitorEnter").withoutThreshold().withStackTrace();
            recording.enable("jdk.ObjectAllocationSample").withStackTrace();
            recording.enable("jdk.ActiveSetting");
            recording.enable("jdk.JVMInformation");
            recording.start();
            for (int chunk = 0; chunk < 3; chunk++) {
                Thread deep = new Thread(() -> work(100), "deep \u00e9\u65e5");
                deep.start();
                work(2);
                deep.join();
                try (Recording other = new Recording()) {
                    other.start(); // which begins a new chunk
                }
            }
            recording.stop();
            recording.dump(Paths.get(file));
        }
    }

    static String line(RecordedEvent event) {
        RecordedThread thread =
            event.getThread(event.hasField("sampledThread") ? "sampledThread" : "eventThread");
        List<String> frames = new ArrayList<>();
        for (RecordedFrame frame : event.getStackTrace().getFrames())
            frames.add(frame.getMethod().getType().getName() + "." + frame.getMethod().getName()
                       + (frame.getLineNumber() > 0 ? ":" + frame.getLineNumber() : ""));
        if (event.getStackTrace().isTruncated())
            frames.add("[truncated]");
        Collections.reverse(frames);
        return String.join("\t", event.getEventType().getName(), thread.getJavaName(),
                           "" + thread.getOSThreadId(), String.join(";", frames)) + "\n";
    }

    public static void main(String[] args) throws Exception {
        record(args[0]);
        for (RecordedEvent event : RecordingFile.readAllEvents(Paths.get(args[0])))
            if (event.getStackTrace() != null)
                System.out.write(line(event).getBytes("UTF-8"));
        System.out.flush();
    }
}
