// SPDX-License-Identifier: GPL-2.0
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Holds every Java caller and callee of a profile against the caller's class file.
 *
 * <p>Usage: {@code java EdgeCheck JDK CLASSPATH PROFILE...}, where a profile comes from {@code
 * kjstack --bci -g -o collapsed}. Prints for each "PROFILE CHECKED UNVERIFIABLE FALSE", which count
 * distinct edges, and then the false ones. Fails if an edge is false or none was checked.
 */
public class EdgeCheck {
    static final Pattern JAVA_FRAME = Pattern.compile(
        "([^ :(]+)\\.([^.(]+\\([^ ()]*\\)\\[*(?:[VZBCSIJFD]|L[^ ]+\\|))(?:@(\\d+))?");
    /** The JVM links a call of one of these to a method of its own choice. */
    static final Pattern POLYMORPHIC_OWNER =
        Pattern.compile("java/lang/invoke/(Method|Var)Handle");
    static final Pattern LINKER = Pattern.compile("(invokeBasic|linkTo[A-Z][a-z]+)\\(.*");
    /** A CDS archive has its own versions of these. */
    static final Pattern REGENERATED = Pattern.compile("java/lang/invoke/\\w+\\$Holder");

    enum Verdict { TRUE, UNVERIFIABLE, FALSE }

    static class Frame {
        String text, owner, method;
        Integer bci;
    }

    static class Edge {
        Verdict verdict;
        double samples;
        String stack;
    }

    final ClassLibrary library;
    final Map<String, Frame> frames = new HashMap<>();

    EdgeCheck(ClassLibrary library) {
        this.library = library;
    }

    public static void main(String[] args) throws IOException {
        EdgeCheck check = new EdgeCheck(new ClassLibrary(Paths.get(args[0]), args[1]));
        boolean passed = true;
        for (String profile : Arrays.copyOfRange(args, 2, args.length)) {
            Map<String, Edge> edges = new HashMap<>();
            for (String line : Files.readAllLines(Paths.get(profile))) check.addStack(edges, line);
            passed &= report(profile, edges);
        }
        System.exit(passed ? 0 : 1);
    }

    static boolean report(String profile, Map<String, Edge> edges) {
        int[] counts = new int[Verdict.values().length];
        Map<String, Edge> falseEdges = new TreeMap<>();
        edges.forEach((text, edge) -> {
            counts[edge.verdict.ordinal()]++;
            if (edge.verdict == Verdict.FALSE) falseEdges.put(text, edge);
        });
        int unverifiable = counts[Verdict.UNVERIFIABLE.ordinal()];
        int checked = edges.size() - unverifiable;
        System.out.println(profile + " " + checked + " " + unverifiable + " " + falseEdges.size());
        falseEdges.forEach((text, edge) -> System.out.printf(
            "  false in %.0f samples: %s%n    %s%n", edge.samples, text, edge.stack));
        return checked > 0 && falseEdges.isEmpty();
    }

    /** A frame that is not Java's has no owner. */
    static Frame parse(String text) {
        Matcher match = JAVA_FRAME.matcher(text);
        Frame frame = new Frame();
        frame.text = text;
        if (!match.matches()) return frame;
        frame.owner = match.group(1);
        frame.method = match.group(2).replace('|', ';');
        frame.bci = match.group(3) == null ? null : Integer.valueOf(match.group(3));
        return frame;
    }

    void addStack(Map<String, Edge> edges, String line) {
        int space = line.lastIndexOf(' '), callerAt = -1;
        double samples = Double.parseDouble(line.substring(space + 1));
        List<String> stack = Arrays.asList(line.substring(0, space).split(";"));
        for (int at = 0; at < stack.size(); at++) {
            Frame callee = frames.computeIfAbsent(stack.get(at), EdgeCheck::parse);
            if (callee.owner == null) continue;
            if (callerAt >= 0) {
                String text = String.join(";", stack.subList(callerAt, at))
                    + ";" + callee.owner + "." + callee.method;
                Edge edge = edges.computeIfAbsent(text, unused -> new Edge());
                if (edge.verdict == null) {
                    edge.verdict = judge(frames.get(stack.get(callerAt)),
                        stack.subList(callerAt + 1, at), callee);
                    edge.stack = line;
                }
                edge.samples += samples;
            }
            callerAt = at;
        }
    }

    Verdict judge(Frame caller, List<String> between, Frame callee) {
        if (!between.isEmpty()) return judgeDetour(between);
        ClassFile file = library.find(caller.owner);
        if (file == null || REGENERATED.matcher(caller.owner).matches()) {
            return Verdict.UNVERIFIABLE;
        }
        ClassFile.Method method = file.methods.get(caller.method);
        if (method == null) return Verdict.FALSE;
        if (method.isNative) return judgeNative(caller, callee);
        if (caller.bci == null) {
            return method.callsByBci.values().stream().anyMatch(call -> reaches(call, callee))
                ? Verdict.UNVERIFIABLE : Verdict.FALSE;
        }
        ClassFile.Call call = method.callsByBci.get(caller.bci);
        return call != null && reaches(call, callee) ? Verdict.TRUE : Verdict.FALSE;
    }

    /** Native code enters Java through the call stub or an upcall stub, and in no other way. */
    static Verdict judgeDetour(List<String> between) {
        String last = between.get(between.size() - 1);
        return last.matches("call_stub|StubRoutines.*|upcall_stub.*|\\[unknown]|\\[gap:frozen]")
            ? Verdict.UNVERIFIABLE : Verdict.FALSE;
    }

    /** The few native methods whose code HotSpot writes itself, and which call Java directly. */
    static Verdict judgeNative(Frame caller, Frame callee) {
        boolean entersContinuation = caller.method.startsWith("enterSpecial(")
            && callee.owner.equals(caller.owner) && callee.method.startsWith("enter(");
        return entersContinuation ? Verdict.TRUE : Verdict.FALSE;
    }

    boolean reaches(ClassFile.Call call, Frame callee) {
        if (call.opcode == ClassFile.INVOKEDYNAMIC) return isHandleCode(callee);
        if (isPolymorphic(call)) {
            return LINKER.matcher(call.method).matches() || isHandleCode(callee);
        }
        if (!call.method.equals(callee.method)) return false;
        if (library.mayExtend(call.owner, callee.owner)) return true;
        if (call.opcode == ClassFile.INVOKESTATIC || call.opcode == ClassFile.INVOKESPECIAL) {
            return false;
        }
        // The receiver may inherit the method from a type that is no kin of the one named.
        return library.mayExtend(callee.owner, call.owner)
            || call.opcode == ClassFile.INVOKEINTERFACE || library.mayBeInterface(callee.owner);
    }

    boolean isPolymorphic(ClassFile.Call call) {
        if (!POLYMORPHIC_OWNER.matcher(call.owner).matches()) return false;
        String declared = call.method.replaceFirst("\\(.*", "") + "([Ljava/lang/Object;)";
        return library.find(call.owner).methods.entrySet().stream().anyMatch(
            method -> method.getKey().startsWith(declared) && method.getValue().isNative);
    }

    static boolean isHandleCode(Frame callee) {
        return callee.owner.startsWith("java/lang/invoke/");
    }
}
