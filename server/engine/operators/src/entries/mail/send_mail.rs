use samovar_formats::mail::{Attachments, EmailMessage};
use samovar_io::network::mail::MailServer;
use samovar_shared::entries::mail::send_mail::SendMail;
use samovar_shared::password;

use crate::common::mail::{MailReport, attach_image, build_message_style};
use crate::entries::prelude::*;

impl Action for SendMail {
    async fn run(&self, cx: &mut EntryContext) -> StepResult<bool> {
        let credentials = self
            .use_authentication
            .then(|| (cx.substitute(&self.user), password::resolve(&self.password, cx.variables())));
        let host = cx.substitute(&self.server);
        let port = cx.substitute(&self.port);
        let server = MailServer::new(&host, &port, self.encryption.get_tls_mode(), credentials)?;
        let entry = self.clone();
        let text = build_body(self, cx)?;
        let result = cx.result.clone();
        let context = ExecutionContext::clone(cx);
        let mail = cx
            .run_blocking(move || {
                build_email(&entry, text, &result, &context)?.build_message(&build_message_style(&entry.style))
            })
            .await?;
        server.send_mail(cx.io().network(), &mail, cx.stop_token()).await.map(|()| true)
    }
}

fn build_email(entry: &SendMail, text: String, result: &RunResult, cx: &ExecutionContext) -> StepResult<EmailMessage> {
    let mut attachments = Attachments::default();
    if entry.attach_files {
        let selected_files =
            result.files.iter().filter(|(path, file)| entry.kinds.contains(&file.kind) && path.is_file());
        let files: Vec<_> = selected_files.map(|(path, _)| path.clone()).collect();
        attachments.add_files(
            &files,
            entry.zip_files.then(|| cx.substitute(&entry.zip_name)).as_deref(),
            cx.files(),
        )?;
    }
    for image in entry.images.iter().filter(|image| text.contains(&format!("cid:{}", cx.substitute(&image.content_id))))
    {
        attach_image(&mut attachments, image, cx)?;
    }
    let [sender_name, sender, to, cc, bcc, reply_to, subject] =
        [&entry.sender_name, &entry.sender_address, &entry.to, &entry.cc, &entry.bcc, &entry.reply_to, &entry.subject]
            .map(|setting| cx.substitute(setting));
    Ok(EmailMessage { sender_name, sender, to, cc, bcc, reply_to, subject, text, attachments })
}

fn build_body(entry: &SendMail, cx: &EntryContext) -> StepResult<String> {
    let mut text = cx.substitute(&entry.text);
    let mut report = MailReport::default();
    let job = cx.document().name();
    if entry.only_text {
        report.add_date(&entry.style, cx.format_settings())?;
        return Ok(report.append_to(&text, &entry.style));
    }
    // Kettle preserves the line breaks of an HTML body only when a report follows it.
    if entry.style.html {
        text = text.replace('\n', "<br>\n");
    }
    let directory = Some(cx.document().root().get_string("directory")).filter(|directory| !directory.is_empty());
    let names =
        [("JobName", job.clone()), ("Directory", directory.unwrap_or("/".into())), ("JobEntry", cx.name().into())];
    report.add_section("Job:", names.map(|(label, name)| format!("{label:10} : {name}")));
    report.add_date(&entry.style, cx.format_settings())?;
    let result = &cx.result;
    let counters = &cx.result.counters;
    let statistics = [
        ("Job entry Nr", result.entry_number.to_string()),
        ("Errors", result.error_count.to_string()),
        ("Lines read", counters.read.to_string()),
        ("Lines written", counters.written.to_string()),
        ("Lines input", counters.input.to_string()),
        ("Lines output", counters.output.to_string()),
        ("Lines updated", counters.updated.to_string()),
        ("Lines rejected", counters.rejected.to_string()),
        ("Script exist status", result.exit_status.to_string()),
        ("Result", result.success.to_string()),
    ];
    report.add_section("Previous results:", statistics.map(|(label, number)| format!("{label:20} : {number}")));
    report.add_contact(&cx.substitute(&entry.contact_person), &cx.substitute(&entry.contact_phone));
    let executed_entries =
        cx.list_entry_results().into_iter().map(|(name, success)| format!("{job} : {name} : result=[{success}]"));
    report.add_section("Path to this job entry:", executed_entries);
    Ok(report.append_to(&text, &entry.style))
}
