package samovar.userclass;

import samovar.sidecar.Decoder;

/** The definition of one of a step's classes. */
final class ClassSource {
    static final String[] DEFAULT_IMPORTS = {
            "org.pentaho.di.core.*",
            "org.pentaho.di.core.exception.*",
            "org.pentaho.di.core.row.*",
            "org.pentaho.di.trans.step.*",
            "org.pentaho.di.trans.steps.userdefinedjavaclass.*",
    };

    final String name;
    /** Imports and members. That of a transform class ends with a generated constructor. */
    final String body;
    /** The length of the imports at the start of {@link #body}. */
    final int importsLength;
    final boolean isTransformClass;

    ClassSource(Decoder request) {
        name = request.readString();
        String imports = request.readString();
        String members = request.readString();
        isTransformClass = request.readBoolean();
        String constructor = "\npublic " + name
                + "(UserDefinedJavaClass p, UserDefinedJavaClassMeta m, UserDefinedJavaClassData d) throws KettleStepException { super(p, m, d); }";
        body = imports + members + (isTransformClass ? constructor : "");
        importsLength = imports.length();
    }
}
