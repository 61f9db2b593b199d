package org.pentaho.di.trans.step;

public class StepMeta {
    private final String name;
    private final int copyCount;
    private final boolean hasErrorHop;

    public StepMeta(String name, int copyCount, boolean hasErrorHop) {
        this.name = name;
        this.copyCount = copyCount;
        this.hasErrorHop = hasErrorHop;
    }

    public String getName() {
        return name;
    }

    public int getCopies() {
        return copyCount;
    }

    public boolean isDoingErrorHandling() {
        return hasErrorHop;
    }

    @Override
    public String toString() {
        return name;
    }
}
