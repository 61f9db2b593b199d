//! Finds the input rows that produced an output row. Entry point: [`trace_row`].
//!
//! A step that outputs one row for each input row is traced by position. Other supported steps are replayed, in
//! read-only mode, on their input with a tag field that identifies each row. The tags that reach the output row name
//! its sources.
//!
//! Invariant: the result is exact or absent. A replay counts only if it reproduces the output up to the traced row.

use std::sync::Arc;
use std::time::Duration;

use samovar_api::snapshots::{RowSources, TraceRequest};
use samovar_core::batch::{Batch, ColumnBuilder};
use samovar_core::error::StepResult;
use samovar_runtime::Preview;
use samovar_shared::api::rows::StreamRole;
use samovar_shared::document::{Document, Edit, Step, Target};
use samovar_shared::registry::get_step_type;
use samovar_shared::value::{Field, Value, ValueType};
use samovar_shared::xml::Element;

use super::Snapshot;
use crate::service::preview::PreviewRun;
use crate::service::rows::{RowTable, list_output_samples};
use crate::service::run_context::build_workspace_request;
use crate::service::worker::WorkerState;
use crate::service::{ServiceError, ServiceResult, run_blocking};

/// A join appends a suffix to the tag fields of its later inputs.
const TAG_FIELD: &str = "samovar_source_row";

/// Steps that keep the row order, output at most one row for each input row, and can be replayed without side effects.
const ROW_WISE_TYPES: &str = "AddXML Calculator CheckSum ConcatFields Constant CreditCardValidator Dummy \
    FieldSplitter FilterRows Formula IfNull Janino JavaFilter NullIf NumberRange RegexEval ReplaceString SelectValues \
    SetValueConstant SetValueField StringCut StringOperations SwitchCase UniqueRowsByHashSet Validator ValueMapper";
/// Like [`ROW_WISE_TYPES`], but never replayed: they reach a server, wait, or have results that vary.
const POSITIONAL_TYPES: &str = "ColumnExists CombinationLookup DBLookup DBProc Delay Delete DetectLastRow \
    DimensionLookup FieldsChangeSequence FileExists GetVariable HTTP HTTPPOST InsertUpdate RandomValue Rest Sequence \
    SystemInfo TableExists TableOutput TextFileOutput Update WriteToLog XSLT";

#[derive(Clone, Copy, PartialEq)]
enum Behavior {
    RowWise,
    Positional,
    /// Each output row derives from one input row, and the output for a prefix of the input is a prefix of the output.
    Streaming,
    /// It reads all of its input before it outputs a row.
    Blocking,
    /// A replay needs the complete input, of which the step outputs rows as it reads.
    Merging,
}

fn classify_step(type_id: &str, step: &Step) -> Option<Behavior> {
    let is_listed = |types: &str| types.split_whitespace().any(|listed_id| listed_id == type_id);
    let is_cumulative = |aggregate: &Element| aggregate.get_string("type").starts_with("CUM_");
    Some(match type_id {
        _ if is_listed(ROW_WISE_TYPES) => Behavior::RowWise,
        _ if is_listed(POSITIONAL_TYPES) => Behavior::Positional,
        // With a counter, a row also derives from its duplicates, whose tags are dropped.
        "Unique" if !step.element.get_flag("count_rows", false) => Behavior::Streaming,
        "CloneRow" | "Normaliser" | "SampleRows" | "SplitFieldToRows3" => Behavior::Streaming,
        "MemoryGroupBy" | "SortRows" => Behavior::Blocking,
        "GroupBy" if !step.element.find_all("fields/field").any(is_cumulative) => Behavior::Merging,
        "Append" | "JoinRows" | "MergeJoin" | "MultiwayMergeJoin" | "SortedMerge" | "StreamLookup" => Behavior::Merging,
        _ => return None,
    })
}

pub async fn trace_row(state: Arc<WorkerState>, request: TraceRequest) -> ServiceResult<RowSources> {
    let snapshot = state.snapshots.get_snapshot(request.snapshot_id)?;
    let output = snapshot.get_table(&request.role)?;
    let row_index = request.row_index;
    let document = snapshot.run.document();
    let step_index = document.find_step_index(&snapshot.step).filter(|_| row_index < output.get_retained_row_count());
    let Some(step_index) = step_index else {
        return Err(ServiceError::invalid_input(format!("{:?} has no row {}", snapshot.step, row_index + 1)));
    };
    let step = &document.steps()[step_index];
    let type_id = get_step_type(document, step_index).map_or("", |step_type| step_type.id());
    let build_unknown = |reason: &str| Ok(RowSources::Unknown(reason.to_owned()));
    let Some(behavior) = classify_step(type_id, step) else {
        return build_unknown("this step can combine rows in a way that Samovar cannot follow");
    };
    if !matches!(step.copies().trim(), "" | "1") || step.partitioning().is_some() {
        return build_unknown("this step runs in several copies, whose rows arrive in no fixed order");
    }
    let is_union = behavior != Behavior::Merging || type_id == "GroupBy";
    let max_input_count = if is_union {
        1
    } else if type_id == "StreamLookup" {
        2
    } else {
        usize::MAX
    };
    if snapshot.inputs.len() > max_input_count {
        return build_unknown("several hops lead to this step, and their rows arrive in no fixed order");
    }
    if let ([input], Behavior::RowWise | Behavior::Positional) = (&snapshot.inputs[..], behavior)
        && input.total_row_count == output.total_row_count
        && snapshot.is_finished
        // A validator can reject one row several times.
        && request.role != StreamRole::Rejected
    {
        return Ok(RowSources::Known(vec![(input.role.clone(), vec![row_index])]));
    }
    let has_all_input = snapshot.inputs.iter().all(RowTable::is_complete);
    match behavior {
        Behavior::Positional => {
            return build_unknown("this step dropped or rejected rows, or has not processed all of its input");
        }
        Behavior::Blocking if has_all_input => {}
        Behavior::Merging if has_all_input && snapshot.is_finished => {}
        Behavior::Blocking | Behavior::Merging => {
            return build_unknown("only a part of this step's input is in memory. Preview it with fewer rows");
        }
        Behavior::RowWise | Behavior::Streaming => {}
    }

    let document = add_tag_settings(document, step_index, type_id)?;
    let task_snapshot = snapshot.clone();
    let (mut run_request, cached_inputs) = run_blocking(move || {
        let run_request = build_workspace_request(&state.workspace, request.context, &document.to_bytes())?;
        Ok((run_request, tag_inputs(&task_snapshot).map_err(ServiceError::invalid_input)?))
    })
    .await?;
    // The limit on samples applies to all targets together, and must not end the replay before the traced row.
    let row_counts = snapshot.outputs.iter().map(|table| table.total_row_count as usize);
    run_request.max_sample_rows = match &snapshot.outputs[..] {
        [_] => row_index + 1,
        _ => row_counts.sum::<usize>() + 1,
    };
    let replay =
        PreviewRun::start(run_request, Preview { step: step.name.clone(), cached_inputs, ..Preview::default() });
    replay.wait(Duration::MAX).await;
    let role = request.role;
    run_blocking(move || {
        let samples = list_output_samples(replay.run(), &snapshot.step);
        let sample = samples
            .into_iter()
            .find(|(sample_role, _)| *sample_role == role)
            .unwrap_or_else(|| (role.clone(), Default::default()))
            .1;
        let replayed = RowTable::from_sample(replay.run(), role.clone(), sample);
        Ok(read_sources(&snapshot, snapshot.get_table(&role)?, &replayed, row_index).unwrap_or_else(|| {
            RowSources::Unknown("a replay of this step on the same input did not reproduce this row".to_owned())
        }))
    })
    .await
}

/// Edits a step that would drop the tag field so that it outputs the tags.
fn add_tag_settings(document: &Document, step_index: usize, type_id: &str) -> ServiceResult<Document> {
    let element = &document.steps()[step_index].element;
    let new_name = format!("{TAG_FIELD}_added");
    let (path, row) = match type_id {
        "GroupBy" | "MemoryGroupBy" => {
            let values = [("aggregate", new_name.as_str()), ("subject", TAG_FIELD), ("type", "CONCAT_COMMA")];
            ("fields/field", Element::with_values("field", &values))
        }
        "StreamLookup" => {
            let values = [("name", TAG_FIELD), ("rename", new_name.as_str()), ("type", "String")];
            ("lookup/value", Element::with_values("value", &values))
        }
        "SelectValues" if element.find("fields/field").is_some() => {
            ("fields/field", Element::with_values("field", &[("name", TAG_FIELD)]))
        }
        _ => return Ok(document.clone()),
    };
    let edit = Edit::InsertRow {
        target: Target::Step(step_index),
        path: path.to_owned(),
        index: usize::MAX,
        xml: row.to_xml(),
    };
    document.apply(&edit).map_err(ServiceError::invalid_input)
}

/// Returns the rows of each input by sender, with a tag field whose values are `INPUT_INDEX:ROW_INDEX`.
fn tag_inputs(snapshot: &Snapshot) -> StepResult<Vec<(String, Vec<Batch>)>> {
    let mut tagged_inputs = Vec::new();
    for (input_index, input) in snapshot.inputs.iter().enumerate() {
        let StreamRole::From(sender) = &input.role else { continue };
        let mut row_indexes = 0..;
        let mut batches = Vec::new();
        for batch in &input.batches {
            let mut tags = ColumnBuilder::new(ValueType::String, batch.len());
            for row_index in row_indexes.by_ref().take(batch.len()) {
                tags.push(&Value::String(format!("{input_index}:{row_index}").into()))?;
            }
            let mut fields = (**batch.fields()).clone();
            fields.push(Field::new(TAG_FIELD, ValueType::String));
            batches.push(batch.extend(&Arc::new(fields), [tags.finish()]));
        }
        tagged_inputs.push((sender.clone(), batches));
    }
    Ok(tagged_inputs)
}

/// Returns `None` unless `replayed` equals `output` up to `row_index`, apart from its tags.
fn read_sources(snapshot: &Snapshot, output: &RowTable, replayed: &RowTable, row_index: usize) -> Option<RowSources> {
    let (tag_columns, columns): (Vec<usize>, Vec<usize>) =
        (0..replayed.fields.len()).partition(|column| replayed.fields[*column].name.starts_with(TAG_FIELD));
    let is_same_row = |row: usize| {
        columns.iter().enumerate().all(|(output_column, column)| {
            match (output.get_value(row, output_column), replayed.get_value(row, *column)) {
                (Value::Number(original), Value::Number(copy)) => original.to_bits() == copy.to_bits(),
                (original, copy) => original == copy,
            }
        })
    };
    let has_same_shape = row_index < replayed.get_retained_row_count() && columns.len() == output.fields.len();
    if tag_columns.is_empty() || !has_same_shape || !(0..=row_index).all(is_same_row) {
        return None;
    }
    let mut sources: Vec<_> = snapshot.inputs.iter().map(|input| (input.role.clone(), Vec::new())).collect();
    for column in tag_columns {
        let tags = replayed.get_value(row_index, column);
        for tag in tags.as_str().unwrap_or_default().split(',').map(str::trim).filter(|tag| !tag.is_empty()) {
            let (input_index, source_row) = tag.split_once(':')?;
            sources.get_mut(input_index.parse::<usize>().ok()?)?.1.push(source_row.parse::<usize>().ok()?);
        }
    }
    for (_, rows) in &mut sources {
        rows.sort_unstable();
        rows.dedup();
    }
    Some(RowSources::Known(sources))
}
