// SPDX-License-Identifier: GPL-2.0
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Array;
import java.util.Optional;

/**
 * libc's qsort with a Java comparator: a downcall that makes upcalls (JDK 21+). It uses
 * reflection so as to compile for Java 8, and because the API is a preview in 21.
 */
class ForeignSort {
    /** A handle that takes nothing, sorts so many ints, and calls {@code ()int} to compare. */
    static MethodHandle of(long count, MethodHandle compare) throws Exception {
        Object linker = call("Linker", "nativeLinker", null);
        Object arena = call("Arena", "global", null);
        Object options = Array.newInstance(type("Linker$Option"), 0);
        Class<?> segment = type("MemorySegment");

        Object comparator = call("Linker", "upcallStub", linker,
            MethodHandles.dropArguments(compare, 0, segment, segment),
            call("FunctionDescriptor", "of", null, layout("JAVA_INT"),
                layouts("ADDRESS", "ADDRESS")),
            arena, options);
        Optional<?> address = (Optional<?>) call("SymbolLookup", "find",
            call("Linker", "defaultLookup", linker), "qsort");
        MethodHandle qsort = (MethodHandle) call("Linker", "downcallHandle", linker, address.get(),
            call("FunctionDescriptor", "ofVoid", null,
                layouts("ADDRESS", "JAVA_LONG", "JAVA_LONG", "ADDRESS")),
            options);
        Object ints = type("Arena").getMethod("allocate", long.class, long.class)
            .invoke(arena, 4 * count, 4L);
        return MethodHandles.insertArguments(qsort, 0, ints, count, 4L, comparator);
    }

    static MethodHandle comparator(Class<?> owner, String name) throws Exception {
        return MethodHandles.lookup().findStatic(owner, name, MethodType.methodType(int.class));
    }

    static Class<?> type(String name) throws Exception {
        return Class.forName("java.lang.foreign." + name);
    }

    static Object layout(String name) throws Exception {
        return type("ValueLayout").getField(name).get(null);
    }

    static Object layouts(String... names) throws Exception {
        Object array = Array.newInstance(type("MemoryLayout"), names.length);
        for (int i = 0; i < names.length; i++) Array.set(array, i, layout(names[i]));
        return array;
    }

    static Object call(String owner, String name, Object on, Object... arguments) throws Exception {
        for (java.lang.reflect.Method method : type(owner).getMethods()) {
            if (method.getName().equals(name) && method.getParameterCount() == arguments.length) {
                return method.invoke(on, arguments);
            }
        }
        throw new NoSuchMethodException(name);
    }
}
