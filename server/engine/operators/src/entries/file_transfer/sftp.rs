use std::time::Duration;

use samovar_io::network::sftp::SftpClient;
use samovar_io::network::socket::DEFAULT_TIMEOUT;
use samovar_shared::entries::file_transfer::ftp::FtpGateway;
use samovar_shared::entries::file_transfer::ftp_delete::{DeleteProtocol, FtpDelete};
use samovar_shared::entries::file_transfer::sftp::{SftpGet, SftpPut};
use samovar_shared::steps::common::ssh::{PostUploadAction, ProxyType};
use samovar_shared::steps::output::files_to_result::FileKind;

use super::transfer::{Download, build_local_path, collect_first_fields, list_directory_files};
use crate::common::network::{build_proxy, join_remote_path, run_with_timeout};
use crate::common::ssh::{build_ssh_options, connect_sftp, normalize_remote_directory};
use crate::entries::file_action::{Wildcards, resolve_directory};
use crate::entries::file_management::transfer::move_file;
use crate::entries::prelude::*;

impl Action for SftpGet {
    async fn run(&self, cx: &mut EntryContext) -> StepResult<bool> {
        cx.result.fetched_file_count = 0;
        if self.from_rows && cx.result.row_count() == 0 {
            return Ok(true);
        }
        let requested_names = self.from_rows.then(|| collect_first_fields(cx)).transpose()?;
        let wildcards = Wildcards::new(cx, if self.from_rows { "" } else { &self.wildcard }, "")?;
        let is_selected = |name: &&String| {
            wildcards.is_match(name)
                && requested_names.as_ref().is_none_or(|requested_names| requested_names.contains(name))
        };
        let directory = resolve_directory(cx, &self.target_directory, self.create_target_directory)?;
        let sftp = connect_sftp(&self.access, &self.proxy, cx).await?;
        let remote_directory = normalize_remote_directory(cx.substitute(&self.remote_directory));
        let names: Vec<String> =
            sftp.list_files(&remote_directory).await?.iter().filter(is_selected).cloned().collect();
        for name in &names {
            let mut download = Download::begin(name, &build_local_path(&directory, name)?, cx)?;
            let source = join_remote_path(&remote_directory, name);
            let transfer_result = sftp.download(&source, &mut download.file).await;
            download.finish(transfer_result, self.add_to_result, cx)?;
            if self.deletes {
                sftp.delete(&source).await?;
            }
        }
        sftp.close().await;
        cx.logger().info(format!("Files fetched: {}", names.len()));
        Ok(true)
    }
}

impl Action for SftpPut {
    async fn run(&self, cx: &mut EntryContext) -> StepResult<bool> {
        if self.from_rows && cx.result.row_count() == 0 || self.from_result && cx.result.files.is_empty() {
            return Ok(true);
        }
        let files = list_files_to_send(self, cx)?;
        let source_action = self.post_upload_action.apply_legacy_flag(self.deletes);
        let move_directory = (source_action == PostUploadAction::Move)
            .then(|| resolve_directory(cx, &self.move_to, self.create_directory));
        let move_directory = move_directory.transpose()?;
        let mut sftp = connect_sftp(&self.access, &self.proxy, cx).await?;
        let remote_directory = normalize_remote_directory(cx.substitute(&self.remote_directory));
        sftp.require_directory(&remote_directory, self.create_remote_directory).await?;
        for path in &files {
            let transfer_result =
                sftp.upload(&join_remote_path(&remote_directory, &path.get_file_name()), cx.files().open(path)?).await;
            transfer_result.with_context(|| format!("cannot send {path}"))?;
            match &move_directory {
                Some(directory) if path.get_parent() == *directory => {}
                Some(directory) => move_file(path, &directory.join(path.get_file_name()), cx)?,
                None if source_action == PostUploadAction::Delete => cx.files().remove(path)?,
                None if self.add_to_result => cx.add_result_file(path, FileKind::General),
                None => {}
            }
        }
        sftp.close().await;
        cx.logger().info(format!("Files sent: {}", files.len()));
        Ok(true)
    }
}

fn list_files_to_send(entry: &SftpPut, cx: &EntryContext) -> StepResult<Vec<FileUrl>> {
    let mut files = Vec::new();
    let mut wildcard = "";
    if entry.from_rows {
        files = collect_first_fields(cx)?.iter().map(|name| cx.files().resolve_url(name)).collect::<StepResult<_>>()?;
    }
    if entry.from_result {
        files.extend(cx.result.files.keys().cloned());
    }
    if !entry.from_rows && !entry.from_result {
        files = list_directory_files(&resolve_directory(cx, &entry.local_directory, false)?, cx)?;
        wildcard = &entry.wildcard;
    }
    for missing in files.extract_if(.., |file| !file.exists()) {
        cx.logger().write(LogLevel::Error, &format!("{missing} is not sent: it does not exist"));
    }
    // As in Kettle, this check precedes the wildcard filter.
    if files.is_empty() && !entry.allows_no_files {
        fail!("there is no file to send, and \"Success when no file\" is off");
    }
    let wildcards = Wildcards::new(cx, wildcard, "")?;
    files.retain(|file| wildcards.is_match(&file.get_file_name()));
    Ok(files)
}

/// Returns the client and the remote directory of an FTP delete entry whose protocol is SFTP or SSH.
pub async fn connect_for_deletion(entry: &FtpDelete, cx: &ExecutionContext) -> StepResult<(SftpClient, String)> {
    let is_ssh = entry.protocol == DeleteProtocol::Ssh;
    let FtpGateway { proxy_host, proxy_port, proxy_user, proxy_password } = &entry.gateway;
    let proxy_host = if is_ssh && entry.uses_proxy { proxy_host.as_str() } else { "" };
    let options = build_ssh_options(
        [&entry.server, &entry.port, &entry.access.user, &entry.access.password],
        (is_ssh && entry.use_key).then_some([&*entry.key_file, &*entry.passphrase]),
        build_proxy(ProxyType::Http, [proxy_host, proxy_port, proxy_user, proxy_password], cx)?,
        cx,
    )?;
    let server = options.server.to_string();
    let timeout_seconds = entry.access.timeout;
    let timeout =
        if is_ssh && timeout_seconds > 0 { Duration::from_secs(timeout_seconds as u64) } else { DEFAULT_TIMEOUT };
    let connection = SftpClient::connect(cx.io().network(), options, cx.stop_token());
    let sftp = run_with_timeout(cx, &server, timeout, connection).await?;
    Ok((sftp, normalize_remote_directory(cx.substitute(&entry.remote_directory))))
}
