use crate::steps::prelude::*;

/// Adds a checksum or digest of selected fields. Their formats are ignored.
#[derive(Clone, Debug, Step)]
#[step(id = "CheckSum", name = "Add a checksum", family = Transform, icon = LuHash, error_hop)]
pub struct CheckSum {
    /// The checksum algorithm. CRC-32 and Adler-32 return an Integer.
    #[setting(xml = "checksumtype", new = "CRC32", required)]
    pub algorithm: Algorithm,
    /// The encoding of the digest.
    #[setting(xml = "resultType", new = "hexadecimal", when = "algorithm=MD5|SHA-1|SHA-256")]
    pub result_type: DigestEncoding,
    /// The output field for the checksum.
    #[setting(xml = "resultfieldName", variables, required)]
    pub new_field: NewField,
    /// The fields to hash, in order. If the list is empty, all fields are hashed.
    #[setting(xml = "fields/field", item = "name", item_label = "Field")]
    pub fields: Vec<InputField>,
    /// Text to put between the values, so that "ab", "c" differs from "a", "bc".
    #[setting(xml = "fieldSeparatorString")]
    pub separator: String,
    /// Hash a null as the text "null", as Kettle 7 did.
    #[setting(xml = "oldChecksumBehaviour", label = "Old checksum behaviour mode", absent = true, new = false)]
    pub hashes_null_as_text: bool,
    /// Kettle corrupts hex digests in this mode. Samovar writes the correct digest and logs a warning.
    #[setting(xml = "compatibilityMode", absent = true, new = false)]
    pub compatibility_mode: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
pub enum Algorithm {
    #[choice(code = "CRC32", label = "CRC-32")]
    Crc32,
    #[choice(code = "ADLER32", label = "Adler-32")]
    Adler32,
    #[choice(code = "MD5", label = "MD5")]
    Md5,
    #[choice(code = "SHA-1", label = "SHA-1")]
    Sha1,
    #[choice(code = "SHA-256", label = "SHA-256")]
    Sha256,
}

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
pub enum DigestEncoding {
    #[choice(code = "string", label = "Numbers and dashes")]
    Numbers,
    #[choice(code = "hexadecimal")]
    Hexadecimal,
    #[choice(code = "binary")]
    Binary,
}

impl CheckSum {
    pub fn get_result_type(&self) -> ValueType {
        match (self.algorithm, self.result_type) {
            (Algorithm::Crc32 | Algorithm::Adler32, _) => ValueType::Integer,
            (_, DigestEncoding::Binary) => ValueType::Binary,
            _ => ValueType::String,
        }
    }

    pub fn get_compatibility_warning(&self) -> Option<&'static str> {
        let is_corrupted = self.compatibility_mode
            && self.get_result_type() == ValueType::String
            && self.result_type == DigestEncoding::Hexadecimal;
        is_corrupted.then_some(
            "Kettle corrupts digests in compatibility mode and Samovar does not, so checksums that Kettle stored will differ",
        )
    }
}

impl StepLogic for CheckSum {
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        if !self.new_field.is_empty() {
            row.push(Field::new(self.new_field.resolve(cx.variables), self.get_result_type()));
        }
    }

    fn check(&self, cx: &mut CheckContext<'_>) {
        if let Some(warning) = self.get_compatibility_warning() {
            cx.report_warning("checksum-differs", "compatibilityMode", warning);
        }
    }
}
