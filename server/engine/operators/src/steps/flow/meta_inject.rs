use std::io::Write;

use samovar_runtime::{Input, StreamMapping};
use samovar_shared::document::Document;
use samovar_shared::editing::injection::{Assignment, InjectedValues, inject_values};
use samovar_shared::names::is_same_name;
use samovar_shared::steps::flow::injection_keys::InjectionKey;
use samovar_shared::steps::flow::meta_inject::{Injection, MetaInject};

use crate::prelude::*;

/// The maximum number of metadata rows from one step.
const MAX_METADATA_ROWS: usize = 20_000;

impl Operator for MetaInject {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let mut file = cx.load_document(&self.template.to_callee())?;
        let mut mappings = Vec::new();
        for injection in self.injections.iter().filter(|injection| !injection.field.is_empty()) {
            match resolve_mapping(injection, &file.document, cx)? {
                Ok((step_index, keys)) => mappings.extend(keys.into_iter().map(|key| (injection, step_index, key))),
                Err(reason) => log_skipped_mapping(injection, &reason, cx),
            }
        }
        let mut ports = StreamingPorts { input: None, output: &self.output_step };
        let mut sources = Vec::new();
        for (name, input) in cx.iter_inputs().map(|(name, input)| (name.to_owned(), input)).collect::<Vec<_>>() {
            if is_same_name(&name, &self.stream_from) && !self.stream_into.is_empty() {
                ports.input = Some((input, self.stream_into.clone()));
            } else {
                let is_used = mappings.iter().any(|(injection, ..)| is_same_name(&injection.source, &name));
                sources.extend(
                    read_metadata_rows(input, is_used, cx)
                        .await
                        .with_context(|| format!("{name:?}"))?
                        .map(|rows| (name, rows)),
                );
            }
        }
        cx.wait_for_start().await?;
        let mut assignments = Vec::new();
        for (injection, step_index, key) in mappings {
            let values = match sources.iter().find(|(name, _)| is_same_name(name, &injection.source)) {
                _ if injection.source.is_empty() => Some(InjectedValues::Constant(injection.field.clone())),
                Some((_, rows)) => read_column(rows, injection, cx).map(InjectedValues::Rows),
                None => None,
            };
            assignments.extend(values.map(|values| Assignment { step_index, key, values }));
        }
        file.document = inject_values(file.document, &assignments)?;
        if !self.saved_file.is_empty() {
            let mut saved_file = cx.files().write(&cx.files().resolve_url(&cx.substitute(&self.saved_file))?, false)?;
            saved_file.write_all(&file.document.to_bytes())?;
            saved_file.close()?;
        }
        if self.do_not_run {
            return Ok(());
        }
        let call = cx.build_call(file, cx.build_inherited_variables(Vec::new(), true));
        cx.run_streaming_call(call, &mut ports).await
    }
}

/// Drains `input`. Returns its rows if it has any and `is_used` is set.
async fn read_metadata_rows(input: Input, is_used: bool, cx: &mut StepContext) -> StepResult<Option<Batch>> {
    let mut batches = Vec::new();
    let mut row_count = 0;
    while let Some(batch) = cx.next_from(input).await? {
        row_count += batch.len();
        if is_used && row_count > MAX_METADATA_ROWS {
            fail!(ResourceLimit, "the step sends more than the limit of {MAX_METADATA_ROWS} metadata rows");
        }
        batches.extend(is_used.then_some(batch));
    }
    Ok((!batches.is_empty()).then(|| Batch::concat(&batches)))
}

/// Returns the template's step index and keys for `injection`, or the reason why Kettle skips the mapping.
fn resolve_mapping(
    injection: &Injection,
    template: &Document,
    cx: &StepContext,
) -> StepResult<Result<(usize, Vec<InjectionKey>), String>> {
    let Injection { target, key: key_name, source, .. } = injection;
    let Some(step_index) = template.find_step_index(target) else {
        return Ok(Err("the template has no such step".into()));
    };
    let type_id = &template.steps()[step_index].type_id;
    let Some(keys) = InjectionKey::find_all(type_id, key_name) else {
        fail!(Unsupported, "injecting {key_name} into a {type_id} step ({target:?}) is not supported");
    };
    Ok(match keys.first() {
        None => Err(format!("a {type_id} step has no such key")),
        Some(key) if source.is_empty() && key.is_legacy => {
            Err(format!("a {type_id} step takes no constant for {key_name}; send the value in a row"))
        }
        _ if !source.is_empty() && !cx.iter_inputs().any(|(name, _)| is_same_name(name, source)) => {
            Err(format!("no hop leads from {:?} to this step", source.as_str()))
        }
        _ => Ok((step_index, keys)),
    })
}

fn log_skipped_mapping(injection: &Injection, reason: &str, cx: &StepContext) {
    cx.logger()
        .notice(format!("As in Kettle, {} is not injected into {:?}: {reason}", injection.key, injection.target));
}

/// Returns the values of the source field of `injection`, if `rows` have it. Date, Timestamp and Binary become strings.
fn read_column(rows: &Batch, injection: &Injection, cx: &StepContext) -> Option<Vec<Value<'static>>> {
    let Some(index) = rows.fields().find_index(&injection.field) else {
        let reason = format!("the rows of {:?} have no field {:?}", injection.source.as_str(), injection.field);
        log_skipped_mapping(injection, &reason, cx);
        return None;
    };
    let format = TextFormat::new(&rows.fields()[index], cx.format_settings());
    let convert_value = |value: Value| match value {
        Value::Date(_) | Value::Timestamp(_) | Value::Binary(_) => format.format(&value).into(),
        other => other.into_owned(),
    };
    Some(rows.column(index).iter().map(convert_value).collect())
}

struct StreamingPorts<'a> {
    input: Option<(Input, String)>,
    output: &'a str,
}

impl StreamMapping for StreamingPorts<'_> {
    fn list_inputs(&self) -> Vec<(Input, String)> {
        self.input.iter().cloned().collect()
    }

    fn list_outputs(&self) -> Vec<String> {
        (!self.output.is_empty()).then(|| self.output.to_owned()).into_iter().collect()
    }

    fn map_input(&mut self, _: usize, batch: Batch) -> StepResult<Batch> {
        Ok(batch)
    }

    fn map_output(&mut self, _: usize, batch: Batch) -> StepResult<(Target, Batch)> {
        Ok((Target::All, batch))
    }
}
