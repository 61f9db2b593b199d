//! A single-byte encoding, as lookup tables.

#[derive(Debug, PartialEq)]
pub struct CodePage {
    pub(super) name: &'static str,
    characters: [Option<char>; 256],
    /// Sorted by character. A character with several bytes is encoded as the lowest, as Java does for EBCDIC's LF.
    bytes: Vec<(char, u8)>,
    pub(super) is_ascii_compatible: bool,
}

impl CodePage {
    pub(super) fn new(name: &'static str, decode_byte: impl Fn(u8) -> Option<char>) -> Self {
        let characters: [_; 256] = std::array::from_fn(|byte| decode_byte(byte as u8));
        let mut bytes: Vec<_> = (0..=u8::MAX).filter_map(|byte| Some((decode_byte(byte)?, byte))).collect();
        bytes.sort_unstable();
        bytes.dedup_by_key(|(character, _)| *character);
        let is_ascii_compatible = (0..0x80).all(|byte| decode_byte(byte) == Some(byte.into()));
        Self { name, characters, bytes, is_ascii_compatible }
    }

    /// `table` holds the characters of the last bytes. Any bytes before those are ASCII.
    pub(super) fn from_table(name: &'static str, table: &str) -> Self {
        let ascii = (0..256 - table.chars().count()).map(|byte| char::from(byte as u8));
        let characters: Vec<char> = ascii.chain(table.chars()).collect();
        Self::new(name, |byte| Some(characters[usize::from(byte)]).filter(|c| *c != char::REPLACEMENT_CHARACTER))
    }

    #[inline]
    pub fn decode_byte(&self, byte: u8) -> Option<char> {
        self.characters[usize::from(byte)]
    }

    pub(super) fn encode_character(&self, character: char) -> Option<u8> {
        self.bytes.binary_search_by_key(&character, |(key, _)| *key).ok().map(|index| self.bytes[index].1)
    }
}
