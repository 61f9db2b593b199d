package samovar.xml;

import java.io.IOException;
import java.io.OutputStream;
import java.io.StringWriter;
import java.util.Map;
import java.util.Properties;
import javax.xml.XMLConstants;
import javax.xml.parsers.ParserConfigurationException;
import javax.xml.transform.ErrorListener;
import javax.xml.transform.Source;
import javax.xml.transform.Transformer;
import javax.xml.transform.TransformerConfigurationException;
import javax.xml.transform.TransformerException;
import javax.xml.transform.TransformerFactory;
import javax.xml.transform.URIResolver;
import javax.xml.transform.sax.SAXSource;
import javax.xml.transform.stream.StreamResult;
import org.xml.sax.SAXException;
import org.xml.sax.XMLReader;
import samovar.sidecar.Channel;
import samovar.sidecar.Decoder;
import samovar.sidecar.LogLevel;

/** Applies stylesheets with the JDK's processor or with Saxon. */
public final class StylesheetRunner implements XmlService.Processor, URIResolver, ErrorListener {
    private static final String[] XPATH_LIMITS = {"xpathExprGrpLimit", "xpathExprOpLimit", "xpathTotalOpLimit"};

    private final Channel channel;
    private final HostFiles files;
    private final boolean usesSaxon;
    private final boolean streamsOutput;
    private final Properties outputProperties;
    private final TransformerFactory factory;
    private final Map<String, Transformer> transformers = new DefinitionCache<>();
    /** Creating a parser takes longer than transforming a small document. */
    private final XMLReader documentReader = new RestrictedReader();
    /** The first error that the processor reported for the current task. Its exception may not have the details. */
    private String firstError;

    StylesheetRunner(Channel channel, HostFiles files, Decoder settings)
            throws ParserConfigurationException, SAXException, TransformerConfigurationException {
        this.channel = channel;
        this.files = files;
        usesSaxon = settings.readBoolean();
        boolean allowsExtensions = settings.readBoolean();
        streamsOutput = settings.readBoolean();
        outputProperties = settings.readProperties();
        factory = usesSaxon ? TransformerFactory.newInstance("net.sf.saxon.TransformerFactoryImpl", null)
                            : createJdkFactory();
        if (usesSaxon) {
            // Without them, Saxon also rejects xsl:result-document with an href.
            factory.setAttribute("http://saxon.sf.net/feature/allow-external-functions", allowsExtensions);
        } else {
            if (!allowsExtensions) factory.setFeature(XMLConstants.FEATURE_SECURE_PROCESSING, true);
            configureJdkFactory(allowsExtensions);
        }
        factory.setURIResolver(this);
        factory.setErrorListener(this);
    }

    /** The default lookup would find Saxon if it is on the class path. */
    public static TransformerFactory createJdkFactory() {
        return TransformerFactory.newInstance(
                "com.sun.org.apache.xalan.internal.xsltc.trax.TransformerFactoryImpl", null);
    }

    private void configureJdkFactory(boolean allowsExtensions) {
        try {
            factory.setFeature("http://www.oracle.com/xml/jaxp/properties/enableExtensionFunctions", allowsExtensions);
            // Since 2022, the default limits reject ordinary stylesheets.
            for (String limit : XPATH_LIMITS) factory.setAttribute("jdk.xml." + limit, "0");
        } catch (TransformerConfigurationException | IllegalArgumentException error) {
            channel.log(LogLevel.DEBUG, "This Java version lacks an XSLT option: " + error.getMessage());
        }
    }

    @Override
    public String process(XmlTask task) throws Exception {
        firstError = null;
        // A transformer that fails is not put back, since its state is then undefined.
        Transformer transformer = transformers.remove(task.definition.text);
        if (transformer == null) transformer = compile(task.definition);
        transformer.clearParameters();
        for (Map.Entry<String, Object> parameter : task.parameters.entrySet()) {
            if (parameter.getValue() != null) {
                transformer.setParameter(parameter.getKey(), parameter.getValue());
            } else if (!usesSaxon) {
                throw new IllegalArgumentException("the parameter " + parameter.getKey() + " is null");
            }
        }
        Source document = new SAXSource(documentReader, task.document.open(files));
        StringWriter text = new StringWriter();
        if (streamsOutput) {
            try (OutputStream output = files.openOutput()) {
                transformer.transform(document, new StreamResult(output));
            }
        } else {
            transformer.transform(document, new StreamResult(text));
        }
        transformers.put(task.definition.text, transformer);
        return text.toString();
    }

    private Transformer compile(XmlTask.Source stylesheet) throws Exception {
        Transformer transformer = factory.newTransformer(new SAXSource(new RestrictedReader(), stylesheet.open(files)));
        transformer.setURIResolver(this);
        transformer.setErrorListener(this);
        if (!outputProperties.isEmpty()) transformer.setOutputProperties(outputProperties);
        return transformer;
    }

    @Override
    public String describeError(Throwable error) {
        String message = error.getClass() + ": " + error.getMessage();
        return firstError == null || message.contains(firstError) ? message : message + " (" + firstError + ")";
    }

    @Override
    public Source resolve(String reference, String base) throws TransformerException {
        try {
            // An empty reference means the stylesheet itself.
            return new SAXSource(new RestrictedReader(), files.open(base, reference.isEmpty() ? base : reference));
        } catch (IOException | ParserConfigurationException | SAXException error) {
            throw new TransformerException(error);
        }
    }

    /** The JDK also reports {@code xsl:message} this way. */
    @Override
    public void warning(TransformerException warning) {
        channel.log(LogLevel.BASIC, warning.getMessage());
    }

    @Override
    public void error(TransformerException error) {
        if (firstError == null) firstError = error.getMessage();
    }

    @Override
    public void fatalError(TransformerException error) throws TransformerException {
        error(error);
        throw error;
    }
}
