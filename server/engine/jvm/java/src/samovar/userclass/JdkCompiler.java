package samovar.userclass;

import java.io.ByteArrayOutputStream;
import java.io.OutputStream;
import java.io.StringWriter;
import java.net.URI;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import javax.tools.Diagnostic;
import javax.tools.DiagnosticCollector;
import javax.tools.FileObject;
import javax.tools.ForwardingJavaFileManager;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileManager;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.ToolProvider;

/** Compiles classes with the JDK's compiler, in memory. */
final class JdkCompiler extends ClassLoader {
    private final Map<String, ByteArrayOutputStream> classFiles = new HashMap<>();

    private JdkCompiler() {
        super(JdkCompiler.class.getClassLoader());
    }

    static boolean isAvailable() {
        return ToolProvider.getSystemJavaCompiler() != null;
    }

    /** Returns the loader of the classes. */
    static ClassLoader compile(List<ClassSource> sources) throws CompileError {
        JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
        JdkCompiler loader = new JdkCompiler();
        JavaFileManager files =
                new ForwardingJavaFileManager<JavaFileManager>(compiler.getStandardFileManager(null, null, null)) {
                    @Override
                    public JavaFileObject getJavaFileForOutput(JavaFileManager.Location location, String name,
                            JavaFileObject.Kind kind, FileObject sibling) {
                        return loader.createClassFile(name);
                    }
                };
        List<JavaFileObject> units = new ArrayList<>();
        for (ClassSource source : sources) units.add(createSourceFile(source, units.size()));
        DiagnosticCollector<JavaFileObject> diagnostics = new DiagnosticCollector<>();
        compiler.getTask(new StringWriter(), files, diagnostics, Arrays.asList("-proc:none", "-implicit:none"), null,
                        units)
                .call();
        for (Diagnostic<? extends JavaFileObject> diagnostic : diagnostics.getDiagnostics()) {
            if (diagnostic.getKind() != Diagnostic.Kind.ERROR) continue;
            ClassSource source = sources.get(Math.max(0, units.indexOf(diagnostic.getSource())));
            throw new CompileError(source.name, diagnostic.getLineNumber(),
                    diagnostic.getMessage(Locale.ROOT).replaceAll("\\s*\n\\s*", "; ").replaceAll(" +", " "));
        }
        return loader;
    }

    /** Wraps the members in a class declaration, without changing their line numbers. */
    private static JavaFileObject createSourceFile(ClassSource source, int index) {
        String text = "import " + String.join("; import ", ClassSource.DEFAULT_IMPORTS) + ";"
                + source.body.substring(0, source.importsLength) + "public class " + source.name
                + (source.isTransformClass ? " extends TransformClassBase {" : " {")
                + source.body.substring(source.importsLength) + "\n}";
        return new SimpleJavaFileObject(URI.create("memory:/Class" + index + ".java"), JavaFileObject.Kind.SOURCE) {
            @Override
            public CharSequence getCharContent(boolean ignoresEncodingErrors) {
                return text;
            }

            @Override
            public boolean isNameCompatible(String simpleName, JavaFileObject.Kind kind) {
                return simpleName.equals(source.name);
            }
        };
    }

    private JavaFileObject createClassFile(String name) {
        return new SimpleJavaFileObject(URI.create("memory:/Class.class"), JavaFileObject.Kind.CLASS) {
            @Override
            public OutputStream openOutputStream() {
                classFiles.put(name, new ByteArrayOutputStream());
                return classFiles.get(name);
            }
        };
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
        if (!classFiles.containsKey(name)) throw new ClassNotFoundException(name);
        byte[] bytes = classFiles.get(name).toByteArray();
        return defineClass(name, bytes, 0, bytes.length);
    }
}
