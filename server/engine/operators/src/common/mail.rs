//! Applies the settings that the Mail step and the Mail entry share.

use samovar_formats::mail::{Attachments, MessageStyle};
use samovar_formats::text::format_current_time;
use samovar_runtime::ExecutionContext;
use samovar_shared::api::run::LogLevel;
use samovar_shared::settings::Choice;
use samovar_shared::steps::utility::mail::{Image, MessageOptions, Priority};

use crate::prelude::*;

pub fn build_message_style(options: &MessageOptions) -> MessageStyle {
    let headers = if options.set_priority { get_priority_headers(options).into() } else { Vec::new() };
    MessageStyle { is_html: options.html, headers }
}

/// The priority numbers are Kettle's, although mail clients treat 3 as normal.
fn get_priority_headers(style: &MessageOptions) -> [(&'static str, &'static str); 3] {
    let priority = match style.priority {
        Priority::High => "1",
        Priority::Normal => "2",
        Priority::Low => "3",
    };
    [("X-Priority", priority), ("Importance", style.importance.code()), ("Sensitivity", style.sensitivity.code())]
}

/// As in Kettle, a missing image is logged, and the message is sent without it.
pub fn attach_image(attachments: &mut Attachments, image: &Image, cx: &ExecutionContext) -> StepResult {
    let path = cx.files().resolve_url(&cx.substitute(&image.file))?;
    if !path.try_is_file()? {
        cx.logger().write(LogLevel::Error, &format!("The image {path} is skipped: it is not a file"));
        return Ok(());
    }
    attachments.add_image(&cx.substitute(&image.content_id), &path, cx.files())
}

/// The text that Kettle appends to the message body. It uses Kettle's wording, since mail filters may match it.
#[derive(Default)]
pub struct MailReport(String);

impl MailReport {
    pub fn add_section(&mut self, title: &str, lines: impl IntoIterator<Item = String>) {
        self.0 += &format!("{title}\n{}\n", "-".repeat(title.len()));
        self.0.extend(lines.into_iter().map(|line| line + "\n"));
        self.0 += "\n";
    }

    pub fn add_date(&mut self, style: &MessageOptions, format_settings: &FormatSettings) -> StepResult {
        if style.include_date {
            let now = format_current_time(format_settings, Some("yyyy/MM/dd HH:mm:ss.SSS"), false, false)?;
            self.0 += &format!("Message date: {now}\n\n");
        }
        Ok(())
    }

    pub fn add_contact(&mut self, person: &str, phone: &str) {
        if !person.is_empty() || !phone.is_empty() {
            let lines = [format!("Person to contact : {person}"), format!("Telephone number  : {phone}")];
            self.add_section("Contact information :", lines);
        }
    }

    pub fn append_to(self, text: &str, style: &MessageOptions) -> String {
        let report =
            if style.html { samovar_shared::xml::escape_text(&self.0).replace('\n', "<br>\n") } else { self.0 };
        if text.is_empty() { report } else { format!("{text}\n\n{report}") }
    }
}
