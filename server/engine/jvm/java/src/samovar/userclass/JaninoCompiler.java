package samovar.userclass;

import java.io.IOException;
import java.io.StringReader;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.codehaus.commons.compiler.CompileException;
import org.codehaus.janino.ClassBodyEvaluator;
import org.pentaho.di.trans.steps.userdefinedjavaclass.TransformClassBase;

/** Compiles classes with Janino, as Kettle does. */
final class JaninoCompiler {
    /** The message is parsed, because the signature of {@code getLineNumber} differs between versions of Janino. */
    private static final Pattern LOCATION_PREFIX = Pattern.compile("^(File .*?, )?Line (\\d+), Column \\d+: ");
    private static final String OVERRIDE = "@Override ";

    private JaninoCompiler() {}

    /** Whether this is Janino 2, as in Debian. It lacks syntax that Kettle's Janino 3 has, such as for-each loops. */
    static boolean isOutdated() {
        return ClassBodyEvaluator.class.getResource("Java$EnumDeclaration.class") == null;
    }

    /** Returns the loader of the classes. Each class sees those that precede it. */
    static ClassLoader compile(List<ClassSource> sources) throws CompileError {
        ClassLoader loader = JaninoCompiler.class.getClassLoader();
        for (ClassSource source : sources) loader = compileClass(source, source.body, loader);
        return loader;
    }

    private static ClassLoader compileClass(ClassSource source, String body, ClassLoader parent) throws CompileError {
        ClassBodyEvaluator compiler = new ClassBodyEvaluator();
        compiler.setParentClassLoader(parent);
        compiler.setDebuggingInformation(true, true, false);
        compiler.setDefaultImports(ClassSource.DEFAULT_IMPORTS);
        compiler.setClassName(source.name);
        if (source.isTransformClass) compiler.setExtendedClass(TransformClassBase.class);
        try {
            compiler.cook(source.name, new StringReader(body));
            return compiler.getClazz().getClassLoader();
        } catch (CompileException error) {
            Matcher location = LOCATION_PREFIX.matcher(error.getMessage());
            int line = location.find() ? Integer.parseInt(location.group(2)) : 0;
            String message = location.replaceFirst("");
            String annotatedBody = message.equals("Missing @Override") ? addOverride(body, line) : null;
            if (annotatedBody != null) return compileClass(source, annotatedBody, parent);
            throw new CompileError(source.name, line, message);
        } catch (IOException | RuntimeException | LinkageError | StackOverflowError error) {
            throw new CompileError(source.name, 0, error.toString());
        }
    }

    /** Janino 2.7 requires the annotation. Returns null unless exactly one method on {@code line} could take it. */
    private static String addOverride(String body, int line) {
        String[] lines = body.split("\r\n|\r|\n", -1);
        String text = line >= 1 && line <= lines.length ? lines[line - 1] : "";
        int offset = text.indexOf("public ");
        if (offset < 0 || offset != text.lastIndexOf("public ") || text.contains(OVERRIDE)) return null;
        lines[line - 1] = text.substring(0, offset) + OVERRIDE + text.substring(offset);
        return String.join("\n", lines);
    }
}
