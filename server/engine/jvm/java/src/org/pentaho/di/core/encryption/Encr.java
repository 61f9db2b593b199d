package org.pentaho.di.core.encryption;

import java.math.BigInteger;
import java.nio.charset.StandardCharsets;

/** Kettle's reversible encoding of passwords. Scripts use it too, so it cannot call back as a step's class does. */
public class Encr {
    public static final String PASSWORD_ENCRYPTED_PREFIX = "Encrypted ";
    private static final BigInteger SEED = new BigInteger(
            System.getProperty("KETTLE_TWO_WAY_PASSWORD_ENCODER_SEED", "0933910847463829827159347601486730416058"));

    public static String encryptPassword(String password) {
        if (password == null || password.isEmpty()) return "";
        return new BigInteger(password.getBytes(StandardCharsets.UTF_8)).xor(SEED).toString(16);
    }

    /** Returns empty text unless {@code digits} is hexadecimal. */
    public static String decryptPassword(String digits) {
        if (digits == null || !digits.matches("-?\\p{XDigit}+")) return "";
        return new String(new BigInteger(digits, 16).xor(SEED).toByteArray(), StandardCharsets.UTF_8);
    }

    public static String encryptPasswordIfNotUsingVariables(String password) {
        boolean hasVariable = password != null && password.matches("(?s).*(\\$\\{.+}|%%.+%%).*");
        return hasVariable ? password : PASSWORD_ENCRYPTED_PREFIX + encryptPassword(password);
    }

    public static String decryptPasswordOptionallyEncrypted(String stored) {
        boolean isEncoded = stored != null && stored.startsWith(PASSWORD_ENCRYPTED_PREFIX);
        return isEncoded ? decryptPassword(stored.substring(PASSWORD_ENCRYPTED_PREFIX.length())) : stored;
    }
}
