package samovar.sidecar;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.sql.Timestamp;
import java.util.Arrays;
import java.util.Date;
import java.util.Properties;

/**
 * Reads a payload in the encoding that the crate's codec.rs defines. It avoids {@code ByteBuffer}, whose deep call
 * chains are slow until the JIT compiler has optimized them.
 */
public final class Decoder {
    private final byte[] bytes;
    private int offset;

    Decoder(byte[] bytes, int offset) {
        this.bytes = bytes;
        this.offset = offset;
    }

    /** Returns a decoder that continues from the same offset, independently of this one. */
    Decoder duplicate() {
        return new Decoder(bytes, offset);
    }

    public int readByte() {
        return bytes[offset++] & 0xff;
    }

    public boolean readBoolean() {
        return bytes[offset++] != 0;
    }

    public int readInt() {
        int start = offset;
        offset = start + Integer.BYTES;
        return bytes[start] & 0xff | (bytes[start + 1] & 0xff) << 8 | (bytes[start + 2] & 0xff) << 16
                | bytes[start + 3] << 24;
    }

    public long readLong() {
        return readInt() & 0xffffffffL | (long) readInt() << 32;
    }

    public double readDouble() {
        return Double.longBitsToDouble(readLong());
    }

    public byte[] readBytes() {
        int length = readInt();
        return Arrays.copyOfRange(bytes, skip(length), offset);
    }

    public String readString() {
        int length = readInt();
        return new String(bytes, skip(length), length, StandardCharsets.UTF_8);
    }

    public String readOptionalString() {
        return readBoolean() ? readString() : null;
    }

    public Properties readProperties() {
        Properties properties = new Properties();
        for (int count = readInt(); count > 0; count--) properties.setProperty(readString(), readString());
        return properties;
    }

    /** Returns a decoder of the next byte string, without copying it. */
    public Decoder readSection() {
        int length = readInt();
        return new Decoder(bytes, skip(length));
    }

    /** Reads a value that is preceded by its type. */
    public Object readValue() {
        return readCell(ValueType.fromId(readByte()));
    }

    /** Reads a nullable value of {@code type}. An Internet address is returned as its text. */
    public Object readCell(ValueType type) {
        if (!readBoolean()) return null;
        switch (type) {
            case INTEGER: return readLong();
            case NUMBER: return readDouble();
            case BIG_NUMBER: return readDecimal();
            case DATE: return new Date(readLong());
            case TIMESTAMP: return readTimestamp();
            case BOOLEAN: return readBoolean();
            case BINARY: return readBytes();
            default: return readString();
        }
    }

    private Timestamp readTimestamp() {
        Timestamp timestamp = new Timestamp(readLong());
        timestamp.setNanos(timestamp.getNanos() + readInt());
        return timestamp;
    }

    private BigDecimal readDecimal() {
        int length = readInt() - Integer.BYTES;
        if (length == Long.BYTES) return BigDecimal.valueOf(readLong(), readInt());
        byte[] bigEndian = new byte[length];
        for (int index = length - 1; index >= 0; index--) bigEndian[index] = bytes[offset++];
        return new BigDecimal(new BigInteger(bigEndian), readInt());
    }

    /** Returns the offset of the skipped bytes. */
    private int skip(int length) {
        offset += length;
        return offset - length;
    }
}
