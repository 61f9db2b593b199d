//! The JUnit XML report of `samovar test`.

use std::path::Path;
use std::time::Duration;

use anyhow::Context;
use samovar_shared::xml::escape_text;

use crate::cli::table::escape_control_characters;
use crate::service::bulk_edit::create_parent_directory;

const MAX_DIFFERENCES: usize = 50;
const MAX_DIFFERENCE_WIDTH: usize = 2000;

pub enum CaseStatus {
    Passed,
    /// With the differences.
    Failed(Vec<String>),
    Skipped,
}

pub struct CaseReport {
    /// `family/case`.
    pub name: String,
    pub duration: Duration,
    pub status: CaseStatus,
}

/// Returns the numbers of passed, failed and skipped cases.
pub fn count_statuses(reports: &[CaseReport]) -> (usize, usize, usize) {
    let failed_count = reports.iter().filter(|report| matches!(report.status, CaseStatus::Failed(_))).count();
    let skipped_count = reports.iter().filter(|report| matches!(report.status, CaseStatus::Skipped)).count();
    (reports.len() - failed_count - skipped_count, failed_count, skipped_count)
}

/// Escapes one line for an attribute or an element. XML cannot hold control characters, U+FFFE or U+FFFF.
fn escape_line(text: &str) -> String {
    let text = escape_control_characters(&console::truncate_str(text, MAX_DIFFERENCE_WIDTH, "…"));
    escape_text(&text.replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")).replace('"', "&quot;")
}

fn format_case(report: &CaseReport) -> String {
    let body = match &report.status {
        CaseStatus::Passed => String::new(),
        CaseStatus::Skipped => "<skipped/>".to_owned(),
        CaseStatus::Failed(differences) => {
            let lines: Vec<String> = differences.iter().take(MAX_DIFFERENCES).map(|line| escape_line(line)).collect();
            format!("<failure message=\"{}\">{}</failure>", lines.first().map_or("", String::as_str), lines.join("\n"))
        }
    };
    let (family, name) = report.name.split_once('/').unwrap_or(("", &report.name));
    let (family, name, seconds) = (escape_line(family), escape_line(name), report.duration.as_secs_f64());
    format!("    <testcase classname=\"{family}\" name=\"{name}\" time=\"{seconds:.3}\">{body}</testcase>\n")
}

pub fn write_report(path: &Path, reports: &[CaseReport]) -> anyhow::Result<()> {
    let (_, failed_count, skipped_count) = count_statuses(reports);
    let seconds = reports.iter().map(|report| report.duration).sum::<Duration>().as_secs_f64();
    let totals = format!("tests=\"{}\" failures=\"{failed_count}\" errors=\"0\" time=\"{seconds:.3}\"", reports.len());
    let cases: String = reports.iter().map(format_case).collect();
    let xml = format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {totals}>\n  \
         <testsuite name=\"samovar\" {totals} skipped=\"{skipped_count}\">\n{cases}  </testsuite>\n</testsuites>\n"
    );
    create_parent_directory(path)
        .and_then(|()| samovar_io::replace_file(path, xml.as_bytes()))
        .with_context(|| format!("cannot write {}", path.display()))
}
