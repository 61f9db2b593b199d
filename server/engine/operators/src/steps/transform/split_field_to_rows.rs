use std::ops::Range;

use arrow_array::builder::StringViewBuilder;
use memchr::memmem::Finder;
use samovar_compute::java_regex;
use samovar_compute::java_regex::JavaRegex;
use samovar_compute::relational::build_integer_column;
use samovar_shared::steps::transform::split_field_to_rows::SplitFieldToRows;

use crate::prelude::*;

impl Operator for SplitFieldToRows {
    fn get_field_access(&self) -> FieldAccess {
        FieldAccess::FORWARDING
    }

    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let text = self.delimiter.resolve(cx.variables());
        let delimiter = if self.is_regex {
            Delimiter::Regex(java_regex::compile_partial_match(&text)?.into())
        } else {
            Delimiter::Text(Finder::new(&text).into_owned().into())
        };
        let Some(input) = cx.peek_input_fields().await? else { return Ok(()) };
        let column_index = find_column_index(&input, &self.field.resolve(cx.variables()))?;
        if input[column_index].kind != ValueType::String {
            fail!(
                IncompatibleFields,
                "{:?} is of the type {}; only a String can be split",
                input[column_index].name,
                input[column_index].kind
            );
        }
        let format = TextFormat::new(&input[column_index], cx.format_settings());
        let output = cx.build_output_fields(self, &input);

        let mut number = 0;
        while let Some(batch) = cx.next().await? {
            let mut pieces = StringViewBuilder::new();
            let mut input_rows = Vec::new();
            let mut numbers = Vec::new();
            for row in 0..batch.len() {
                let value = batch.column(column_index).get(row);
                number = if self.resets_number { 0 } else { number };
                delimiter.split(&format.to_text(&value).unwrap_or_default(), |piece| {
                    number += 1;
                    pieces.append_value(piece);
                    input_rows.push(row as u32);
                    numbers.push(number);
                })?;
                if input_rows.len() >= cx.batch_rows() || row + 1 == batch.len() {
                    let numbers = build_integer_column(std::mem::take(&mut numbers));
                    let added_columns = [Values::String(pieces.finish()).into()]
                        .into_iter()
                        .chain(self.numbers_rows.then_some(numbers));
                    cx.emit(batch.take(&std::mem::take(&mut input_rows).into()).extend(&output, added_columns)).await?;
                }
            }
        }
        Ok(())
    }
}

enum Delimiter {
    Text(Box<Finder<'static>>),
    Regex(Box<JavaRegex>),
}

impl Delimiter {
    #[inline]
    fn find(&self, text: &str, search_start: usize) -> StepResult<Option<Range<usize>>> {
        match self {
            Self::Text(finder) => Ok(finder
                .find(&text.as_bytes()[search_start..])
                .map(|offset| search_start + offset..search_start + offset + finder.needle().len())),
            Self::Regex(regex) => Ok(regex.find(text, search_start)?),
        }
    }

    /// Splits like Java's `split` with no limit: only an empty match at offset 0 produces no piece.
    fn split(&self, text: &str, mut on_piece: impl FnMut(&str)) -> StepResult {
        let mut start = 0;
        let mut search_start = 0;
        while search_start <= text.len()
            && let Some(delimiter_range) = self.find(text, search_start)?
        {
            if delimiter_range.end > 0 {
                on_piece(&text[start..delimiter_range.start]);
            }
            start = delimiter_range.end;
            search_start = start
                + if delimiter_range.is_empty() { text[start..].chars().next().map_or(1, char::len_utf8) } else { 0 };
        }
        on_piece(&text[start..]);
        Ok(())
    }
}
