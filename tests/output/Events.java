// SPDX-License-Identifier: GPL-2.0
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import jdk.jfr.consumer.*;

/** Events FILE: each sample as jdk.jfr.consumer reads it, on a line, with tabs between its parts. */
public class Events {
    public static void main(String[] args) throws Exception {
        for (RecordedEvent event : RecordingFile.readAllEvents(Path.of(args[0]))) {
            if (event.getStackTrace() == null) continue;
            RecordedThread thread =
                event.getThread(event.hasField("sampledThread") ? "sampledThread" : "eventThread");
            StringBuilder line = new StringBuilder(event.getEventType().getName());
            for (Object part : new Object[] {
                    ChronoUnit.NANOS.between(Instant.EPOCH, event.getStartTime()),
                    thread.getOSName(), thread.getOSThreadId(), thread.getThreadGroup().getName(),
                    detail(event)})
                line.append('\t').append(part);
            for (RecordedFrame frame : event.getStackTrace().getFrames()) {
                RecordedMethod method = frame.getMethod();
                line.append('\t').append(frame.getType()).append(' ')
                    .append(frame.getLineNumber()).append(' ')
                    .append(method.getType().getName()).append('.').append(method.getName());
            }
            System.out.println(line);
        }
    }

    static String detail(RecordedEvent event) {
        if (event.hasField("samples")) return event.getString("state") + " " + event.getInt("samples");
        if (event.hasField("state")) return event.getString("state");
        if (event.hasField("weight"))
            return event.getClass("objectClass").getName() + " " + event.getLong("weight");
        String lock = event.getFields().get(4).getName();
        return event.getClass(lock).getName() + " " + event.getDuration().toNanos();
    }
}
