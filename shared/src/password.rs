//! Kettle's encoding of stored passwords. It is obfuscation, not encryption: the key is public.

use bigdecimal::num_bigint::BigInt;

use crate::variables::{Variables, has_variable};

const PREFIX: &str = "Encrypted ";
const SEED: &str = "0933910847463829827159347601486730416058";
const SEED_VARIABLE: &str = "KETTLE_TWO_WAY_PASSWORD_ENCODER_SEED";

fn get_seed(variables: &Variables) -> BigInt {
    variables.get(SEED_VARIABLE).into_iter().chain([SEED]).find_map(|seed| seed.parse().ok()).unwrap_or_default()
}

/// Encodes `password` as Kettle stores it. A password that contains a variable is returned unchanged.
pub fn encode(password: &str, variables: &Variables) -> String {
    match password {
        "" => PREFIX.to_owned(),
        _ if has_variable(password) => password.to_owned(),
        _ => format!("{PREFIX}{:x}", BigInt::from_signed_bytes_be(password.as_bytes()) ^ get_seed(variables)),
    }
}

/// Reverses [`encode`]. Text without `PREFIX` is returned unchanged.
pub fn decode(stored: &str, variables: &Variables) -> String {
    let Some(digits) = stored.strip_prefix(PREFIX) else { return stored.to_owned() };
    let bytes =
        BigInt::parse_bytes(digits.as_bytes(), 16).map(|number| (number ^ get_seed(variables)).to_signed_bytes_be());
    String::from_utf8_lossy(&bytes.unwrap_or_default()).into_owned()
}

/// Returns the plain password for the setting `stored`. Both it and the value of a variable in it may be encoded.
pub fn resolve(stored: &str, variables: &Variables) -> String {
    decode(&variables.substitute(&decode(stored, variables)), variables)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::variables::Origin;

    #[test]
    fn resolves_encoded_password_through_variable() {
        let mut variables = Variables::new();
        variables.set("PASS", "Encrypted 2be98afc86aa7f2e4bb18bd63c99dbdde", Origin::Properties);
        assert_eq!(resolve("${PASS}", &variables), "password");
        assert_eq!(resolve("Encrypted ", &variables), "");
        assert_eq!(resolve("plain", &variables), "plain");
    }

    proptest! {
        #[test]
        fn encode_and_decode_round_trip(password in "[a-zA-Z0-9 é密!]{0,40}") {
            let variables = Variables::new();
            prop_assert_eq!(decode(&encode(&password, &variables), &variables), password);
        }
    }
}
