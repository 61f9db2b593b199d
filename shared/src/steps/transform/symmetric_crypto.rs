use crate::steps::prelude::*;
use crate::variables::has_variable;

/// Encrypts or decrypts a field with DES, Triple DES or AES in ECB mode.
#[derive(Clone, Debug, Step)]
#[step(id = "SymmetricCryptoTrans", name = "Symmetric cryptography", name_zh = "对称加密", family = Transform)]
#[step(icon = LuKeyRound, error_hop)]
pub struct SymmetricCrypto {
    /// Whether to encrypt or decrypt.
    #[setting(xml = "operation_type")]
    pub operation: CryptoOperation,
    /// The cipher.
    #[setting(new = "DES")]
    pub algorithm: CipherAlgorithm,
    /// The algorithm's name, alone or followed by `/ECB/PKCS5Padding` or `/ECB/NoPadding`.
    #[setting(xml = "schema", new = "DES")]
    pub scheme: Templated,
    /// The key in hexadecimal: 8 bytes for DES, 24 for DESede, and 16, 24 or 32 for AES.
    #[setting(xml = "secretKey", when = "!key_in_field")]
    pub secret_key: Password,
    /// Read each row's key from a field.
    #[setting(xml = "secretKeyInField", label = "Secret key is defined in a field")]
    pub key_in_field: bool,
    /// The field that contains the key.
    #[setting(xml = "secretKeyField", when = "key_in_field", required)]
    pub key_field: InputField,
    /// The field contains the key's bytes, not hexadecimal text.
    #[setting(xml = "readKeyAsBinary", label = "Read key as binary", when = "key_in_field")]
    pub is_key_binary: bool,
    /// The field to encrypt, or the hexadecimal text to decrypt.
    #[setting(xml = "messageField", required)]
    pub message_field: InputField,
    /// The output field for the result.
    #[setting(xml = "resultfieldname", new = "result", required)]
    pub result_field: NewField,
    /// Output a Binary field. Otherwise ciphertext is hexadecimal, and plaintext is decoded as UTF-8.
    #[setting(xml = "outputResultAsBinary", label = "Output result as binary")]
    pub is_result_binary: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
pub enum CryptoOperation {
    #[choice(code = "encrypt")]
    Encrypt,
    #[choice(code = "decrypt")]
    Decrypt,
}

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
pub enum CipherAlgorithm {
    #[choice(code = "DES", label = "DES")]
    Des,
    #[choice(code = "DESede", label = "Triple DES")]
    TripleDes,
    #[choice(code = "AES", label = "AES")]
    Aes,
}

#[derive(Clone, Copy, PartialEq)]
pub enum CipherPadding {
    None,
    Pkcs5,
}

impl SymmetricCrypto {
    /// Returns the padding that `scheme` selects, or the reason why the scheme is not supported.
    pub fn parse_scheme(&self, scheme: &str) -> Result<CipherPadding, String> {
        let algorithm = self.algorithm.code();
        let normalized = scheme.replace(' ', "").to_ascii_uppercase().replace("TRIPLEDES", "DESEDE");
        match normalized.strip_prefix(&algorithm.to_ascii_uppercase()) {
            _ if scheme.is_empty() => Ok(CipherPadding::Pkcs5),
            Some("" | "/ECB/PKCS5PADDING") => Ok(CipherPadding::Pkcs5),
            Some("/ECB/NOPADDING") => Ok(CipherPadding::None),
            _ => Err(format!(
                "\"Scheme\" {scheme:?} is not supported with the algorithm {algorithm}; use {algorithm}/ECB/PKCS5Padding or \
                 {algorithm}/ECB/NoPadding, since the step has no setting or field for an initialization vector"
            )),
        }
    }
}

impl StepLogic for SymmetricCrypto {
    fn derive_fields(&self, row: &mut Fields, _: &mut FieldContext<'_>) {
        let kind = if self.is_result_binary { ValueType::Binary } else { ValueType::String };
        row.push(Field::new(&self.result_field, kind));
    }

    fn list_unsupported_features(&self) -> Vec<String> {
        Vec::from_iter(self.parse_scheme(&self.scheme).err().filter(|_| !has_variable(&self.scheme)))
    }
}
