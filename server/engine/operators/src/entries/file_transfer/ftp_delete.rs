use std::collections::HashSet;

use samovar_io::network::ftp::FtpSession;
#[cfg(feature = "sftp")]
use samovar_io::network::sftp::SftpClient;
use samovar_shared::entries::common::SuccessCondition;
use samovar_shared::entries::file_transfer::ftp_delete::{DeleteProtocol, DeleteSuccessCondition, FtpDelete};

use super::ftp::FtpTarget;
use super::transfer::collect_first_fields;
use crate::entries::file_action::Wildcards;
use crate::entries::prelude::*;

impl Action for FtpDelete {
    async fn run(&self, cx: &mut EntryContext) -> StepResult<bool> {
        cx.result.fetched_file_count = 0;
        if self.from_rows && cx.result.row_count() == 0 {
            return Ok(true);
        }
        let wildcard = if self.from_rows { "" } else { &*self.wildcard };
        let wildcards = Wildcards::new(cx, wildcard, "")?;
        let has_wildcard = !cx.substitute(wildcard).is_empty();
        let requested_names: HashSet<String> =
            if self.from_rows { collect_first_fields(cx)?.into_iter().collect() } else { HashSet::new() };
        if !self.from_rows && !has_wildcard {
            cx.logger().notice("Nothing is deleted: \"Wildcard\" is empty");
        }
        let success_condition = match self.success_condition {
            DeleteSuccessCondition::NoErrors => SuccessCondition::NoErrors,
            DeleteSuccessCondition::MinSuccessCount => SuccessCondition::MinSuccessCount,
            DeleteSuccessCondition::ErrorCountBelowLimit => SuccessCondition::ErrorCountBelowLimit,
        };
        let mut counters = ItemCounters::with_success_condition(success_condition, &self.limit, cx);
        let host = cx.substitute(&self.server);
        let mut directory = RemoteDirectory::connect(self, cx).await?;
        let mut names = directory.list_files().await.with_context(|| &host)?;
        names.retain(|name| has_wildcard && wildcards.is_match(name) || requested_names.contains(name));
        for name in &names {
            if counters.should_abort() {
                break;
            }
            let result = directory.delete_file(name).await.with_context(|| &host);
            counters.success_count += u64::from(result.is_ok());
            counters.record_result(result, cx)?;
        }
        directory.close().await;
        cx.result.fetched_file_count = counters.success_count;
        cx.logger().info(format!("Files deleted: {}", counters.success_count));
        // Kettle evaluates the condition only after an error.
        Ok(counters.error_count == 0 || counters.evaluate_success(&mut cx.result)?)
    }
}

enum RemoteDirectory {
    Ftp(Box<FtpSession>),
    /// With the path of the directory.
    #[cfg(feature = "sftp")]
    Sftp(Box<SftpClient>, String),
}

impl RemoteDirectory {
    async fn connect(entry: &FtpDelete, cx: &ExecutionContext) -> StepResult<Self> {
        let mut target =
            FtpTarget::new([&entry.server, &entry.port, &entry.remote_directory], &entry.access, &entry.gateway);
        match entry.protocol {
            DeleteProtocol::Ftp => target.socks = Some(&entry.socks),
            DeleteProtocol::Ftps => target.tls_mode = entry.connection_type.get_tls_mode(),
            #[cfg(feature = "sftp")]
            DeleteProtocol::Sftp | DeleteProtocol::Ssh => {
                let (sftp, directory) = super::sftp::connect_for_deletion(entry, cx).await?;
                return Ok(Self::Sftp(Box::new(sftp), directory));
            }
            #[cfg(not(feature = "sftp"))]
            DeleteProtocol::Sftp | DeleteProtocol::Ssh => {
                fail!(Unsupported, "this build lacks the Cargo feature `sftp`")
            }
        }
        Ok(Self::Ftp(Box::new(target.connect(cx).await?)))
    }

    async fn list_files(&mut self) -> StepResult<Vec<String>> {
        match self {
            Self::Ftp(ftp) => ftp.list_files().await,
            #[cfg(feature = "sftp")]
            Self::Sftp(sftp, directory) => sftp.list_files(directory).await,
        }
    }

    async fn delete_file(&mut self, name: &str) -> StepResult {
        if name.contains('/') {
            fail!(Request, "the server lists {name:?}, which is not a plain file name");
        }
        match self {
            Self::Ftp(ftp) => ftp.delete(name).await,
            #[cfg(feature = "sftp")]
            Self::Sftp(sftp, directory) => {
                sftp.delete(&crate::common::network::join_remote_path(directory, name)).await
            }
        }
    }

    async fn close(self) {
        match self {
            Self::Ftp(ftp) => ftp.close().await,
            #[cfg(feature = "sftp")]
            Self::Sftp(sftp, _) => sftp.close().await,
        }
    }
}
