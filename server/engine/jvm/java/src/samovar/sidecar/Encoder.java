package samovar.sidecar;

import java.io.IOException;
import java.io.OutputStream;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.InetAddress;
import java.nio.charset.StandardCharsets;
import java.sql.Timestamp;
import java.util.Arrays;
import java.util.Date;

/** Writes a payload in the encoding that the crate's codec.rs defines. */
public final class Encoder {
    private byte[] bytes = new byte[256];
    private int size;

    public int size() {
        return size;
    }

    public void clear() {
        size = 0;
    }

    public Encoder writeByte(int value) {
        if (size == bytes.length) grow(1);
        bytes[size++] = (byte) value;
        return this;
    }

    Encoder repeatByte(int value, int count) {
        if (bytes.length - size < count) grow(count);
        Arrays.fill(bytes, size, size + count, (byte) value);
        size += count;
        return this;
    }

    public Encoder writeBoolean(boolean value) {
        return writeByte(value ? 1 : 0);
    }

    public Encoder writeInt(int value) {
        if (bytes.length - size < Integer.BYTES) grow(Integer.BYTES);
        bytes[size] = (byte) value;
        bytes[size + 1] = (byte) (value >> 8);
        bytes[size + 2] = (byte) (value >> 16);
        bytes[size + 3] = (byte) (value >> 24);
        size += Integer.BYTES;
        return this;
    }

    public Encoder writeLong(long value) {
        return writeInt((int) value).writeInt((int) (value >> 32));
    }

    public Encoder writeDouble(double value) {
        return writeLong(Double.doubleToRawLongBits(value));
    }

    public Encoder writeBytes(byte[] value) {
        return writeBytes(value, 0, value.length);
    }

    public Encoder writeBytes(byte[] source, int offset, int length) {
        return writeInt(length).append(source, offset, length);
    }

    /** Writes null as the empty string. */
    public Encoder writeString(String value) {
        return value == null ? writeInt(0) : writeBytes(value.getBytes(StandardCharsets.UTF_8));
    }

    /** Writes the content of {@code other} as a byte string. */
    public Encoder writeSection(Encoder other) {
        return writeInt(other.size()).append(other);
    }

    public Encoder append(Encoder other) {
        return append(other.bytes, 0, other.size);
    }

    private Encoder append(byte[] source, int offset, int length) {
        if (bytes.length - size < length) grow(length);
        System.arraycopy(source, offset, bytes, size, length);
        size += length;
        return this;
    }

    /** Writes a value with its type, which is inferred from its class. */
    public Encoder writeValue(Object value) {
        ValueType type = ValueType.infer(value);
        return writeByte(type.id).writeCell(type, value);
    }

    /**
     * Writes a nullable value of a type that the reader knows.
     *
     * @throws ClassCastException if {@code value} is not of the class that represents {@code type}
     */
    public Encoder writeCell(ValueType type, Object value) {
        writeBoolean(value != null);
        if (value == null) return this;
        switch (type) {
            case INTEGER: return writeLong((Long) value);
            case NUMBER: return writeDouble((Double) value);
            case BIG_NUMBER: return writeDecimal((BigDecimal) value);
            case DATE: return writeLong(((Date) value).getTime());
            case TIMESTAMP: return writeTimestamp((Date) value);
            case BOOLEAN: return writeBoolean((Boolean) value);
            case BINARY: return writeBytes((byte[]) value);
            case INTERNET_ADDRESS:
                return writeString(value instanceof String ? (String) value : ((InetAddress) value).getHostAddress());
            default: return writeString((String) value);
        }
    }

    private Encoder writeTimestamp(Date value) {
        long millis = value.getTime();
        int nanos = value instanceof Timestamp ? ((Timestamp) value).getNanos() % 1_000_000 : 0;
        return writeLong(millis).writeInt(nanos);
    }

    private Encoder writeDecimal(BigDecimal value) {
        BigInteger unscaled = value.unscaledValue();
        if (unscaled.bitLength() < Long.SIZE) {
            writeInt(Long.BYTES + Integer.BYTES).writeLong(unscaled.longValue());
        } else {
            byte[] bigEndian = unscaled.toByteArray();
            writeInt(bigEndian.length + Integer.BYTES);
            for (int index = bigEndian.length - 1; index >= 0; index--) writeByte(bigEndian[index]);
        }
        return writeInt(value.scale());
    }

    void copyTo(OutputStream output) throws IOException {
        output.write(bytes, 0, size);
    }

    private void grow(int byteCount) {
        bytes = Arrays.copyOf(bytes, Math.max(Math.addExact(size, byteCount), bytes.length * 2));
    }
}
