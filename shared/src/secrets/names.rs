//! Recognises the names of tags, variables, options, headers and columns that hold secrets.

/// Longer text is a sentence or a value, not a name.
pub(super) const MAX_NAME_BYTES: usize = 100;

/// These mark a secret anywhere in a name, once its separators are removed. `passhrase` is a tag of Kettle's.
const STEMS: [&str; 22] = [
    "password",
    "passwd",
    "passphrase",
    "passhrase",
    "passcode",
    "passwort",
    "kennwort",
    "motdepasse",
    "contrasena",
    "contraseña",
    "密码",
    "pwd",
    "pswd",
    "secret",
    "token",
    "apikey",
    "accesskey",
    "accountkey",
    "privatekey",
    "subscriptionkey",
    "authorization",
    "credential",
];
/// These mark a secret only as a whole word.
const WORDS: [&str; 3] = ["psw", "senha", "cookie"];
/// Ordinary words that contain a stem, or end in `pass`.
const ORDINARY_WORDS: [&str; 8] =
    ["bypass", "compass", "surpass", "overpass", "secretary", "secretaria", "tokenizer", "tokenize"];
/// After these, `pass` is a verb or a result, as in Kettle's `pass_all_parameters`.
const WORDS_AFTER_VERB: [&str; 9] = ["all", "through", "batchid", "export", "arguments", "rate", "mark", "fail", "one"];
/// A name that ends in one of these describes a secret, or says where it is.
const METADATA_WORDS: [&str; 13] =
    ["field", "name", "file", "filename", "path", "url", "uri", "endpoint", "count", "len", "length", "type", "id"];

/// Whether a tag, variable, option, header or column named `name` holds a secret.
pub fn is_secret_name(name: &str) -> bool {
    list_words_if_secret(name).is_some_and(|words| {
        let last_word = words.last().map_or("", String::as_str);
        // `AWS_ACCESS_KEY_ID` is half of a credential.
        let is_key_id = last_word == "id" && words.iter().any(|word| word == "key");
        is_key_id
            || !(METADATA_WORDS.contains(&last_word)
                || last_word.ends_with("field")
                || last_word.ends_with("fieldname"))
    })
}

/// Whether a tag named `name` holds the name of a field that has a secret, as `passphraseFieldName` does.
pub(super) fn is_secret_field_tag(name: &str) -> bool {
    let has_suffix = |suffix: &str| {
        name.len()
            .checked_sub(suffix.len())
            .and_then(|start| name.get(start..))
            .is_some_and(|end| end.eq_ignore_ascii_case(suffix))
    };
    (has_suffix("field") || has_suffix("fieldname")) && list_words_if_secret(name).is_some()
}

/// The words of `name`, in lower case, if they mention a secret.
fn list_words_if_secret(name: &str) -> Option<Vec<String>> {
    // Every stem and word has one of these pairs of letters, which rules out most tags without an allocation.
    let has_known_pair = name.as_bytes().windows(2).any(|pair| {
        matches!(
            &[pair[0] | 0x20, pair[1] | 0x20],
            b"ss" | b"pw" | b"sw" | b"cr" | b"ke" | b"au" | b"nh" | b"ki" | b"as"
        )
    });
    if name.len() > MAX_NAME_BYTES || !has_known_pair && name.is_ascii() {
        return None;
    }
    let mut words = split_words(name);
    words.retain(|word| !ORDINARY_WORDS.contains(&word.as_str()));
    let joined_words = words.concat();
    let is_secret_word = |(index, word): (usize, &String)| {
        let next = words.get(index + 1).map(String::as_str);
        WORDS.contains(&word.as_str())
            || word.ends_with("pw")
            || word.ends_with("pass") && !next.is_some_and(|next| WORDS_AFTER_VERB.contains(&next))
            || word == "auth" && next.is_none_or(|next| next == "key" || next == "header")
    };
    let is_secret =
        STEMS.iter().any(|stem| joined_words.contains(stem)) || words.iter().enumerate().any(is_secret_word);
    is_secret.then_some(words)
}

/// Splits at every character that is not a letter, and between a lower-case and an upper-case letter.
fn split_words(name: &str) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    let mut previous = ' ';
    for character in name.chars() {
        if character.is_alphabetic() {
            if !previous.is_alphabetic() || previous.is_lowercase() && character.is_uppercase() {
                words.push(String::new());
            }
            words.last_mut().into_iter().for_each(|word| word.extend(character.to_lowercase()));
        }
        previous = character;
    }
    words
}
