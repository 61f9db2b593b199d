package samovar.sidecar;

/**
 * The Java end of a channel. An implementation is public, and has a public constructor that takes the {@link Channel}.
 * All methods but {@link #cancel} run on the channel's own thread.
 */
public interface Service {
    /** Executes one request. An exception is sent instead of the response, and leaves the channel usable. */
    void handle(Decoder request, Encoder response) throws Exception;

    /** Runs while Samovar processes the last response, for example to read ahead. */
    default void prefetch() {}

    /** Aborts the running request. Called from another thread, repeatedly until the request has ended. */
    void cancel() throws Exception;

    default void close() throws Exception {}
}
