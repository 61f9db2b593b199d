//! Wraps a check function as a fuzz target. The checks are defined next to their parsers, where seeded tests also run
//! them.

/// Defines a fuzz target for `$check`. Built without cargo-fuzz, it runs `$check` on the files passed as arguments, to
/// reproduce a failure.
#[macro_export]
macro_rules! target {
    ($check:expr) => {
        #[cfg(fuzzing)]
        libfuzzer_sys::fuzz_target!(|input: &[u8]| $check(input));

        #[cfg(not(fuzzing))]
        fn main() -> std::io::Result<()> {
            std::env::args_os().skip(1).try_for_each(|path| std::fs::read(path).map(|input| $check(&input[..])))
        }
    };
}

/// Splits `input` at tabs into `N` strings. The last one contains the remainder.
pub fn split_input<const N: usize>(input: &[u8]) -> [String; N] {
    let mut parts = input.splitn(N, |byte| *byte == b'\t');
    std::array::from_fn(|_| String::from_utf8_lossy(parts.next().unwrap_or_default()).into_owned())
}
