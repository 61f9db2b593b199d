package org.pentaho.di.core.database;

import org.pentaho.di.core.Const;
import samovar.sidecar.Decoder;

/** Describes a connection of the file or of shared.xml. */
public class DatabaseMeta {
    private final String name;
    private final String typeCode;
    private final String host;
    private final String port;
    private final String database;
    private final String user;
    private final String url;

    /** Not part of Kettle's API. */
    public DatabaseMeta(Decoder properties) {
        name = Const.NVL(properties.readString(), null);
        typeCode = Const.NVL(properties.readString(), null);
        host = Const.NVL(properties.readString(), null);
        port = Const.NVL(properties.readString(), null);
        database = Const.NVL(properties.readString(), null);
        user = Const.NVL(properties.readString(), null);
        url = Const.NVL(properties.readString(), null);
    }

    public String getName() {
        return name;
    }

    public String getPluginId() {
        return typeCode;
    }

    public String getHostname() {
        return host;
    }

    public String getDatabasePortNumberString() {
        return port;
    }

    public String getDatabaseName() {
        return database;
    }

    public String getUsername() {
        return user;
    }

    public String getURL() {
        return url;
    }

    @Override
    public String toString() {
        return name;
    }
}
