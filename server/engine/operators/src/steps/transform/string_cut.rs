use samovar_shared::steps::transform::string_cut::{Cut, StringCut};
use samovar_shared::value::count_utf16_units;

use crate::common::columns::{BoundRoute, create_reject_handler, edit_text};
use crate::prelude::*;

impl Operator for StringCut {
    fn get_field_access(&self) -> FieldAccess {
        FieldAccess::FORWARDING
    }

    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let Some(input) = cx.peek_input_fields().await? else { return Ok(()) };
        let fields = cx.build_output_fields(self, &input);
        let parse_position = |text: &str| i64::from(cx.substitute(text).parse::<i32>().unwrap_or(0));
        let bind = |line: &Cut| {
            Ok((BoundRoute::new(&line.route, &input, cx)?, parse_position(&line.from), parse_position(&line.to)))
        };
        let lines: Vec<_> = self.fields.iter().map(bind).collect::<StepResult<_>>()?;
        cx.map(move |batch, rejects| {
            let mut columns = batch.columns().to_vec();
            for (route, from, to) in &lines {
                let on_error = &mut create_reject_handler(rejects, "StringCut001", route.name());
                let result = edit_text(batch.column(route.input_index), &route.format, on_error, |_, text, _| {
                    Ok(cut_text(text, *from, *to))
                })?;
                route.store_result(result, &mut columns);
            }
            Ok(Batch::new(fields.clone(), columns, batch.len()))
        })
        .await
    }
}

/// Returns `text` unchanged if `from` and `to` have different signs or are both 0.
#[inline]
fn cut_text(text: &str, from: i64, to: i64) -> Option<&str> {
    let length = count_utf16_units(text) as i64;
    let (start, end) = match (from, to) {
        _ if text.is_empty() => return Some(text),
        (0.., 0..) if from > length || to < from => return None,
        (0.., 1..) => (from, to.min(length)),
        (..0, ..0) if from < -length || from < to => return None,
        (..=0, ..0) => ((length + to).max(0), length + from),
        _ => return Some(text),
    };
    let get_offset = |position: i64| {
        if length as usize == text.len() { position as usize } else { find_byte_offset(text, position as usize) }
    };
    Some(&text[get_offset(start)..get_offset(end)])
}

/// `position` counts UTF-16 units, as in Java. Inside a surrogate pair it rounds up, so adjacent cuts lose nothing.
fn find_byte_offset(text: &str, position: usize) -> usize {
    let mut unit_count = 0;
    let is_at_position = |c: char| {
        unit_count += c.len_utf16();
        unit_count - c.len_utf16() >= position
    };
    text.find(is_at_position).unwrap_or(text.len())
}
