package samovar.userclass;

import java.util.Arrays;
import samovar.sidecar.Encoder;

/** The row counters of a step copy. */
public final class Counters {
    public static final int INPUT = 0;
    public static final int OUTPUT = 1;
    public static final int READ = 2;
    public static final int WRITTEN = 3;
    public static final int UPDATED = 4;
    public static final int REJECTED = 5;
    /** Samovar has no such counter, so it is not reported. */
    public static final int SKIPPED = 6;

    private final long[] totals = new long[SKIPPED + 1];
    private final long[] unreportedCounts = new long[totals.length];

    public long get(int counter) {
        return totals[counter];
    }

    /** Returns the new total. */
    public long add(int counter, long count) {
        unreportedCounts[counter] += count;
        return totals[counter] += count;
    }

    /** Records rows that Samovar counts itself. */
    void record(int counter, int count) {
        totals[counter] += count;
    }

    boolean hasUnreportedCounts() {
        for (long count : unreportedCounts) {
            if (count != 0) return true;
        }
        return false;
    }

    void drainTo(Encoder output) {
        output.writeLong(totals[READ]);
        for (int counter = 0; counter < SKIPPED; counter++) output.writeLong(unreportedCounts[counter]);
        Arrays.fill(unreportedCounts, 0);
    }
}
