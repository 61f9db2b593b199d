use samovar_core::error::StepError;
use samovar_formats::mail::{Attachments, EmailMessage};
use samovar_io::network::mail::MailServer;
use samovar_runtime::ExecutionContext;
use samovar_shared::api::run::LogLevel;
use samovar_shared::password;
use samovar_shared::steps::utility::mail::Mail;

use crate::common::file_list::{FileList, FileSearch};
use crate::common::mail::{MailReport, attach_image, build_message_style};
use crate::prelude::*;

impl Operator for Mail {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        cx.io().require_writes("send mail")?;
        let Some(input) = cx.peek_input_fields().await? else { return Ok(()) };
        if self.use_authentication && input.find(&password::decode(&self.password_field, cx.variables())).is_none() {
            fail!(MissingField, "the field named in \"Password field\" is not in the input of this step");
        }
        let step = Arc::new(self.clone());
        let formats = Arc::new(cx.build_text_formats(&input));
        while let Some(batch) = cx.next().await? {
            // Rows are processed one at a time, so that no mail is sent after the row that fails the step.
            for batch in batch.chunks(1) {
                let mut rejects = Rejects::default();
                match send_mail(step.clone(), Row { batch: batch.clone(), formats: formats.clone() }, cx).await {
                    Ok(()) => {}
                    Err(StepError::Stopped) => return Err(StepError::Stopped),
                    Err(cause) => rejects.add(0, RowError::new("MAIL001", cx.logger().redact_failure(cause.into()))),
                }
                cx.emit_processed(ProcessedBatch::new(batch.clone(), batch, rejects)).await?;
            }
        }
        Ok(())
    }
}

struct Row {
    batch: Batch,
    formats: Arc<Vec<TextFormat>>,
}

impl Row {
    /// Returns an empty string if the value is null or `field` is empty.
    fn get_text(&self, field: &str) -> StepResult<String> {
        self.read_field(field, |format, value| Ok(format.format(&value).unwrap_or_default()))
    }

    /// Returns the value as plain digits, without the padding and separators of its mask.
    fn get_integer_text(&self, field: &str) -> StepResult<String> {
        self.read_field(field, |format, value| match format.convert(value.into_owned(), ValueType::Integer)? {
            Value::Integer(number) => Ok(number.to_string()),
            _ => Ok(String::new()),
        })
    }

    fn get_bytes(&self, field: &str) -> StepResult<Vec<u8>> {
        self.read_field(field, |format, value| match value {
            Value::Binary(bytes) => Ok(bytes.to_vec()),
            value => Ok(format.format(&value).unwrap_or_default().into_bytes()),
        })
    }

    fn read_field<T: Default>(
        &self,
        field: &str,
        convert: impl Fn(&TextFormat, Value) -> StepResult<T>,
    ) -> StepResult<T> {
        if field.is_empty() {
            return Ok(T::default());
        }
        let column_index = find_column_index(self.batch.fields(), field)?;
        convert(&self.formats[column_index], self.batch.column(column_index).get(0))
    }
}

async fn send_mail(step: Arc<Mail>, row: Row, cx: &ExecutionContext) -> StepResult {
    let mut credentials = None;
    if step.use_authentication {
        let stored_password = row.get_text(&password::decode(&step.password_field, cx.variables()))?;
        credentials = Some((row.get_text(&step.user)?, password::resolve(&stored_password, cx.variables())));
    }
    let port = row.get_integer_text(&step.port).with_context(|| "Port")?;
    let server = MailServer::new(&row.get_text(&step.server)?, &port, step.encryption.get_tls_mode(), credentials)?;
    let execution_context = cx.clone();
    let mail = cx
        .run_blocking(move || {
            build_email(&step, &row, &execution_context)?.build_message(&build_message_style(&step.style))
        })
        .await?;
    server.send_mail(cx.io().network(), &mail, cx.stop_token()).await
}

fn build_email(step: &Mail, row: &Row, cx: &ExecutionContext) -> StepResult<EmailMessage> {
    let mut report = MailReport::default();
    report.add_date(&step.style, cx.format_settings())?;
    if !step.only_text {
        report.add_contact(&row.get_text(&step.contact_person)?, &row.get_text(&step.contact_phone)?);
    }
    Ok(EmailMessage {
        sender_name: row.get_text(&step.sender_name)?,
        sender: row.get_text(&step.sender_address)?,
        to: row.get_text(&step.to)?,
        cc: row.get_text(&step.cc)?,
        bcc: row.get_text(&step.bcc)?,
        reply_to: row.get_text(&step.reply_to)?,
        subject: row.get_text(&step.subject)?,
        text: report.append_to(&row.get_text(&step.text)?, &step.style),
        attachments: collect_attachments(step, row, cx)?,
    })
}

fn collect_attachments(step: &Mail, row: &Row, cx: &ExecutionContext) -> StepResult<Attachments> {
    let mut attachments = Attachments::default();
    step.images.iter().try_for_each(|image| attach_image(&mut attachments, image, cx))?;
    if step.attach_field {
        attachments.add(&row.get_text(&step.content_name_field)?, row.get_bytes(&step.content_field)?)?;
        return Ok(attachments);
    }
    let files = list_attachment_files(step, row, cx)?;
    let total_size: u64 = files.iter().filter_map(|file| file.get_metadata().ok()).map(|metadata| metadata.size).sum();
    let zip_threshold_megabytes: u64 = cx.substitute(&step.zip_above).trim().parse().unwrap_or(0);
    let archive_name = match step.zip_files
        && (zip_threshold_megabytes == 0 || total_size > zip_threshold_megabytes.saturating_mul(1 << 20))
    {
        true if step.zip_name_in_field => Some(row.get_text(&step.zip_name_field)?),
        true => Some(cx.substitute(&step.zip_name)),
        false => None,
    };
    attachments.add_files(&files, archive_name.as_deref(), cx.files()).map(|()| attachments)
}

fn list_attachment_files(step: &Mail, row: &Row, cx: &ExecutionContext) -> StepResult<Vec<FileUrl>> {
    let (name, wildcard) = if step.files_in_fields {
        (row.get_text(&step.source_field)?, row.get_text(&step.wildcard_field)?)
    } else {
        (cx.substitute(&step.source), cx.substitute(&step.wildcard))
    };
    let mut list = FileList::default();
    let include_subdirectories = step.include_subdirectories;
    list.add(
        cx,
        FileSearch {
            wildcard: &wildcard,
            is_recursive: include_subdirectories,
            is_required: true,
            ..FileSearch::from_name(&name)
        },
    )?;
    for missing in &list.missing {
        cx.logger().write(LogLevel::Error, &format!("{missing} is not attached: it does not exist"));
    }
    Ok(list.files)
}
