//! Security invariants of every step, log and export, for any input file.

mod exports;
mod passwords;
mod read_only_mode;
