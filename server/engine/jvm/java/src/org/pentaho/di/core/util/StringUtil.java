package org.pentaho.di.core.util;

import java.util.concurrent.ThreadLocalRandom;

public class StringUtil {
    public static final String CRLF = "\r\n";
    public static final String EMPTY_STRING = "";

    /** Returns {@code length} random letters between {@code prefix} and {@code suffix}, which may be null. */
    public static String generateRandomString(int length, String prefix, String suffix, boolean isUpperCase) {
        char[] letters = new char[Math.max(length, 0)];
        for (int index = 0; index < length; index++)
            letters[index] = (char) ThreadLocalRandom.current().nextInt('a', 'z' + 1);
        String text = (prefix == null ? "" : prefix) + new String(letters) + (suffix == null ? "" : suffix);
        return isUpperCase ? text.toUpperCase() : text;
    }

    public static boolean isEmpty(CharSequence text) {
        return Utils.isEmpty(text);
    }
}
