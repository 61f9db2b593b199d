//! Files in archives and on servers. Each test starts its own servers, on loopback.

mod archives;
mod contract;
mod relay;
mod steps;

use std::path::Path;
use std::sync::Arc;

use samovar_core::log::Logger;
use samovar_io::{AccessMode, FileAccess, IoContext, MountTable};
use samovar_shared::api::run::LogLevel;
use samovar_shared::variables::Variables;
use tokio_util::sync::CancellationToken;

/// Returns the file access of a new run, which has no connections yet.
fn create_file_access(base_directory: &Path, access_mode: AccessMode, stop_token: &CancellationToken) -> FileAccess {
    let io = IoContext::new(base_directory, access_mode, Logger::new(LogLevel::Nothing, None));
    io.with_mounts(Arc::new(MountTable::new(stop_token.clone())), &Variables::new()).files().clone()
}

/// Returns bytes in which no offset can be mistaken for a nearby one.
fn build_content(byte_count: usize) -> Vec<u8> {
    let block: Vec<u8> = (0..25_013_u32).flat_map(u32::to_le_bytes).collect();
    let mut content = block.repeat(byte_count / block.len() + 1);
    content.truncate(byte_count);
    content
}
