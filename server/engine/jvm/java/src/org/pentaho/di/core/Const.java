package org.pentaho.di.core;

import java.io.File;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.function.IntPredicate;
import org.pentaho.di.core.util.Utils;

/** Kettle's text and number helpers. Each keeps Kettle's result for null and empty arguments. */
public class Const {
    public static final String CR = System.lineSeparator();
    public static final String FILE_SEPARATOR = File.separator;
    public static final String PATH_SEPARATOR = File.pathSeparator;
    public static final String EMPTY_STRING = "";
    public static final String XML_ENCODING = "UTF-8";

    public static String NVL(String text, String fallback) {
        return Utils.isEmpty(text) ? fallback : text;
    }

    public static String nullToEmpty(String text) {
        return NVL(text, "");
    }

    public static boolean isEmpty(CharSequence text) {
        return Utils.isEmpty(text);
    }

    public static boolean isEmpty(Object[] array) {
        return Utils.isEmpty(array);
    }

    public static boolean isEmpty(List<?> list) {
        return Utils.isEmpty(list);
    }

    public static boolean isWindows() {
        return System.getProperty("os.name").startsWith("Windows");
    }

    public static int toInt(String text, int fallback) {
        long number = toLong(text, fallback);
        return number == (int) number ? (int) number : fallback;
    }

    public static long toLong(String text, long fallback) {
        try {
            return Long.parseLong(text);
        } catch (NumberFormatException invalid) {
            return fallback;
        }
    }

    public static double toDouble(String text, double fallback) {
        try {
            return text == null ? fallback : Double.parseDouble(text);
        } catch (NumberFormatException invalid) {
            return fallback;
        }
    }

    public static double round(double number, int scale) {
        if (!Double.isFinite(number)) return number;
        return BigDecimal.valueOf(number).setScale(scale, RoundingMode.HALF_EVEN).doubleValue();
    }

    public static boolean isSpace(char character) {
        return Character.isWhitespace(character);
    }

    public static boolean onlySpaces(String text) {
        return text.chars().allMatch(Character::isWhitespace);
    }

    public static String ltrim(String text) {
        int start = 0;
        while (text != null && start < text.length() && isSpace(text.charAt(start))) start++;
        return start == 0 ? text : text.substring(start);
    }

    public static String rtrim(String text) {
        int end = text == null ? 0 : text.length();
        while (end > 0 && isSpace(text.charAt(end - 1))) end--;
        return text == null ? null : text.substring(0, end);
    }

    public static String trim(String text) {
        return ltrim(rtrim(text));
    }

    /** Also truncates to {@code length}. */
    public static String rightPad(String text, int length) {
        return Rpad(nullToEmpty(text), " ", length).substring(0, length);
    }

    public static String Rpad(String text, String filler, int length) {
        if (text == null || Utils.isEmpty(filler) || text.length() >= length) return text;
        return (text + repeat(filler, length)).substring(0, length);
    }

    public static String Lpad(String text, String filler, int length) {
        if (text == null || Utils.isEmpty(filler) || text.length() >= length) return text;
        String padded = repeat(filler, length) + text;
        return padded.substring(padded.length() - length);
    }

    public static String replace(String text, String target, String replacement) {
        return text == null || target == null || replacement == null ? null : text.replace(target, replacement);
    }

    public static String[] splitString(String text, char separator) {
        return split(text, String.valueOf(separator), false);
    }

    public static String[] splitString(String text, String separator) {
        return split(text, separator, true);
    }

    public static String initCap(String text) {
        char[] characters = text.toCharArray();
        for (int index = 0; index < characters.length; index++) {
            boolean isInWord =
                    index > 0 && (characters[index - 1] == '_' || Character.isLetterOrDigit(characters[index - 1]));
            String character = String.valueOf(characters[index]);
            characters[index] = (isInWord ? character.toLowerCase() : character.toUpperCase()).charAt(0);
        }
        return new String(characters);
    }

    public static String getDigitsOnly(String text) {
        return Utils.isEmpty(text) ? null : filter(text, Character::isDigit);
    }

    public static String removeDigits(String text) {
        return Utils.isEmpty(text) ? null : filter(text, character -> !Character.isDigit(character));
    }

    public static String removeCR(String text) {
        return nullToEmpty(text).replace("\r", "");
    }

    public static String removeLF(String text) {
        return nullToEmpty(text).replace("\n", "");
    }

    public static String removeCRLF(String text) {
        return removeCR(removeLF(text));
    }

    public static String removeTAB(String text) {
        return nullToEmpty(text).replace("\t", "");
    }

    public static int getOccurenceString(String text, String part) {
        if (Utils.isEmpty(text) || part.isEmpty()) return 0;
        return (text.length() - text.replace(part, "").length()) / part.length();
    }

    /** Ignores case. */
    public static int indexOfString(String text, String[] candidates) {
        return candidates == null ? -1 : indexOfString(text, Arrays.asList(candidates));
    }

    public static int indexOfString(String text, List<String> candidates) {
        int count = text == null || candidates == null ? 0 : candidates.size();
        for (int index = 0; index < count; index++) {
            if (text.equalsIgnoreCase(candidates.get(index))) return index;
        }
        return -1;
    }

    public static String getStackTracker(Throwable error) {
        StringWriter trace = new StringWriter();
        error.printStackTrace(new PrintWriter(trace));
        return trace.toString();
    }

    /**
     * Kettle finds a separator only at multiples of its length, and drops a last part that is shorter than it. Files
     * depend on the second rule, which removes a trailing empty part.
     */
    private static String[] split(String text, String separator, boolean ignoresCase) {
        if (Utils.isEmpty(text)) return new String[0];
        int stride = separator.length();
        if (stride == 0) throw new IllegalArgumentException("the separator is empty");
        List<String> parts = new ArrayList<>();
        int start = 0;
        for (int offset = 0; offset < text.length(); offset += stride) {
            if (!text.regionMatches(ignoresCase, offset, separator, 0, stride)) continue;
            parts.add(text.substring(start, offset));
            start = offset + stride;
        }
        if (text.length() - start >= stride) parts.add(text.substring(start));
        return parts.toArray(new String[0]);
    }

    private static String repeat(String text, int count) {
        return String.join("", Collections.nCopies(count, text));
    }

    private static String filter(String text, IntPredicate isKept) {
        int[] characters = text.chars().filter(isKept).toArray();
        return new String(characters, 0, characters.length);
    }
}
