//! Decodes SSH private keys, including OpenSSL's legacy PEM format, which is all that Kettle's JSch reads.

use std::collections::HashMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use cbc::cipher::block_padding::Pkcs7;
use cbc::cipher::{BlockModeDecrypt, KeyIvInit};
use der::Decode;
use der::asn1::IntRef;
use md5::{Digest, Md5};
use russh::keys::ssh_key::Mpint;
use russh::keys::ssh_key::private::{DsaKeypair, DsaPrivateKey};
use russh::keys::ssh_key::public::DsaPublicKey;
use russh::keys::{PrivateKey, decode_secret_key};

type KeyResult<T> = Result<T, Box<dyn std::error::Error>>;

/// As in Kettle, a `passphrase` that the key does not need is ignored.
pub fn decode_private_key(text: &str, passphrase: &str) -> KeyResult<PrivateKey> {
    let find_block = |label: &'static str| {
        let (_, block) = text.split_once(&format!("-----BEGIN {label} PRIVATE KEY-----"))?;
        Some((label, block.split("-----END").next()?))
    };
    let Some((label, block)) = ["RSA", "DSA", "EC"].into_iter().find_map(find_block) else {
        return Ok(decode_secret_key(text, None).or_else(|_| decode_secret_key(text, Some(passphrase)))?);
    };
    let headers: HashMap<_, _> = block.lines().filter_map(|line| line.trim().split_once(':')).collect();
    let body: String = block.lines().map(str::trim).filter(|line| !line.contains(':')).collect();
    let mut der = BASE64_STANDARD.decode(body)?;
    if let Some(encryption) = headers.get("DEK-Info") {
        der = decrypt_key(der, encryption.trim(), passphrase)?;
    }
    if label == "DSA" {
        return decode_dsa_key(&der);
    }
    let body = BASE64_STANDARD.encode(der);
    Ok(decode_secret_key(
        &format!("-----BEGIN {label} PRIVATE KEY-----\n{body}\n-----END {label} PRIVATE KEY-----"),
        None,
    )?)
}

/// `encryption` is the DEK-Info header: a cipher's name, a comma, and the IV in hexadecimal.
fn decrypt_key(ciphertext: Vec<u8>, encryption: &str, passphrase: &str) -> KeyResult<Vec<u8>> {
    let (cipher_name, iv) = encryption.split_once(',').ok_or("the DEK-Info header has no IV")?;
    let decrypt = match cipher_name {
        "DES-CBC" => decrypt_cbc::<cbc::Decryptor<des::Des>>,
        "DES-EDE3-CBC" => decrypt_cbc::<cbc::Decryptor<des::TdesEde3>>,
        "AES-128-CBC" => decrypt_cbc::<cbc::Decryptor<aes::Aes128>>,
        "AES-192-CBC" => decrypt_cbc::<cbc::Decryptor<aes::Aes192>>,
        "AES-256-CBC" => decrypt_cbc::<cbc::Decryptor<aes::Aes256>>,
        _ => return Err(format!("the cipher {cipher_name} is not supported").into()),
    };
    let iv = hex::decode(iv.trim())?;
    // OpenSSL's EVP_BytesToKey, with MD5 and one iteration. Two blocks cover the longest key.
    let seed = [passphrase.as_bytes(), iv.get(..8).ok_or("the IV is shorter than 8 bytes")?].concat();
    let first_block = Md5::digest(&seed);
    let second_block = Md5::digest([&first_block[..], &seed].concat());
    decrypt(ciphertext, &[&first_block[..], &second_block[..]].concat(), &iv)
}

fn decrypt_cbc<C: KeyIvInit + BlockModeDecrypt>(
    mut data: Vec<u8>,
    key_material: &[u8],
    iv: &[u8],
) -> KeyResult<Vec<u8>> {
    let decryptor =
        C::new_from_slices(&key_material[..C::key_size()], iv).map_err(|_| "the IV has the wrong length")?;
    Ok(decryptor.decrypt_padded::<Pkcs7>(&mut data).map_err(|_| "decryption failed")?.to_vec())
}

/// `der` is a sequence of a version and the integers p, q, g, y and x.
fn decode_dsa_key(der: &[u8]) -> KeyResult<PrivateKey> {
    let integers =
        Vec::<IntRef>::from_der(der)?.into_iter().skip(1).map(|integer| Mpint::from_bytes(integer.as_bytes()));
    let integers = integers.collect::<Result<Vec<_>, _>>()?;
    let [p, q, g, y, x] = <[Mpint; 5]>::try_from(integers).map_err(|_| "a DSA key must have five integers")?;
    Ok(DsaKeypair::new(DsaPublicKey::new(p, q, g, y)?, DsaPrivateKey::new(x)?)?.into())
}
