package samovar.xml;

import java.util.LinkedHashMap;
import java.util.Map;

/** The most recently used compiled stylesheets or schemas, by their text or file name. */
final class DefinitionCache<T> extends LinkedHashMap<String, T> {
    private static final long serialVersionUID = 1;
    private static final int MAX_ENTRIES = 64;

    DefinitionCache() {
        super(MAX_ENTRIES, 0.75f, true);
    }

    @Override
    protected boolean removeEldestEntry(Map.Entry<String, T> eldest) {
        return size() > MAX_ENTRIES;
    }
}
