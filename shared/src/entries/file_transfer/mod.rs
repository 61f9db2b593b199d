//! Entries that transfer files over FTP and SFTP.

pub mod ftp;
pub mod ftp_delete;
pub mod ftps;
pub mod sftp;

use crate::steps::{DeclaredStep, StepType};

pub const ENTRIES: &[&StepType] = &[
    ftp::FtpGet::TYPE,
    ftp::FtpPut::TYPE,
    sftp::SftpGet::TYPE,
    sftp::SftpPut::TYPE,
    ftp_delete::FtpDelete::TYPE,
    ftps::FtpsGet::TYPE,
    ftps::FtpsPut::TYPE,
];
