package org.pentaho.di.trans;

import org.pentaho.di.core.database.DatabaseMeta;
import org.pentaho.di.core.exception.KettleXMLException;
import org.pentaho.di.core.xml.XMLHandler;
import org.pentaho.di.repository.Repository;
import org.w3c.dom.Node;
import samovar.sidecar.Decoder;
import samovar.userclass.DocumentMeta;
import samovar.userclass.Host;
import samovar.userclass.VariableScope;

public class TransMeta extends DocumentMeta {
    public static final String XML_TAG = "transformation";

    private final String name;

    /** The file is read when it is run, so its name is unknown. */
    public TransMeta(String path) throws KettleXMLException {
        this(null, null, path);
    }

    public TransMeta(Node root, Repository repository) throws KettleXMLException {
        super(null, false, null, XMLHandler.formatNode(root));
        name = XMLHandler.getTagValue(root, "info", "name");
    }

    /** Not part of Kettle's API. */
    public TransMeta(VariableScope variables, String name, String path) {
        super(variables, false, path, null);
        this.name = name;
    }

    public String getName() {
        return name;
    }

    /** Returns null if neither the file nor shared.xml defines the connection. */
    public DatabaseMeta findDatabase(String connectionName) {
        if (connectionName == null) return null;
        Decoder reply = Host.getCurrent().call(Host.Callback.FIND_CONNECTION.encode().writeString(connectionName));
        return reply.readBoolean() ? new DatabaseMeta(reply) : null;
    }

    @Override
    public String toString() {
        return name;
    }
}
