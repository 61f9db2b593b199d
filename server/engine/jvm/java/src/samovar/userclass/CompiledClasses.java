package samovar.userclass;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.pentaho.di.trans.steps.userdefinedjavaclass.TransformClassBase;
import samovar.sidecar.Decoder;

/** The compiled classes of one step. */
final class CompiledClasses {
    /** As in Kettle, copies and repeated runs of a step share its classes, and so their static fields. */
    private static final Map<List<String>, CompiledClasses> CACHE = new HashMap<>();

    final Set<String> names = new HashSet<>();
    /** Null if there is none. */
    Class<? extends TransformClassBase> transformClass;

    private CompiledClasses(List<ClassSource> sources) throws CompileError, ClassNotFoundException {
        ClassLoader loader;
        try {
            loader = JaninoCompiler.compile(sources);
        } catch (CompileError error) {
            if (!JaninoCompiler.isOutdated() || !JdkCompiler.isAvailable()) throw error;
            loader = JdkCompiler.compile(sources);
        }
        for (ClassSource source : sources) {
            names.add(source.name);
            if (source.isTransformClass)
                transformClass = loader.loadClass(source.name).asSubclass(TransformClassBase.class);
        }
    }

    static synchronized CompiledClasses compile(Decoder request) throws CompileError, ClassNotFoundException {
        List<ClassSource> sources = new ArrayList<>();
        List<String> key = new ArrayList<>();
        for (int count = request.readInt(); count > 0; count--) {
            ClassSource source = new ClassSource(request);
            sources.add(source);
            Collections.addAll(key, source.name, source.body);
        }
        if (!CACHE.containsKey(key)) CACHE.put(key, new CompiledClasses(sources));
        return CACHE.get(key);
    }
}
