package samovar.xml;

import java.io.BufferedOutputStream;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import org.xml.sax.InputSource;
import samovar.sidecar.CallbackException;
import samovar.sidecar.Channel;
import samovar.sidecar.Decoder;
import samovar.sidecar.Encoder;

/** Reads and writes files through Samovar, so that its file systems and its read-only mode apply. */
final class HostFiles {
    /** In the order of the crate's `xml::Callback`, which documents them. */
    private enum Callback {
        RESOLVE_FILE,
        READ_FILE,
        CLOSE_FILE,
        WRITE_OUTPUT;

        Encoder encode() {
            return new Encoder().writeByte(ordinal());
        }
    }

    private static final int OUTPUT_BUFFER_BYTES = 256 << 10;

    private final Channel channel;
    private int lastStreamId;

    HostFiles(Channel channel) {
        this.channel = channel;
    }

    /**
     * Opens {@code reference}, which occurs in the file with the system ID {@code base}, or in a setting if that is
     * null. A missing file is an error only when it is read.
     */
    InputSource open(String base, String reference) throws IOException {
        Encoder callback = Callback.RESOLVE_FILE.encode().writeString(base == null ? null : decodeUri(base));
        String url = call(callback.writeString(base == null ? reference : decodeUri(reference))).readString();
        InputSource source = new InputSource(new HostInput(url));
        source.setSystemId(encodeUri(url));
        return source;
    }

    OutputStream openOutput() {
        return new BufferedOutputStream(new OutputStream() {
            @Override
            public void write(int value) throws IOException {
                write(new byte[] {(byte) value}, 0, 1);
            }

            @Override
            public void write(byte[] bytes, int offset, int length) throws IOException {
                call(Callback.WRITE_OUTPUT.encode().writeBytes(bytes, offset, length));
            }
        }, OUTPUT_BUFFER_BYTES);
    }

    /** Parsers require a valid URI as a system ID. */
    private static String encodeUri(String url) {
        StringBuilder uri = new StringBuilder();
        for (byte code : url.getBytes(StandardCharsets.UTF_8)) {
            boolean isSafe = code > ' ' && "\"#%<>?[\\]^`{|}".indexOf(code) < 0;
            uri.append(isSafe ? String.valueOf((char) code) : String.format("%%%02X", code));
        }
        return uri.toString();
    }

    private static String decodeUri(String uri) throws IOException {
        return URLDecoder.decode(uri.replaceAll("%(?!\\p{XDigit}{2})", "%25").replace("+", "%2B"), "UTF-8");
    }

    private Decoder call(Encoder callback) throws IOException {
        try {
            return channel.call(callback);
        } catch (CallbackException error) {
            throw new IOException(error.getMessage());
        }
    }

    private final class HostInput extends InputStream {
        private final int streamId = ++lastStreamId;
        private final String url;
        private ByteArrayInputStream chunk = new ByteArrayInputStream(new byte[0]);
        private boolean isLastChunk;

        HostInput(String url) {
            this.url = url;
        }

        @Override
        public int read() throws IOException {
            return fetchChunk().read();
        }

        @Override
        public int read(byte[] bytes, int offset, int length) throws IOException {
            return fetchChunk().read(bytes, offset, length);
        }

        @Override
        public void close() throws IOException {
            if (!isLastChunk) call(Callback.CLOSE_FILE.encode().writeInt(streamId));
            isLastChunk = true;
        }

        private InputStream fetchChunk() throws IOException {
            if (chunk.available() == 0 && !isLastChunk) {
                Decoder reply = call(Callback.READ_FILE.encode().writeInt(streamId).writeString(url));
                chunk = new ByteArrayInputStream(reply.readBytes());
                isLastChunk = reply.readBoolean();
            }
            return chunk;
        }
    }
}
