package samovar.sidecar;

import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;

/** The unit of transfer on the pipes. The crate's frame.rs defines the layout and the kinds. */
final class Frame {
    static final int MAGIC = 0x4d5653ff;
    static final int HEADER_BYTES = 13;

    static final int PROPERTIES = 0;
    static final int OPEN = 1;
    static final int REQUEST = 2;
    static final int REPLY = 3;
    static final int REPLY_ERROR = 4;
    static final int CANCEL = 5;
    static final int CLOSE = 6;
    static final int RESPONSE = 7;
    static final int EXCEPTION = 8;
    static final int CALLBACK = 9;
    static final int LOG = 10;

    final int channelId;
    final int kind;
    final Decoder payload;

    private Frame(int channelId, int kind, Decoder payload) {
        this.channelId = channelId;
        this.kind = kind;
        this.payload = payload;
    }

    /** Returns null at the end of input. */
    static Frame read(DataInputStream input) throws IOException {
        try {
            Decoder header = readBytes(input, HEADER_BYTES);
            if (header.readInt() != MAGIC) throw new IOException("invalid frame header on standard input");
            int channelId = header.readInt();
            int kind = header.readByte();
            return new Frame(channelId, kind, readBytes(input, header.readInt()));
        } catch (EOFException end) {
            return null;
        }
    }

    private static Decoder readBytes(DataInputStream input, int length) throws IOException {
        byte[] bytes = new byte[length];
        input.readFully(bytes);
        return new Decoder(bytes, 0);
    }
}
