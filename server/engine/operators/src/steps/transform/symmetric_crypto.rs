//! Symmetric cryptography. Invariant: no error message contains a key or a message.

use std::borrow::Cow;

use ecb::cipher::block_padding::{NoPadding, Padding, Pkcs7};
use ecb::cipher::common::InnerInit;
use ecb::cipher::{BlockCipherDecrypt, BlockCipherEncrypt, BlockModeDecrypt, BlockModeEncrypt, KeyInit};
use samovar_formats::text::TextColumn;
use samovar_shared::password;
use samovar_shared::settings::Choice;
use samovar_shared::steps::transform::symmetric_crypto::{
    CipherAlgorithm, CipherPadding, CryptoOperation, SymmetricCrypto,
};
use samovar_shared::variables::Variables;

use crate::common::columns::{compute_column, create_reject_handler};
use crate::prelude::*;

const ERROR_CODE: &str = "EncDecr001";
const MAX_BLOCK_BYTES: usize = 16;

/// Encrypts or decrypts a message in place with one key. Returns `None` if the length or the padding is invalid.
type Transform = Box<dyn Fn(Vec<u8>) -> Option<Vec<u8>> + Send + Sync>;

impl Operator for SymmetricCrypto {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let padding = self.parse_scheme(&cx.substitute(&self.scheme));
        let padding = padding.map_err(|reason| Failure::new(ErrorCode::Unsupported, reason))?;
        let cipher = Cipher { step: self.clone(), padding, variables: cx.variables().clone() };
        let mut fixed_transform = None;
        if !self.key_in_field {
            cx.logger().register_secret(&password::resolve(&self.secret_key, cx.variables()));
            let transform = cipher.parse_key(&self.secret_key).and_then(|key| cipher.build_transform(&key));
            let transform = transform.map_failure(|cause| cause.with_code(ErrorCode::InvalidSetting));
            fixed_transform = Some(transform.with_context(|| "Secret key")?);
        }
        let Some(input) = cx.peek_input_fields().await? else { return Ok(()) };
        let messages = TextColumn::from_name(&input, &self.message_field, cx.format_settings())?;
        let key_source = match fixed_transform {
            Some(transform) => KeySource::Fixed(transform),
            None => KeySource::Field(Box::new(TextColumn::from_name(&input, &self.key_field, cx.format_settings())?)),
        };
        let fields = cx.build_output_fields(self, &input);
        cx.map(move |batch, rejects| {
            let mut reject = create_reject_handler(rejects, ERROR_CODE, &cipher.step.message_field);
            let results = compute_column(fields[input.len()].kind, batch.len(), &mut reject, |row| {
                let message = messages.get_value(batch, row);
                match &key_source {
                    KeySource::Fixed(transform) => cipher.apply(transform, message, messages.format()),
                    KeySource::Field(keys) => {
                        let transform = cipher.build_row_transform(keys.get_value(batch, row), keys.format());
                        let transform =
                            transform.map_err(|cause| ValueError::new(cause.in_field(&cipher.step.key_field)))?;
                        cipher.apply(&transform, message, messages.format())
                    }
                }
            })?;
            Ok(batch.extend(&fields, [results]))
        })
        .await
    }
}

enum KeySource {
    Fixed(Transform),
    Field(Box<TextColumn>),
}

struct Cipher {
    step: SymmetricCrypto,
    padding: CipherPadding,
    variables: Variables,
}

impl Cipher {
    fn parse_key(&self, text: &str) -> Result<Vec<u8>, ValueError> {
        hex::decode(password::resolve(text, &self.variables)).map_err(|_| ValueError::new("the key is not hexadecimal"))
    }

    fn build_row_transform(&self, key: Value, format: &TextFormat) -> Result<Transform, ValueError> {
        if self.step.is_key_binary {
            return self.build_transform(&convert_to_bytes(key, format)?);
        }
        self.build_transform(&self.parse_key(&format.to_text(&key).unwrap_or_default())?)
    }

    fn build_transform(&self, key: &[u8]) -> Result<Transform, ValueError> {
        let (transform, expected_length) = match (self.step.algorithm, key.len()) {
            (CipherAlgorithm::Des, _) => (self.create_transform::<des::Des>(key), "8"),
            (CipherAlgorithm::TripleDes, _) => (self.create_transform::<des::TdesEde3>(key), "24"),
            (CipherAlgorithm::Aes, 16) => (self.create_transform::<aes::Aes128>(key), "16"),
            (CipherAlgorithm::Aes, 24) => (self.create_transform::<aes::Aes192>(key), "24"),
            (CipherAlgorithm::Aes, _) => (self.create_transform::<aes::Aes256>(key), "16, 24 or 32"),
        };
        let algorithm = self.step.algorithm.code();
        transform.ok_or_else(|| {
            ValueError::new(format!("the key has {} bytes, but {algorithm} needs {expected_length}", key.len()))
        })
    }

    fn create_transform<C>(&self, key: &[u8]) -> Option<Transform>
    where
        C: BlockCipherEncrypt + BlockCipherDecrypt + KeyInit + Send + Sync + 'static,
    {
        let cipher = C::new_from_slice(key).ok()?;
        let operation = self.step.operation;
        let transform: Transform = match self.padding {
            CipherPadding::Pkcs5 => Box::new(move |bytes| transform_blocks::<C, Pkcs7>(&cipher, operation, bytes)),
            CipherPadding::None => Box::new(move |bytes| transform_blocks::<C, NoPadding>(&cipher, operation, bytes)),
        };
        Some(transform)
    }

    fn apply(&self, transform: &Transform, message: Value, format: &TextFormat) -> Result<Value<'static>, ValueError> {
        let is_encrypting = self.step.operation == CryptoOperation::Encrypt;
        let input = match message {
            Value::Null => return Err(ValueError::new("the message is null")),
            _ if is_encrypting => convert_to_bytes(message, format)?.into_owned(),
            Value::Binary(bytes) => hex::decode(&bytes).unwrap_or_else(|_| bytes.into_owned()),
            _ => hex::decode(&*format.to_text(&message).unwrap_or_default())
                .map_err(|_| ValueError::new("the ciphertext is not hexadecimal"))?,
        };
        let output = transform(input).ok_or_else(|| {
            ValueError::new(if is_encrypting {
                "the message's length is not a multiple of the block size, which NoPadding requires"
            } else {
                "the ciphertext has an invalid length or padding; check the key"
            })
        })?;
        if self.step.is_result_binary {
            Ok(output.into())
        } else if is_encrypting {
            Ok(hex::encode(output).into())
        } else {
            String::from_utf8(output).map(Value::from).map_err(|_| {
                ValueError::new("the plaintext is not UTF-8; check the key, or enable \"Output result as binary\"")
            })
        }
    }
}

fn convert_to_bytes<'a>(value: Value<'a>, format: &TextFormat) -> Result<Cow<'a, [u8]>, ValueError> {
    let Value::Binary(bytes) = format.convert(value, ValueType::Binary)? else { return Ok(Cow::default()) };
    Ok(bytes)
}

fn transform_blocks<C, P>(cipher: &C, operation: CryptoOperation, mut bytes: Vec<u8>) -> Option<Vec<u8>>
where
    C: BlockCipherEncrypt + BlockCipherDecrypt,
    P: Padding,
{
    let input_length = bytes.len();
    let output_length = if operation == CryptoOperation::Encrypt {
        bytes.resize(input_length + MAX_BLOCK_BYTES, 0);
        ecb::Encryptor::inner_init(cipher).encrypt_padded::<P>(&mut bytes, input_length).ok()?.len()
    } else {
        ecb::Decryptor::inner_init(cipher).decrypt_padded::<P>(&mut bytes).ok()?.len()
    };
    bytes.truncate(output_length);
    Some(bytes)
}
