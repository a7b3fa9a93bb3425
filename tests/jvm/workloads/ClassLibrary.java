// SPDX-License-Identifier: GPL-2.0
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.DirectoryStream;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The class files of a JDK, which need not be the running one, and of a class path. */
class ClassLibrary {
    private static final String[] JDK8_JARS = {"jre/lib", "jre/lib/ext", "lib"};

    private final List<Path> roots = new ArrayList<>();
    private final Map<String, Optional<ClassFile>> classes = new HashMap<>();
    private FileSystem image;

    ClassLibrary(Path jdk, String classPath) throws IOException {
        if (Files.exists(jdk.resolve("lib/modules"))) {
            image = FileSystems.newFileSystem(URI.create("jrt:/"),
                Collections.singletonMap("java.home", jdk.toString()));
        } else {
            for (String directory : JDK8_JARS) {
                for (Path jar : list(jdk.resolve(directory), "*.jar")) add(jar);
            }
        }
        for (String entry : classPath.split(":")) add(Paths.get(entry));
    }

    private void add(Path entry) throws IOException {
        if (Files.isDirectory(entry)) roots.add(entry);
        if (Files.isRegularFile(entry)) {
            roots.add(FileSystems.newFileSystem(entry, (ClassLoader) null).getPath("/"));
        }
    }

    private static List<Path> list(Path directory, String glob) throws IOException {
        List<Path> paths = new ArrayList<>();
        try (DirectoryStream<Path> stream = Files.newDirectoryStream(directory, glob)) {
            stream.forEach(paths::add);
        }
        return paths;
    }

    /** Null if there is no such file. */
    ClassFile find(String name) {
        return classes.computeIfAbsent(name, this::read).orElse(null);
    }

    private Optional<ClassFile> read(String name) {
        try {
            List<Path> places = modulesOf(name);
            places.addAll(roots);
            for (Path place : places) {
                Path file = place.resolve(name + ".class");
                if (Files.exists(file)) return Optional.of(new ClassFile(Files.readAllBytes(file)));
            }
            return Optional.empty();
        } catch (IOException e) {
            throw new UncheckedIOException(name, e);
        }
    }

    private List<Path> modulesOf(String name) throws IOException {
        List<Path> modules = new ArrayList<>();
        int slash = name.lastIndexOf('/');
        if (image == null || slash < 0) return modules;
        Path links = image.getPath("/packages", name.substring(0, slash).replace('/', '.'));
        if (!Files.exists(links)) return modules;
        for (Path link : list(links, "*")) {
            modules.add(image.getPath("/modules", link.getFileName().toString()));
        }
        return modules;
    }

    /** A class that has no file may extend anything. */
    boolean mayExtend(String name, String ancestor) {
        ClassFile file = find(name);
        return file == null || name.equals(ancestor)
            || file.supertypes.stream().anyMatch(parent -> mayExtend(parent, ancestor));
    }

    boolean mayBeInterface(String name) {
        ClassFile file = find(name);
        return file == null || file.isInterface;
    }
}
