package samovar.userclass;

import java.util.Properties;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.pentaho.di.core.database.Database;
import samovar.sidecar.Channel;
import samovar.sidecar.Decoder;
import samovar.sidecar.Encoder;
import samovar.sidecar.LogLevel;

/** One step copy's connection to Samovar. */
public final class Host {
    /** In the order of the crate's `Callback`, which documents them. */
    public enum Callback {
        READ_ROWS,
        RESOLVE_FIELDS,
        FIND_TARGET,
        WRITE_ROWS,
        CONVERT,
        SUBSTITUTE,
        SET_JOB_VARIABLE,
        FIND_CONNECTION,
        RESOLVE_CONNECTION,
        MAP_COLUMNS,
        ADD_RESULT_FILE,
        RUN_DOCUMENT;

        public Encoder encode() {
            return new Encoder().writeByte(ordinal());
        }
    }

    /** Kettle's API creates objects that have no reference to their step, such as {@code new ValueMetaString()}. */
    private static final ThreadLocal<Host> CURRENT = new InheritableThreadLocal<>();

    public final boolean isEmptyStringNull;
    /** Closed when the step ends. */
    public final Set<Database> openDatabases = ConcurrentHashMap.newKeySet();
    final Channel channel;
    /** The step's variables at the start of the run. */
    final Properties variables;
    /** The row set that the last row was read from. */
    InputRowSet lastReadRowSet;
    private final int logLevel;

    Host(Channel channel, Decoder settings) {
        this.channel = channel;
        logLevel = settings.readByte();
        isEmptyStringNull = settings.readBoolean();
        variables = settings.readProperties();
    }

    public static Host getCurrent() {
        return CURRENT.get();
    }

    void bindToThread() {
        CURRENT.set(this);
    }

    public Decoder call(Encoder callback) {
        return channel.call(callback);
    }

    public boolean isLogged(LogLevel level) {
        return level.ordinal() <= logLevel;
    }

    public void log(LogLevel level, String text) {
        if (isLogged(level)) channel.log(level, text);
    }
}
