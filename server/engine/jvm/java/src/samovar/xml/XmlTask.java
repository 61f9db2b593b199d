package samovar.xml;

import java.io.IOException;
import java.io.StringReader;
import java.util.LinkedHashMap;
import java.util.Map;
import org.xml.sax.InputSource;
import samovar.sidecar.Decoder;

/** One document, with the stylesheet, schema or DTD to apply to it. */
final class XmlTask {
    enum SourceKind { NONE, TEXT, FILE }

    static final class Source {
        final SourceKind kind;
        /** The XML, or the name of its file. */
        final String text;

        Source(Decoder request) {
            kind = SourceKind.values()[request.readByte()];
            text = request.readString();
        }

        InputSource open(HostFiles files) throws IOException {
            return kind == SourceKind.FILE ? files.open(null, text) : new InputSource(new StringReader(text));
        }
    }

    final Source document;
    final Source definition;
    final Map<String, Object> parameters = new LinkedHashMap<>();

    XmlTask(Decoder request) {
        document = new Source(request);
        definition = new Source(request);
        for (int count = request.readInt(); count > 0; count--)
            parameters.put(request.readString(), request.readValue());
    }
}
