package samovar.sidecar;

import java.io.BufferedInputStream;
import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.File;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.util.HashMap;
import java.util.Map;

/**
 * Entry point of the sidecar: dispatches the frames on standard input to channels.
 *
 * <p>Invariant: the main thread blocks only on standard input. Samovar's writes therefore always complete, and the end
 * of input, which the operating system signals even if Samovar is killed, always ends this process.
 */
public final class Main {
    /** How long channels may take to cancel their requests and close. */
    private static final long CLOSE_TIMEOUT_MILLIS = 1000;
    /** How long that and the shutdown hooks may take. */
    private static final long EXIT_TIMEOUT_MILLIS = 3000;

    private final Map<Integer, Channel> channels = new HashMap<>();
    private final FrameWriter writer = new FrameWriter(new FileOutputStream(FileDescriptor.out));

    private Main() {}

    /** The only argument is the path of the extracted jar, which is deleted on exit. */
    public static void main(String[] arguments) throws IOException {
        PrintStream diagnostics = new PrintStream(new FileOutputStream(FileDescriptor.err), true, "UTF-8");
        System.setOut(diagnostics);
        System.setErr(diagnostics);
        System.setIn(new ByteArrayInputStream(new byte[0]));
        File jar = new File(arguments[0]);
        jar.getParentFile().deleteOnExit();
        jar.deleteOnExit();

        Main sidecar = new Main();
        int exitCode = 0;
        try {
            DataInputStream input =
                    new DataInputStream(new BufferedInputStream(new FileInputStream(FileDescriptor.in)));
            for (Frame frame = Frame.read(input); frame != null; frame = Frame.read(input)) sidecar.dispatch(frame);
        } catch (Throwable error) {
            error.printStackTrace();
            exitCode = 1;
        }
        try {
            startExitWatchdog();
            sidecar.closeChannels();
        } finally {
            System.exit(exitCode);
        }
    }

    private void dispatch(Frame frame) {
        if (frame.kind == Frame.PROPERTIES) {
            frame.payload.readProperties().forEach(System.getProperties()::putIfAbsent);
        } else if (frame.kind == Frame.OPEN) {
            channels.values().removeIf(Channel::hasEnded);
            channels.put(frame.channelId, new Channel(frame.channelId, frame.payload.readString(), writer));
        } else if (channels.containsKey(frame.channelId)) {
            channels.get(frame.channelId).accept(frame);
        }
    }

    private void closeChannels() {
        for (Channel channel : channels.values()) channel.close();
        long deadline = System.currentTimeMillis() + CLOSE_TIMEOUT_MILLIS;
        for (Channel channel : channels.values()) channel.waitUntilEnded(deadline);
    }

    private static void startExitWatchdog() {
        Channel.startDaemon("exit watchdog", () -> {
            try {
                Thread.sleep(EXIT_TIMEOUT_MILLIS);
            } catch (InterruptedException interruption) {
                Thread.currentThread().interrupt();
            }
            Runtime.getRuntime().halt(1);
        });
    }
}
