package samovar.xml;

import java.io.IOException;
import java.io.StringReader;
import java.io.UncheckedIOException;
import java.util.Map;
import javax.xml.XMLConstants;
import javax.xml.parsers.DocumentBuilderFactory;
import javax.xml.parsers.ParserConfigurationException;
import javax.xml.transform.Source;
import javax.xml.transform.stream.StreamSource;
import javax.xml.validation.Schema;
import javax.xml.validation.SchemaFactory;
import javax.xml.validation.Validator;
import org.w3c.dom.ls.DOMImplementationLS;
import org.w3c.dom.ls.LSInput;
import org.xml.sax.InputSource;
import org.xml.sax.SAXException;

/** Validates documents against XML schemas, up to the first error. */
final class SchemaValidator implements XmlService.Processor {
    private final HostFiles files;
    private final boolean allowsExternalEntities;
    private final SchemaFactory factory = SchemaFactory.newInstance(XMLConstants.W3C_XML_SCHEMA_NS_URI);
    private final DOMImplementationLS inputFactory =
            (DOMImplementationLS) DocumentBuilderFactory.newInstance().newDocumentBuilder().getDOMImplementation();
    private final Map<String, Validator> validators = new DefinitionCache<>();

    SchemaValidator(HostFiles files, boolean allowsExternalEntities) throws ParserConfigurationException {
        this.files = files;
        this.allowsExternalEntities = allowsExternalEntities;
        factory.setResourceResolver(this::resolveInSchema);
    }

    @Override
    public String process(XmlTask task) throws IOException, SAXException {
        try {
            getValidator(task.definition).validate(openSource(task.document));
            return null;
        } catch (UncheckedIOException error) {
            throw error.getCause();
        }
    }

    private Validator getValidator(XmlTask.Source source) throws IOException, SAXException {
        boolean hasFile = source.kind == XmlTask.SourceKind.FILE;
        Validator validator = validators.get(source.text);
        if (validator != null) return validator;
        Schema schema = hasFile ? factory.newSchema(openSource(source)) : factory.newSchema();
        validator = schema.newValidator();
        validator.setResourceResolver(this::resolveInDocument);
        // A schema without a file retains the first grammar of each namespace, which the next document may replace.
        if (hasFile) validators.put(source.text, validator);
        return validator;
    }

    private Source openSource(XmlTask.Source source) throws IOException {
        InputSource input = source.open(files);
        return input.getByteStream() == null ? new StreamSource(input.getCharacterStream())
                                             : new StreamSource(input.getByteStream(), input.getSystemId());
    }

    private LSInput resolveInSchema(String type, String namespace, String publicId, String reference, String base) {
        if (allowsExternalEntities || type.equals(XMLConstants.W3C_XML_SCHEMA_NS_URI)) return open(base, reference);
        // Many published schemas name the DTD of XML Schema, and do not need it.
        LSInput emptyInput = inputFactory.createLSInput();
        emptyInput.setCharacterStream(new StringReader(""));
        return emptyInput;
    }

    private LSInput resolveInDocument(String type, String namespace, String publicId, String reference, String base) {
        if (allowsExternalEntities || reference == null) return open(base, reference);
        throw new UncheckedIOException(new IOException(RestrictedReader.createEntityError(reference).getMessage()));
    }

    /** Returns null for an import that has no location. */
    private LSInput open(String base, String reference) {
        if (reference == null) return null;
        try {
            InputSource source = files.open(base, reference);
            LSInput input = inputFactory.createLSInput();
            input.setByteStream(source.getByteStream());
            input.setSystemId(source.getSystemId());
            return input;
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }
}
