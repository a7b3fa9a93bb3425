package one.profiler;

/** Reaches async-profiler's library, which exports its command parser under this class's name. */
public final class AsyncProfiler {
    public AsyncProfiler(String library) {
        System.load(library);
    }

    public native String execute0(String command);
}
