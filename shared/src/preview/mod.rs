//! Static analysis of a file before a preview, shared by the web UI and the server.

pub mod digests;
pub mod pins;
pub mod resources;
