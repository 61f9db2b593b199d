package samovar.sidecar;

/** The error with which Samovar replied to a callback. */
public final class CallbackException extends RuntimeException {
    private static final long serialVersionUID = 1;

    CallbackException(String message) {
        super(message);
    }
}
