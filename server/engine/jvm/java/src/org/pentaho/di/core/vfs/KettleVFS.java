package org.pentaho.di.core.vfs;

import java.io.File;
import java.io.InputStream;
import java.io.OutputStream;
import org.apache.commons.vfs2.FileObject;
import org.apache.commons.vfs2.FileSystemException;
import org.apache.commons.vfs2.VFS;
import org.pentaho.di.core.exception.KettleFileException;
import org.pentaho.di.core.variables.VariableSpace;

/** Opens files with Apache Commons VFS, which must be on the class path. */
public class KettleVFS {
    public static FileObject getFileObject(String name) throws KettleFileException {
        try {
            return VFS.getManager().resolveFile(new File("").getAbsoluteFile(), name);
        } catch (FileSystemException error) {
            throw new KettleFileException(error);
        }
    }

    public static FileObject getFileObject(String name, VariableSpace variables) throws KettleFileException {
        return getFileObject(name);
    }

    /** Returns the path of a local file, or else the URL. */
    public static String getFilename(FileObject file) {
        return file.getName().getScheme().equals("file") ? file.getName().getPath() : file.getName().getURI();
    }

    public static InputStream getInputStream(FileObject file) throws FileSystemException {
        return file.getContent().getInputStream();
    }

    public static OutputStream getOutputStream(FileObject file, boolean appends) throws FileSystemException {
        return file.getContent().getOutputStream(appends);
    }
}
