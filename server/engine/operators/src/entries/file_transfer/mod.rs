//! Actions of the entries that transfer files over FTP and SFTP.

mod ftp;
mod ftp_delete;
#[cfg(feature = "sftp")]
mod sftp;
mod transfer;

use samovar_shared::entries::file_transfer as declared;

use super::ActionRegistration;
use crate::action::register;

pub const ACTIONS: &[ActionRegistration] = &[
    register::<declared::ftp::FtpGet>(),
    register::<declared::ftp::FtpPut>(),
    #[cfg(feature = "sftp")]
    register::<declared::sftp::SftpGet>(),
    #[cfg(feature = "sftp")]
    register::<declared::sftp::SftpPut>(),
    register::<declared::ftp_delete::FtpDelete>(),
    register::<declared::ftps::FtpsGet>(),
    register::<declared::ftps::FtpsPut>(),
];
