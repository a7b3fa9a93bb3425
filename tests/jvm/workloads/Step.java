import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.IOException;

/**
 * Short scenes for jstack-step to single-step. Usage: {@code java Step SCENE...}.
 *
 * <p>A method whose name ends in _N always runs N such methods below drive_0. The caller's
 * compile commands keep these from being inlined unless they begin with "inlined", and from being
 * compiled if they begin with "interpreted". Source level is Java 8.
 */
public class Step implements Runnable {
    abstract static class Scene {
        /** Runs unobserved until all that it calls is compiled. */
        void warmUp() throws Exception {
            for (int i = 0; i < 300; i++) play_1();
        }

        abstract void play_1() throws Exception;
    }

    static final FileInputStream TRACER = new FileInputStream(FileDescriptor.in);
    static volatile long sink;

    final String[] names;

    Step(String[] names) { this.names = names; }

    public static void main(String[] args) {
        new Thread(new Step(args), "step").start();
    }

    @Override
    public void run() {
        try {
            finish();
            for (String name : names) {
                Scene scene = (Scene) Class.forName("StepScenes$" + name).getDeclaredConstructor()
                    .newInstance();
                scene.warmUp();
                drive_0(name, scene);
            }
        } catch (Throwable e) {
            e.printStackTrace();
            System.exit(1);
        }
    }

    static void drive_0(String name, Scene scene) throws Exception {
        System.out.println("scene " + name);
        if (TRACER.read() < 0) throw new IOException("jstack-step has gone");
        scene.play_1();
        finish();
    }

    static void finish() {}
}
