package samovar.xml;

import java.io.IOException;
import javax.xml.parsers.ParserConfigurationException;
import javax.xml.parsers.SAXParserFactory;
import org.xml.sax.InputSource;
import org.xml.sax.SAXException;
import org.xml.sax.SAXParseException;
import org.xml.sax.XMLReader;
import org.xml.sax.ext.DefaultHandler2;

/** Validates documents against DTDs, up to the first error. It loads only DTDs and their parts, and only local ones. */
final class DtdValidator extends DefaultHandler2 implements XmlService.Processor {
    private final HostFiles files;
    /** The DTD that replaces the document's own, or null. */
    private XmlTask.Source dtd;
    /** The system ID in the document's DOCTYPE, or null. */
    private String doctypeReference;
    private boolean isInDtd;

    DtdValidator(HostFiles files) {
        this.files = files;
    }

    @Override
    public String process(XmlTask task) throws IOException, ParserConfigurationException, SAXException {
        dtd = task.definition.kind == XmlTask.SourceKind.FILE ? task.definition : null;
        doctypeReference = null;
        isInDtd = false;
        SAXParserFactory factory = SAXParserFactory.newInstance();
        factory.setValidating(true);
        XMLReader reader = factory.newSAXParser().getXMLReader();
        reader.setEntityResolver(this);
        reader.setErrorHandler(this);
        reader.setProperty("http://xml.org/sax/properties/lexical-handler", this);
        reader.parse(task.document.open(files));
        return null;
    }

    @Override
    public String describeError(Throwable error) {
        String location =
                error instanceof SAXParseException ? "line " + ((SAXParseException) error).getLineNumber() + ": " : "";
        return location + error.getMessage();
    }

    @Override
    public void startDTD(String rootName, String publicId, String reference) {
        doctypeReference = reference;
        isInDtd = true;
    }

    @Override
    public void endDTD() {
        isInDtd = false;
    }

    @Override
    public InputSource getExternalSubset(String rootName, String base) throws IOException {
        return dtd == null ? null : dtd.open(files);
    }

    @Override
    public InputSource resolveEntity(String name, String publicId, String base, String reference)
            throws IOException, SAXException {
        if (isInDtd && dtd != null && reference.equals(doctypeReference)) return dtd.open(files);
        boolean isLocal = reference.matches("(file:///|[a-zA-Z]:)?(?![/\\\\]{2})[^:]*");
        if (!isInDtd || !isLocal) throw RestrictedReader.createEntityError(reference);
        return files.open(base, reference);
    }

    @Override
    public void error(SAXParseException error) throws SAXException {
        throw error;
    }
}
