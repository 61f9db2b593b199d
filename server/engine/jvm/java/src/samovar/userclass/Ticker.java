package samovar.userclass;

import samovar.sidecar.Channel;

/** A coarse clock. Reading the system's clock for each row would take a tenth of the time of a simple class. */
final class Ticker {
    static final int TICK_MILLIS = 50;
    private static volatile int tickCount;

    static {
        Channel.startDaemon("ticker", Ticker::countTicks);
    }

    private Ticker() {}

    static int getTickCount() {
        return tickCount;
    }

    private static void countTicks() {
        try {
            while (true) {
                Thread.sleep(TICK_MILLIS);
                tickCount++;
            }
        } catch (InterruptedException interruption) {
            Thread.currentThread().interrupt();
        }
    }
}
