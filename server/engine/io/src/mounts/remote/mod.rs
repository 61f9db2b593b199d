//! File systems on servers. Each protocol implements [`session::Session`], and `file_system.rs` does the rest.

mod download;
mod file_system;
mod ftp;
mod http;
mod metadata_cache;
mod s3;
mod server;
mod session;
#[cfg(feature = "sftp")]
mod sftp;
mod upload;

use std::sync::Arc;

pub use metadata_cache::MetadataCache;
use samovar_core::error::StepResult;
use samovar_shared::support::Protocol;

use self::file_system::ServerFileSystem;
use self::server::Server;
pub use self::session::MountRequest;
use self::session::Session;
use crate::file_system::FileSystem;

pub fn mount_server(request: &MountRequest) -> StepResult<Arc<dyn FileSystem>> {
    match request.address.protocol {
        Protocol::Ftp | Protocol::Ftps => create_file_system::<ftp::FtpFiles>(request),
        Protocol::Http | Protocol::Https => create_file_system::<http::HttpFiles>(request),
        Protocol::S3 => create_file_system::<s3::Bucket>(request),
        #[cfg(feature = "sftp")]
        Protocol::Sftp => create_file_system::<sftp::SftpFiles>(request),
        #[cfg(not(feature = "sftp"))]
        Protocol::Sftp => samovar_core::fail!(Unsupported, "this build has no SFTP support"),
    }
}

fn create_file_system<S: Session>(request: &MountRequest) -> StepResult<Arc<dyn FileSystem>> {
    Ok(Arc::new(ServerFileSystem::new(Server::<S>::new(request)?, &request.address.query)))
}
