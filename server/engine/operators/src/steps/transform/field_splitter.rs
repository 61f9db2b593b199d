use std::borrow::Cow;

use samovar_core::batch::ColumnBuilder;
use samovar_shared::steps::transform::field_splitter::FieldSplitter;

use crate::common::columns::{create_reject_handler, find_string_column_index};
use crate::prelude::*;

impl Operator for FieldSplitter {
    fn get_field_access(&self) -> FieldAccess {
        FieldAccess::FORWARDING
    }

    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let Some(input) = cx.peek_input_fields().await? else { return Ok(()) };
        let column_index = find_string_column_index(&input, &self.field)?;
        let fields = cx.build_output_fields(self, &input);
        let source_format = TextFormat::new(&input[column_index], cx.format_settings());
        let formats = cx.build_text_formats(&fields);
        let splitter = Splitter {
            delimiter: cx.substitute(&self.delimiter),
            enclosure: cx.substitute(&self.enclosure),
            removes_enclosure: cx.variables().is_enabled("KETTLE_SPLIT_FIELDS_REMOVE_ENCLOSURE"),
        };
        let lines = self.parts.clone();
        let is_matched_by_id = lines.first().is_some_and(|line| !line.id.is_empty());
        cx.map(move |batch, rejects| {
            let mut builders: Vec<_> =
                lines.iter().map(|line| ColumnBuilder::new(line.piece.format.kind, batch.len())).collect();
            let values: Vec<_> = batch.column(column_index).iter().collect();
            let texts: Vec<_> = values.iter().map(|value| source_format.to_text(value)).collect();
            let mut parts = Vec::new();
            for (row, text) in texts.iter().enumerate() {
                parts.clear();
                text.iter().for_each(|text| splitter.split(text, &mut parts));
                for (index, (line, column)) in lines.iter().zip(&mut builders).enumerate() {
                    let part = match is_matched_by_id {
                        true => parts.iter().find(|part| part.starts_with(&line.id)),
                        false => parts.get(index),
                    };
                    let part =
                        part.map(|part| &part[if is_matched_by_id && line.remove_id { line.id.len() } else { 0 }..]);
                    let piece = &line.piece;
                    let format = &formats[column_index + index];
                    let part = part.filter(|part| !format.format_settings().is_null(&(*part).into()));
                    let value = format.parse_cell(part, &piece.null_if, &piece.if_null, piece.trim);
                    column.push(
                        &value
                            .map_err(|cause| create_reject_handler(rejects, "", &piece.name)(row, cause))
                            .unwrap_or_default(),
                    )?;
                }
            }
            let mut columns = batch.columns().to_vec();
            columns.splice(column_index..=column_index, builders.iter_mut().map(ColumnBuilder::finish));
            Ok(Batch::new(fields.clone(), columns, batch.len()))
        })
        .await
    }
}

struct Splitter {
    delimiter: String,
    enclosure: String,
    removes_enclosure: bool,
}

impl Splitter {
    fn split<'a>(&self, text: &'a str, parts: &mut Vec<Cow<'a, str>>) {
        match self.delimiter.chars().next() {
            None => parts.push(text.into()),
            Some(_) if !self.enclosure.is_empty() && text.contains(&self.enclosure) => self.split_enclosed(text, parts),
            Some(delimiter_char) if delimiter_char.len_utf8() == self.delimiter.len() => {
                parts.extend(text.split(delimiter_char).map(Cow::from))
            }
            Some(_) => parts.extend(text.split(&self.delimiter).map(Cow::from)),
        }
        // Java's `split` drops empty parts at the end.
        while parts.len() > 1 && parts.pop_if(|part| part.is_empty()).is_some() {}
    }

    /// A segment with an odd number of enclosures opens or closes a part, and one with more than two always ends it
    /// (Const.splitString).
    fn split_enclosed<'a>(&self, text: &'a str, parts: &mut Vec<Cow<'a, str>>) {
        let mut start = 0;
        let mut next_offset = 0;
        let mut is_open = false;
        for segment in text.split(&self.delimiter) {
            let enclosure_count = segment.matches(&self.enclosure).count();
            let end = next_offset + segment.len();
            is_open = enclosure_count <= 2 && is_open != (enclosure_count % 2 == 1);
            next_offset = end + self.delimiter.len();
            if !is_open {
                parts.push(self.strip_enclosure(&text[start..end]));
                start = next_offset;
            }
        }
        // An enclosure that is never closed is plain text, like the apostrophe in O'Neil. Kettle drops the rest.
        if is_open {
            parts.extend(text[start..].split(&self.delimiter).map(Cow::from));
        }
    }

    fn strip_enclosure<'a>(&self, part: &'a str) -> Cow<'a, str> {
        let outer = part.split_once(&self.enclosure).filter(|_| self.removes_enclosure);
        match outer.and_then(|(before, rest)| Some((before, rest.rsplit_once(&self.enclosure)?))) {
            Some((before, (inside, after))) => [before, inside, after].concat().into(),
            None => part.into(),
        }
    }
}
