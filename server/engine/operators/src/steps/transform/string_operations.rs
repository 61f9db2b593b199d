use samovar_compute::text_edits as edits;
use samovar_compute::text_edits::Edit;
use samovar_shared::steps::transform::string_operations::{
    Digits, LetterCase, Padding, SpecialCharacters, StringOperation, StringOperations,
};
use samovar_shared::value::count_utf16_units;

use crate::common::columns::{BoundRoute, create_reject_handler, edit_text};
use crate::prelude::*;

const MAX_PADDED_LENGTH: i32 = 1_000_000;

type Stage = Box<dyn Fn(&str, &mut String) + Send + Sync>;

impl Operator for StringOperations {
    fn get_field_access(&self) -> FieldAccess {
        FieldAccess::FORWARDING
    }

    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let Some(input) = cx.peek_input_fields().await? else { return Ok(()) };
        let fields = cx.build_output_fields(self, &input);
        let bind = |line: &StringOperation| {
            Ok((BoundRoute::new(&line.route, &input, cx)?, line.trim, build_stages(line, cx)?))
        };
        let lines: Vec<_> = self.fields.iter().map(bind).collect::<StepResult<_>>()?;
        cx.map(move |batch, rejects| {
            let mut columns = batch.columns().to_vec();
            let mut scratch = String::new();
            for (route, trim, stages) in &lines {
                let on_error = &mut create_reject_handler(rejects, "StringOperations001", route.name());
                let result = edit_text(batch.column(route.input_index), &route.format, on_error, |_, text, output| {
                    Ok(Some(run_stages(stages, trim.apply(text), output, &mut scratch)))
                })?;
                route.store_result(result, &mut columns);
            }
            Ok(Batch::new(fields.clone(), columns, batch.len()))
        })
        .await
    }
}

/// Empty text skips the remaining stages, so it is neither padded nor wrapped.
#[inline]
fn run_stages<'a>(stages: &[Stage], text: &'a str, output: &'a mut String, scratch: &mut String) -> &'a str {
    let Some((first, remaining)) = stages.split_first().filter(|_| !text.is_empty()) else { return text };
    first(text, output);
    for stage in remaining {
        if !output.is_empty() {
            std::mem::swap(output, scratch);
            output.clear();
            stage(scratch, output);
        }
    }
    output
}

fn build_stages(line: &StringOperation, cx: &StepContext) -> StepResult<Vec<Stage>> {
    let case: Option<Edit> = match line.case {
        LetterCase::None => None,
        LetterCase::Lower => Some(edits::convert_to_lowercase),
        LetterCase::Upper => Some(edits::convert_to_uppercase),
    };
    let digits: Option<Edit> = match line.digits {
        Digits::None => None,
        Digits::Only => Some(edits::retain_digits),
        Digits::Remove => Some(edits::remove_digits),
    };
    let removal: Option<Edit> = match line.remove {
        SpecialCharacters::None => None,
        SpecialCharacters::CarriageReturns => Some(edits::remove_char::<'\r'>),
        SpecialCharacters::LineFeeds => Some(edits::remove_char::<'\n'>),
        SpecialCharacters::LineEndings => Some(edits::remove_line_breaks),
        SpecialCharacters::Tabs => Some(edits::remove_char::<'\t'>),
        SpecialCharacters::Spaces => Some(edits::remove_char::<' '>),
    };
    let capitals = line.initial_capitals.then_some(edits::capitalize_words as Edit);
    let to_stage = |edit: Edit| Box::new(edit) as Stage;
    let after_padding =
        [capitals, edits::get_escape_edit(line.escape), digits, removal].into_iter().flatten().map(to_stage);
    Ok(case.map(to_stage).into_iter().chain(build_padding_stage(line, cx)?).chain(after_padding).collect())
}

/// A multi-character filler is repeated outwards from the text (Const.Lpad).
fn build_padding_stage(line: &StringOperation, cx: &StepContext) -> StepResult<Option<Stage>> {
    let filler = cx.substitute(&line.pad_character);
    let length = line.get_padded_length(cx.variables());
    let is_left = line.padding == Padding::Left;
    if length > MAX_PADDED_LENGTH {
        fail!(ResourceLimit, "Pad length: {length} is more than the limit of {MAX_PADDED_LENGTH}");
    }
    let filler_length = filler.chars().count();
    let pad = move |text: &str, output: &mut String| {
        let missing_length = (length as usize).saturating_sub(count_utf16_units(text));
        let skip_count = if is_left { missing_length.next_multiple_of(filler_length) - missing_length } else { 0 };
        output.push_str(if is_left { "" } else { text });
        output.extend(filler.chars().cycle().skip(skip_count).take(missing_length));
        output.push_str(if is_left { text } else { "" });
    };
    Ok((length > 0 && filler_length > 0).then(|| Box::new(pad) as Stage))
}
