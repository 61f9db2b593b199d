package org.pentaho.di.core;

import org.apache.commons.vfs2.FileObject;

/** A file to pass to later job entries. Its origin is always the step that adds it. */
public class ResultFile {
    public static final int FILE_TYPE_GENERAL = 0;
    public static final int FILE_TYPE_LOG = 1;
    public static final int FILE_TYPE_ERRORLINE = 2;
    public static final int FILE_TYPE_ERROR = 3;
    public static final int FILE_TYPE_WARNING = 4;

    private final int type;
    private final FileObject file;
    private String comment;

    public ResultFile(int type, FileObject file, String documentName, String stepName) {
        this.type = type;
        this.file = file;
    }

    public int getType() {
        return type;
    }

    public FileObject getFile() {
        return file;
    }

    public String getComment() {
        return comment;
    }

    public void setComment(String comment) {
        this.comment = comment;
    }
}
