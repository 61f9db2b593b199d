package org.pentaho.di.core.row;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

public class RowMeta implements RowMetaInterface {
    private final List<ValueMetaInterface> fields = new ArrayList<>();
    /** The results of earlier searches. A field can be renamed, so an entry is verified before it is used. */
    private final Map<String, Integer> cachedIndexes = new ConcurrentHashMap<>();

    @Override
    public List<ValueMetaInterface> getValueMetaList() {
        return new ArrayList<>(fields);
    }

    @Override
    public RowMetaInterface clone() {
        RowMeta copy = new RowMeta();
        for (ValueMetaInterface field : fields) copy.fields.add(field.clone());
        return copy;
    }

    @Override
    public int indexOfValue(String name) {
        if (name == null) return -1;
        Integer cachedIndex = cachedIndexes.get(name);
        if (cachedIndex != null && hasName(cachedIndex, name)) return cachedIndex;
        for (int index = 0; index < fields.size(); index++) {
            if (!hasName(index, name)) continue;
            cachedIndexes.put(name, index);
            return index;
        }
        return -1;
    }

    @Override
    public void addValueMeta(int index, ValueMetaInterface field) {
        if (field == null) return;
        ValueMetaInterface added = exists(field) ? field.clone() : field;
        for (int suffix = 1; exists(added); suffix++) added.setName(field.getName() + "_" + suffix);
        fields.add(index, added);
    }

    @Override
    public void removeValueMeta(int index) {
        fields.remove(index);
    }

    @Override
    public void clear() {
        fields.clear();
    }

    @Override
    public int size() {
        return fields.size();
    }

    @Override
    public ValueMetaInterface getValueMeta(int index) {
        return index >= 0 && index < fields.size() ? fields.get(index) : null;
    }

    @Override
    public String toString() {
        List<String> texts = new ArrayList<>();
        for (ValueMetaInterface field : fields) texts.add("[" + field + "]");
        return String.join(", ", texts);
    }

    private boolean hasName(int index, String name) {
        return index < fields.size() && name.equalsIgnoreCase(fields.get(index).getName());
    }
}
