package org.pentaho.di.core.xml;

import java.io.IOException;
import java.io.InputStream;
import java.io.StringReader;
import java.io.StringWriter;
import java.util.ArrayList;
import java.util.List;
import javax.xml.parsers.DocumentBuilder;
import javax.xml.parsers.DocumentBuilderFactory;
import javax.xml.parsers.ParserConfigurationException;
import javax.xml.transform.OutputKeys;
import javax.xml.transform.Transformer;
import javax.xml.transform.TransformerException;
import javax.xml.transform.dom.DOMSource;
import javax.xml.transform.stream.StreamResult;
import org.pentaho.di.core.exception.KettleXMLException;
import org.w3c.dom.Document;
import org.w3c.dom.Node;
import org.xml.sax.InputSource;
import org.xml.sax.SAXException;
import org.xml.sax.helpers.DefaultHandler;
import samovar.xml.StylesheetRunner;

/** Reads DOM trees. Tags match in any letter case, and a null node has no children. A DOCTYPE is an error. */
public class XMLHandler {
    public static Document loadXMLString(String xml) throws KettleXMLException {
        return parse(new InputSource(new StringReader(xml)));
    }

    public static Node loadXMLString(String xml, String tag) throws KettleXMLException {
        return getSubNode(loadXMLString(xml), tag);
    }

    public static Document loadXMLFile(String path) throws KettleXMLException {
        return parse(new InputSource(path));
    }

    public static Document loadXMLFile(InputStream input) throws KettleXMLException {
        return parse(new InputSource(input));
    }

    private static Document parse(InputSource source) throws KettleXMLException {
        try {
            DocumentBuilderFactory factory = DocumentBuilderFactory.newInstance();
            factory.setFeature("http://apache.org/xml/features/disallow-doctype-decl", true);
            DocumentBuilder builder = factory.newDocumentBuilder();
            builder.setErrorHandler(new DefaultHandler());
            return builder.parse(source);
        } catch (ParserConfigurationException | SAXException | IOException error) {
            throw new KettleXMLException("cannot read the XML", error);
        }
    }

    public static List<Node> getNodes(Node parent, String tag) {
        List<Node> matches = new ArrayList<>();
        for (Node child = parent == null ? null : parent.getFirstChild(); child != null;
                child = child.getNextSibling()) {
            if (child.getNodeName().equalsIgnoreCase(tag)) matches.add(child);
        }
        return matches;
    }

    public static int countNodes(Node parent, String tag) {
        return getNodes(parent, tag).size();
    }

    /** {@code index} starts at 0. */
    public static Node getSubNodeByNr(Node parent, String tag, int index) {
        List<Node> matches = getNodes(parent, tag);
        return index >= 0 && index < matches.size() ? matches.get(index) : null;
    }

    public static Node getSubNode(Node parent, String tag) {
        return getSubNodeByNr(parent, tag, 0);
    }

    public static Node getSubNode(Node parent, String tag, String childTag) {
        return getSubNode(getSubNode(parent, tag), childTag);
    }

    /** Returns the leading text of the first {@code tag} that is not empty. */
    public static String getTagValue(Node parent, String tag) {
        for (Node match : getNodes(parent, tag)) {
            if (match.hasChildNodes()) return match.getFirstChild().getNodeValue();
        }
        return null;
    }

    public static String getTagValue(Node parent, String tag, String childTag) {
        return getTagValue(getSubNode(parent, tag), childTag);
    }

    /** Returns the value of the first child that has one. */
    public static String getNodeValue(Node node) {
        Node child = node == null ? null : node.getFirstChild();
        while (child != null && child.getNodeValue() == null) child = child.getNextSibling();
        return child == null ? null : child.getNodeValue();
    }

    public static String getTagAttribute(Node node, String name) {
        Node attribute = node == null || !node.hasAttributes() ? null : node.getAttributes().getNamedItem(name);
        return attribute == null ? null : attribute.getNodeValue();
    }

    public static String formatNode(Node node) throws KettleXMLException {
        try {
            Transformer serializer = StylesheetRunner.createJdkFactory().newTransformer();
            serializer.setOutputProperty(OutputKeys.OMIT_XML_DECLARATION, "yes");
            StringWriter text = new StringWriter();
            serializer.transform(new DOMSource(node), new StreamResult(text));
            return text.toString();
        } catch (TransformerException error) {
            throw new KettleXMLException("cannot serialize the node", error);
        }
    }
}
