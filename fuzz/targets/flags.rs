#![cfg_attr(fuzzing, no_main)]

// These modules are private to the `samovar` crate, so they are included by path.
#[path = "../../server/src/cli/kettle/fuzzing.rs"]
mod checks;
#[path = "../../server/src/cli/kettle/options.rs"]
mod options;

samovar_fuzz::target!(|input| checks::check_flags(&String::from_utf8_lossy(input)));
