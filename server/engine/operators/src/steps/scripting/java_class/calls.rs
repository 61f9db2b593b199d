//! The callbacks through which a user's class runs other files, and adds result files.

use samovar_core::error::{StepResult, fail};
use samovar_jvm::{Decoder, Encoder};
use samovar_runtime::{ExecutionContext, LoadedDocument, StepContext};
use samovar_shared::document::{Document, Kind};
use samovar_shared::settings::Choice;
use samovar_shared::steps::Callee;
use samovar_shared::steps::output::files_to_result::FileKind;

pub fn add_result_file(arguments: &mut Decoder, cx: &StepContext) -> StepResult {
    let kind = FileKind::ALL.get(arguments.read_count()?).copied().unwrap_or_default();
    let file = cx.files().resolve_url(&arguments.read_string()?)?.to_absolute();
    cx.add_result_file(&file, kind, &arguments.read_string()?);
    Ok(())
}

/// Replies with the input of the constructor of Java's `Result`.
pub async fn run_document(arguments: &mut Decoder, reply: &mut Encoder, cx: &ExecutionContext) -> StepResult {
    let file = load_document(arguments, cx)?;
    let assignments = arguments
        .read_list(|input| Ok((input.read_string()?, input.read_value()?.as_str().unwrap_or_default().to_owned())))?;
    let run = cx.start_call(cx.build_call(file, cx.build_inherited_variables(assignments, true)))?;
    let result = cx.wait_for_result(&run).await;
    let counters = result.counters;
    reply.write_bool(result.success);
    for count in [
        result.error_count,
        counters.input,
        counters.output,
        counters.read,
        counters.written,
        counters.updated,
        counters.rejected,
    ] {
        reply.write_i64(count as i64);
    }
    Ok(())
}

fn load_document(arguments: &mut Decoder, cx: &ExecutionContext) -> StepResult<LoadedDocument> {
    let kind = if arguments.read_bool()? { Kind::Job } else { Kind::Transformation };
    let path = arguments.read_string()?;
    let xml = arguments.read_string()?;
    if xml.is_empty() {
        return cx.load_document(&Callee { kind, path });
    }
    match Document::parse(xml.as_bytes()) {
        // It has no file, so its relative calls start at the caller's directory.
        Ok(document) => Ok(LoadedDocument { document, path: cx.document_path().map(Into::into).unwrap_or_default() }),
        Err(error) => fail!(MalformedInput, "the XML of the TransMeta is invalid: {error}"),
    }
}
