//! A run's only access to files, processes and the network. Entry point: [`IoContext`].
//!
//! A preview uses [`AccessMode::ReadOnly`]. File writes are then discarded, so an output step runs unchanged; a side
//! effect that cannot be simulated is rejected. `clippy.toml` prevents other crates from bypassing this one.
#![allow(clippy::disallowed_methods)]

mod access_mode;
mod blocking;
mod context;
pub mod environment;
mod file_access;
mod file_system;
pub mod limits;
mod mounts;
pub mod network;
pub mod process;
pub mod properties;
pub mod secrets;

pub use access_mode::AccessMode;
pub use blocking::run_blocking_in_place;
pub use context::IoContext;
pub use file_access::{
    FileAccess, Fork, OutputFile, OutputPathLock, WriteMode, WriterId, add_missing_file_hint, create_conflict_error,
    match_letter_case, resolve_path, resolve_url,
};
pub use file_system::{
    FileMetadata, FileReader, FileSystem, FileType, FileUrl, OpenMode, ReadableFile, WritableFile, is_plain_file_name,
    replace_file,
};
pub use mounts::{MountTable, convert_zip_time, open_zip_entry};

/// Whether this build has the Cargo feature `sftp`.
pub const HAS_SSH: bool = cfg!(feature = "sftp");
