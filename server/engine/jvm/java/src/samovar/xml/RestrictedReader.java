package samovar.xml;

import javax.xml.parsers.ParserConfigurationException;
import javax.xml.parsers.SAXParserFactory;
import org.xml.sax.InputSource;
import org.xml.sax.SAXException;
import org.xml.sax.SAXParseException;
import org.xml.sax.helpers.XMLFilterImpl;

/** A parser that loads no external DTD or entity. An entity that it thus cannot expand is an error. */
final class RestrictedReader extends XMLFilterImpl {
    RestrictedReader() throws ParserConfigurationException, SAXException {
        SAXParserFactory factory = SAXParserFactory.newInstance();
        factory.setNamespaceAware(true);
        setParent(factory.newSAXParser().getXMLReader());
        setFeature("http://apache.org/xml/features/nonvalidating/load-external-dtd", false);
    }

    static SAXException createEntityError(String systemId) {
        return new SAXException("the external entity " + systemId + " is not allowed");
    }

    @Override
    public InputSource resolveEntity(String publicId, String systemId) throws SAXException {
        throw createEntityError(systemId);
    }

    @Override
    public void skippedEntity(String name) throws SAXException {
        throw new SAXException(
                "the entity " + name + " is not declared in the document, and external DTDs are not loaded");
    }

    @Override
    public void fatalError(SAXParseException error) throws SAXException {
        throw error;
    }
}
