use samovar_core::batch::ColumnBuilder;
use samovar_shared::steps::transform::check_sum::{Algorithm, CheckSum, DigestEncoding};
use sha2::digest::DynDigest;

use crate::common::columns::find_column_indexes_or_all;
use crate::prelude::*;

impl Operator for CheckSum {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        if self.new_field.is_empty() {
            fail!(InvalidSetting, "specify a field name for the checksum");
        }
        if let Some(warning) = self.get_compatibility_warning() {
            cx.logger().notice(warning);
        }
        let Some(input) = cx.peek_input_fields().await? else { return Ok(()) };
        let column_indexes = find_column_indexes_or_all(&input, &self.fields)?;
        cx.set_validated_fields(column_indexes.iter().map(|&column_index| input[column_index].name.clone()).collect());
        let fields = cx.build_output_fields(self, &input);
        let formats = cx.build_text_formats(&input);
        let step = self.clone();
        cx.map(move |batch, _| {
            let mut checksums = ColumnBuilder::new(step.get_result_type(), batch.len());
            let mut bytes = Vec::new();
            let mut hasher = Hasher::new(step.algorithm);
            for row in 0..batch.len() {
                bytes.clear();
                for (index, &column_index) in column_indexes.iter().enumerate() {
                    bytes.extend_from_slice(if index == 0 { b"" } else { step.separator.as_bytes() });
                    append_value_bytes(
                        &batch.column(column_index).get(row),
                        &formats[column_index],
                        step.hashes_null_as_text,
                        &mut bytes,
                    );
                }
                hasher.update(&bytes);
                checksums.push(&hasher.finish(step.result_type))?;
            }
            Ok(batch.extend(&fields, [checksums.finish()]))
        })
        .await
    }
}

fn append_value_bytes(value: &Value, format: &TextFormat, should_write_null: bool, output: &mut Vec<u8>) {
    let text = match value {
        Value::Null => should_write_null.then_some("null".into()),
        Value::Binary(bytes) => return output.extend_from_slice(bytes),
        Value::String(_) => format.to_text(value),
        _ => format.to_java_string(value),
    };
    output.extend_from_slice(text.unwrap_or_default().as_bytes());
}

pub(crate) enum Hasher {
    Crc32(crc32fast::Hasher),
    Adler32(adler2::Adler32),
    Digest(Box<dyn DynDigest>),
}

impl Hasher {
    pub fn new(algorithm: Algorithm) -> Self {
        match algorithm {
            Algorithm::Crc32 => Self::Crc32(Default::default()),
            Algorithm::Adler32 => Self::Adler32(Default::default()),
            Algorithm::Md5 => Self::Digest(Box::new(md5::Md5::default())),
            Algorithm::Sha1 => Self::Digest(Box::new(sha1::Sha1::default())),
            Algorithm::Sha256 => Self::Digest(Box::new(sha2::Sha256::default())),
        }
    }

    pub fn update(&mut self, bytes: &[u8]) {
        match self {
            Self::Crc32(sum) => sum.update(bytes),
            Self::Adler32(sum) => sum.write_slice(bytes),
            Self::Digest(digest) => digest.update(bytes),
        }
    }

    /// Returns the checksum of the bytes so far, and resets the hasher.
    pub fn finish(&mut self, form: DigestEncoding) -> Value<'static> {
        let digest = match self {
            Self::Crc32(sum) => return i64::from(std::mem::take(sum).finalize()).into(),
            Self::Adler32(sum) => return i64::from(std::mem::take(sum).checksum()).into(),
            Self::Digest(digest) => digest.finalize_reset(),
        };
        match form {
            DigestEncoding::Numbers => digest.iter().map(u8::to_string).collect::<Vec<_>>().join("-").into(),
            DigestEncoding::Hexadecimal => hex::encode(digest).into(),
            DigestEncoding::Binary => digest.into_vec().into(),
        }
    }
}
