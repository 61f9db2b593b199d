#![cfg_attr(fuzzing, no_main)]

use samovar_formats::text::delimited::fuzzing::{OPTION_BYTE_COUNT, check_delimited};

samovar_fuzz::target!(|input: &[u8]| {
    if let Some((option_bytes, text)) = input.split_first_chunk::<OPTION_BYTE_COUNT>() {
        check_delimited(*option_bytes, &String::from_utf8_lossy(text));
    }
});
