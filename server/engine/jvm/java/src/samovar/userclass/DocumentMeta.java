package samovar.userclass;

import org.pentaho.di.core.Result;
import org.pentaho.di.core.variables.VariableSpace;
import samovar.sidecar.Encoder;

/** What {@code TransMeta} and {@code JobMeta} share: a file that a class can run. */
public abstract class DocumentMeta extends VariableScope {
    private final boolean isJob;
    private final String path;
    /** The content of a document that has no file, or null. */
    private final String xml;

    protected DocumentMeta(VariableSpace variables, boolean isJob, String path, String xml) {
        super(variables);
        this.isJob = isJob;
        this.path = path;
        this.xml = xml;
    }

    public String getFilename() {
        return path;
    }

    /** Not part of Kettle's API. Runs the document to its end, with the assignments that {@code variables} has. */
    public Result run(VariableScope variables) {
        Encoder callback = Host.Callback.RUN_DOCUMENT.encode().writeBoolean(isJob).writeString(path).writeString(xml);
        return new Result(Host.getCurrent().call(variables.writeOverrides(callback)));
    }
}
