//! Java's named character classes.

/// The name of each class, its ASCII members, and its members under `(?U)`.
const POSIX_CLASSES: [(&str, &str, &str); 13] = [
    ("Lower", "a-z", r"\p{Lowercase}"),
    ("Upper", "A-Z", r"\p{Uppercase}"),
    ("ASCII", r"\x00-\x7F", r"\x00-\x7F"),
    ("Alpha", "a-zA-Z", r"\p{Alphabetic}"),
    ("Digit", "0-9", r"\p{Nd}"),
    ("Alnum", "a-zA-Z0-9", r"\p{Alphabetic}\p{Nd}"),
    ("Punct", r"\x21-\x2F\x3A-\x40\x5B-\x60\x7B-\x7E", r"\p{P}"),
    ("Graph", r"\x21-\x7E", r"[^\p{White_Space}\p{Cc}\p{Cn}]"),
    ("Print", r"\x20-\x7E", r"[^\p{Cc}\p{Cn}\p{Zl}\p{Zp}]"),
    ("Blank", r"\x20\t", r"\p{Zs}\t"),
    ("Cntrl", r"\x00-\x1F\x7F", r"\p{Cc}"),
    ("XDigit", "0-9a-fA-F", r"\p{Nd}\p{Hex_Digit}"),
    ("Space", r"\x20\t-\r", r"\p{White_Space}"),
];

const JAVA_METHOD_CLASSES: [(&str, &str); 10] = [
    ("javaLowerCase", r"\p{Lowercase}"),
    ("javaUpperCase", r"\p{Uppercase}"),
    ("javaAlphabetic", r"\p{Alphabetic}"),
    ("javaIdeographic", r"\p{Ideographic}"),
    ("javaLetter", r"\p{L}"),
    ("javaDigit", r"\p{Nd}"),
    ("javaLetterOrDigit", r"\p{L}\p{Nd}"),
    ("javaSpaceChar", r"\p{Z}"),
    ("javaISOControl", r"\p{Cc}"),
    ("javaWhitespace", r"\t-\r\x1C-\x1F[\p{Z}&&[^\xA0\x{2007}\x{202F}]]"),
];

/// Returns the body, without brackets, of a character class equivalent to `\p{name}`.
pub(super) fn get_class_members(name: &str, is_unicode: bool) -> Result<String, String> {
    let find_posix_class =
        |name: &str| POSIX_CLASSES.iter().find(|(class_name, ..)| class_name.eq_ignore_ascii_case(name));
    if let Some(block) = ["In", "block=", "blk="].iter().find_map(|prefix| name.strip_prefix(prefix)) {
        return find_block_range(block).ok_or_else(|| format!("no Unicode block is named {block}"));
    }
    Ok(
        match (
            find_posix_class(name),
            name.strip_prefix("Is"),
            JAVA_METHOD_CLASSES.iter().find(|(class_name, _)| *class_name == name),
        ) {
            (Some((_, ascii_members, unicode_members)), ..) => {
                (if is_unicode { *unicode_members } else { *ascii_members }).into()
            }
            (_, Some(rest), _) => find_posix_class(rest)
                .map_or_else(|| format!(r"\p{{{rest}}}"), |(.., unicode_members)| (*unicode_members).into()),
            (.., Some((_, members))) => (*members).into(),
            _ => format!(r"\p{{{name}}}"),
        },
    )
}

fn find_block_range(name: &str) -> Option<String> {
    let normalize_name = |name: &str| name.replace(|c: char| !c.is_alphanumeric(), "").to_lowercase();
    let name = match normalize_name(name).as_str() {
        "greek" => "greekandcoptic".to_owned(),
        other => other.to_owned(),
    };
    // Every block starts at a multiple of sixteen.
    let mut blocks = (0..0x11000).filter_map(|row| unicode_blocks::find_unicode_block(char::from_u32(row * 16)?));
    let mut last_start = None;
    let block = blocks.find(|block| {
        last_start.replace(block.start()) != Some(block.start()) && normalize_name(block.name()) == name
    })?;
    Some(format!(r"\x{{{:X}}}-\x{{{:X}}}", block.start(), block.end()))
}
