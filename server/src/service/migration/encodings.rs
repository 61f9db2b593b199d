//! Finds the text input files that are not in the encoding in which a step reads them.

use samovar_formats::text::inference::{EncodingMismatch, find_encoding_mismatch};
use samovar_io::FileUrl;
use samovar_operators::schema_inference::list_matching_files;
use samovar_shared::api::migration::Cause;
use samovar_shared::settings::{SemanticType, SettingRef};
use samovar_shared::value::Charset;
use samovar_shared::variables::{Variables, has_variable};

use super::finding::{Finding, RunningStep, SourceFile, is_local_name, remove_sql_comments};

/// The steps and entries that fail on bytes which their encoding cannot decode.
const TEXT_READER_TYPES: [&str; 4] = ["CsvInput", "TextFileInput", "FixedInput", "SQL"];
/// Of the files that one wildcard matches, this many are read.
const MAX_FILES_PER_PATH: usize = 20;

pub(super) fn check_encodings(file: &SourceFile, variables: &Variables) -> Vec<Finding> {
    let mut findings = Vec::new();
    for step in file.steps.iter().filter(|step| TEXT_READER_TYPES.contains(&step.step_type.id())) {
        let step_encoding = step.iter_settings(SemanticType::Encoding).next();
        let step_encoding = step_encoding.map(|setting_ref| variables.substitute(&setting_ref.get_text()));
        let encoding = step_encoding.as_deref().or(variables.get("file.encoding")).unwrap_or_default();
        let Ok(charset) = Charset::from_name(encoding) else { continue };
        let remove_ignored = |bytes: &mut Vec<u8>| remove_ignored_bytes(file, step, bytes);
        for setting_ref in step.iter_settings(SemanticType::FilePath) {
            let mut urls = list_files(file, setting_ref, variables).into_iter().take(MAX_FILES_PER_PATH);
            let find_mismatch =
                |url: FileUrl| Some((find_encoding_mismatch(file.io.files(), &url, charset, &remove_ignored)?, url));
            if let Some((mismatch, url)) = urls.find_map(find_mismatch) {
                let finding = create_finding(file, (step, setting_ref), &mismatch, &url, charset);
                findings.push(if step_encoding.is_none() { finding.with_value(mismatch.encoding) } else { finding });
            }
        }
    }
    findings
}

/// Removes the comments of a SQL file, or the header line of a text file. A run accepts any bytes in those.
fn remove_ignored_bytes(file: &SourceFile, step: &RunningStep, bytes: &mut Vec<u8>) {
    if step.step_type.id() == "SQL" {
        let latin1 = Charset::ByteRange(0xff);
        *bytes = latin1.encode(&remove_sql_comments(&latin1.decode(bytes))).into_owned();
    } else if file.document.steps()[step.index].element.get_flag("header", false) {
        bytes.drain(..bytes.iter().position(|byte| matches!(byte, b'\n' | b'\r')).unwrap_or(bytes.len()));
    }
}

fn list_files(file: &SourceFile, setting_ref: &SettingRef, variables: &Variables) -> Vec<FileUrl> {
    let name = variables.substitute(&setting_ref.get_text());
    if has_variable(&name) || !is_local_name(&variables.project().path_mappings.apply(&name)) {
        return Vec::new();
    }
    let get_pattern = |setting_name| {
        setting_ref
            .resolve_name(setting_name)
            .map(|pattern| variables.substitute(&pattern.get_text()))
            .unwrap_or_default()
    };
    let urls = list_matching_files(&file.io, &name, &get_pattern("wildcard"), &get_pattern("exclude"));
    urls.unwrap_or_default().into_iter().filter(FileUrl::is_file).collect()
}

fn create_finding(
    file: &SourceFile,
    (step, setting_ref): (&RunningStep, &SettingRef),
    mismatch: &EncodingMismatch,
    url: &FileUrl,
    charset: Charset,
) -> Finding {
    let cause = if mismatch.is_malformed { Cause::Encoding } else { Cause::UnverifiedEncoding };
    let subject =
        format!("{} is read as {}, and looks like {}", url.get_file_name(), charset.name(), mismatch.encoding);
    let finding = file.create_finding(cause, (step.index, &setting_ref.get_path()), &subject, &subject);
    finding.with_reason("an input file is in another encoding")
}
