package samovar.sidecar;

import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.CancellationException;

/** Runs the requests of one {@link Service} in order, on a thread of its own. */
public final class Channel {
    private static final long CANCEL_INTERVAL_MILLIS = 100;

    private final int id;
    private final String serviceName;
    private final FrameWriter writer;
    private final Thread thread;
    /** Held during a callback, so that threads which a service starts do not receive each other's replies. */
    private final Object callbackLock = new Object();
    /** Held while the service is being cancelled, so that a late cancellation cannot abort the next request. */
    private final Object cancelLock = new Object();

    private final Queue<Decoder> requests = new ArrayDeque<>();
    private Frame reply;
    private boolean isClosed;
    /** Requests are numbered from 1, in the order of arrival. */
    private long lastReceivedNumber;
    private volatile long lastCancelledNumber;
    /** The number of the running request, or 0. */
    private volatile long runningNumber;
    private volatile Service service;

    Channel(int id, String serviceName, FrameWriter writer) {
        this.id = id;
        this.serviceName = serviceName;
        this.writer = writer;
        thread = startDaemon(serviceName + " " + id, this::serve);
    }

    public static Thread startDaemon(String name, Runnable task) {
        Thread daemon = new Thread(task, name);
        daemon.setDaemon(true);
        daemon.start();
        return daemon;
    }

    /** Writes a line to the log of the step that opened this channel. */
    public void log(LogLevel level, String text) {
        writer.write(id, Frame.LOG, new Encoder().writeByte(level.ordinal()).writeString(text));
    }

    /**
     * Sends a callback to Samovar during a request, and waits for the reply.
     *
     * @throws CallbackException if Samovar replies with an error
     * @throws CancellationException if the request is cancelled
     */
    public Decoder call(Encoder callback) {
        synchronized (callbackLock) {
            checkCancelled();
            writer.write(id, Frame.CALLBACK, callback);
            Frame frame = takeReply();
            if (frame.kind == Frame.REPLY_ERROR) throw new CallbackException(frame.payload.readString());
            return frame.payload;
        }
    }

    /** Whether the running request has been cancelled. True if none is running. */
    public boolean isCancelled() {
        return runningNumber <= lastCancelledNumber;
    }

    public void checkCancelled() {
        if (isCancelled()) throw new CancellationException("the request was cancelled");
    }

    /** Interrupts the channel's thread. A service whose work tolerates that calls this from {@link Service#cancel}. */
    public void interrupt() {
        thread.interrupt();
    }

    synchronized void accept(Frame frame) {
        switch (frame.kind) {
            case Frame.REQUEST:
                reply = null;
                lastReceivedNumber++;
                requests.add(frame.payload);
                break;
            case Frame.CANCEL: cancel(); break;
            case Frame.CLOSE: close(); break;
            default: reply = frame;
        }
        notifyAll();
    }

    synchronized void close() {
        isClosed = true;
        cancel();
        notifyAll();
    }

    boolean hasEnded() {
        return !thread.isAlive();
    }

    void waitUntilEnded(long deadlineMillis) {
        try {
            thread.join(Math.max(1, deadlineMillis - System.currentTimeMillis()));
        } catch (InterruptedException interruption) {
            Thread.currentThread().interrupt();
        }
    }

    private void cancel() {
        if (lastCancelledNumber == lastReceivedNumber) return;
        lastCancelledNumber = lastReceivedNumber;
        long number = runningNumber;
        if (number != 0) startDaemon("cancel " + id, () -> cancelUntilEnded(number));
    }

    /** Repeats, because a driver ignores the cancellation of a statement that it has not sent yet. */
    private void cancelUntilEnded(long number) {
        try {
            while (true) {
                synchronized (cancelLock) {
                    if (runningNumber != number) return;
                    if (service != null) service.cancel();
                }
                Thread.sleep(CANCEL_INTERVAL_MILLIS);
            }
        } catch (Exception error) {
            log(LogLevel.DETAILED, "Cannot cancel the request: " + error);
        }
    }

    private synchronized Frame takeReply() {
        boolean wasInterrupted = false;
        try {
            while (reply == null) {
                checkCancelled();
                wasInterrupted |= waitForFrame();
            }
            return reply;
        } finally {
            reply = null;
            if (wasInterrupted) Thread.currentThread().interrupt();
        }
    }

    /** Returns null once the channel is closed. */
    private synchronized Decoder takeRequest() {
        while (requests.isEmpty() && !isClosed) waitForFrame();
        if (isClosed) return null;
        runningNumber = lastReceivedNumber - requests.size() + 1;
        return requests.remove();
    }

    /** Returns whether the thread was interrupted. */
    private boolean waitForFrame() {
        try {
            wait();
            return false;
        } catch (InterruptedException interruption) {
            return true;
        }
    }

    private void serve() {
        Encoder response = new Encoder();
        for (Decoder request = takeRequest(); request != null; request = takeRequest()) {
            execute(request, response);
            synchronized (cancelLock) {
                runningNumber = 0;
                Thread.interrupted();
            }
        }
        try {
            if (service != null) service.close();
        } catch (Exception error) {
            log(LogLevel.DETAILED, "Cannot close " + serviceName + ": " + error);
        }
    }

    private void execute(Decoder request, Encoder response) {
        try {
            checkCancelled();
            if (service == null) {
                service = (Service) Class.forName(serviceName).getConstructor(Channel.class).newInstance(this);
            }
            response.clear();
            service.handle(request, response);
        } catch (Throwable error) {
            writer.write(id, Frame.EXCEPTION, Exceptions.write(new Encoder(), error));
            return;
        }
        writer.write(id, Frame.RESPONSE, response);
        service.prefetch();
    }
}
