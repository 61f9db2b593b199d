package samovar.sidecar;

import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;

/** Serializes the frames of all channels onto standard output. */
final class FrameWriter {
    private final OutputStream output;
    private final Encoder header = new Encoder();

    FrameWriter(OutputStream output) {
        this.output = new BufferedOutputStream(output);
    }

    synchronized void write(int channelId, int kind, Encoder payload) {
        header.clear();
        header.writeInt(Frame.MAGIC).writeInt(channelId).writeByte(kind).writeInt(payload.size());
        try {
            header.copyTo(output);
            payload.copyTo(output);
            output.flush();
        } catch (IOException brokenPipe) {
            // Samovar has exited. The main thread reads the end of input, and shuts down.
        }
    }
}
