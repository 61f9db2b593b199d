use std::io::Cursor;

use samovar_formats::text::TextColumn;
use samovar_io::FileReader;
use samovar_io::network::sftp::SftpClient;
use samovar_shared::steps::common::ssh::PostUploadAction;
use samovar_shared::steps::output::files_to_result::FileKind;
use samovar_shared::steps::output::sftp_put::SftpPut;

use crate::common::network::join_remote_path;
use crate::common::row_actions::emit_row_result;
use crate::common::ssh::{connect_sftp, normalize_remote_directory};
use crate::prelude::*;

impl Operator for SftpPut {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        // As with every other output step, a preview forwards the rows and writes nothing.
        if !cx.io().allows_writes() {
            return cx.forward_input().await;
        }
        let Some(input) = cx.peek_input_fields().await? else { return Ok(()) };
        let bind_field = |name: &str| TextColumn::from_name(&input, &cx.substitute(name), cx.format_settings());
        let source_action = self.post_upload_action.apply_legacy_flag(self.deletes);
        let moves_files = !self.source_is_content && source_action == PostUploadAction::Move;
        let columns = UploadColumns {
            source: bind_field(&self.source_field)?,
            remote_directory: bind_field(&self.remote_directory_field)?,
            remote_name: self.source_is_content.then(|| bind_field(&self.remote_name_field)).transpose()?,
            destination: moves_files.then(|| bind_field(&self.destination_field)).transpose()?,
        };
        let sftp = connect_sftp(&self.access, &self.proxy, cx).await?;
        let mut uploader = Uploader { step: self, sftp, columns, existing_directory: None };
        while let Some(batch) = cx.next().await? {
            for row in batch.chunks(1) {
                let result = uploader.upload_row(&row, cx).await;
                emit_row_result(cx, row, &input, result.map(|()| Vec::new()), "SFTPPUT001").await?;
            }
        }
        uploader.sftp.close().await;
        Ok(())
    }
}

struct UploadColumns {
    source: TextColumn,
    remote_directory: TextColumn,
    /// Set if `source` has content instead of a path.
    remote_name: Option<TextColumn>,
    /// Set if local files are moved.
    destination: Option<TextColumn>,
}

struct Uploader<'a> {
    step: &'a SftpPut,
    sftp: SftpClient,
    columns: UploadColumns,
    /// The remote directory of the previous row, which need not be checked again.
    existing_directory: Option<String>,
}

impl Uploader<'_> {
    async fn upload_row(&mut self, row: &Batch, cx: &mut StepContext) -> StepResult {
        if let Some(name_column) = &self.columns.remote_name {
            let name = require_text(name_column, row)?;
            let content = match self.columns.source.get_value(row, 0) {
                Value::Binary(bytes) => bytes.into_owned(),
                _ => require_text(&self.columns.source, row)?.into_bytes(),
            };
            return self.upload_file(row, &name, Box::new(Cursor::new(content)), cx).await;
        }
        let path = cx.files().resolve_url(&require_text(&self.columns.source, row)?)?.to_absolute();
        let file = cx.files().open(&path)?;
        let destination = self.resolve_destination(row, cx)?;
        self.upload_file(row, &path.get_file_name(), file, cx).await?;
        match destination {
            Some(directory) if directory == path.get_parent() => {}
            Some(directory) => cx.files().rename(&path, &directory.join(path.get_file_name()))?,
            None if self.step.post_upload_action.apply_legacy_flag(self.step.deletes) == PostUploadAction::Delete => {
                cx.files().remove(&path)?
            }
            None if self.step.add_to_result => {
                cx.add_result_file(&path, FileKind::General, "File was uploaded with SFTP")
            }
            None => {}
        }
        Ok(())
    }

    /// Returns the existing directory that the local file is moved to, if it is moved.
    fn resolve_destination(&self, row: &Batch, cx: &StepContext) -> StepResult<Option<FileUrl>> {
        let Some(column) = &self.columns.destination else { return Ok(None) };
        let directory = cx.files().resolve_url(&require_text(column, row)?)?.to_absolute();
        if self.step.create_directory {
            cx.files().create_directory(&directory)?;
        } else if !directory.is_dir() {
            fail!(FileNotFound, "the directory {directory} does not exist");
        }
        Ok(Some(directory))
    }

    async fn upload_file(&mut self, row: &Batch, name: &str, file: FileReader, cx: &mut StepContext) -> StepResult {
        let directory = normalize_remote_directory(self.columns.remote_directory.get_text(row, 0).unwrap_or_default());
        let remote_path = join_remote_path(&directory, name);
        let context = format!("cannot send {remote_path} to {}", cx.substitute(&self.step.access.server));
        if self.existing_directory.as_ref() != Some(&directory) {
            self.sftp
                .require_directory(&directory, self.step.create_remote_directory)
                .await
                .with_context(|| &context)?;
            self.existing_directory = Some(directory);
        }
        self.sftp.upload(&remote_path, file).await.with_context(|| context)
    }
}

fn require_text(column: &TextColumn, row: &Batch) -> StepResult<String> {
    match column.get_text(row, 0).filter(|text| !text.is_empty()) {
        Some(text) => Ok(text),
        None => fail!(InvalidValue, "the field {:?} is empty", column.format().field().name),
    }
}
