use std::sync::atomic::{AtomicI64, Ordering};

use samovar_formats::access::AccessTable;
use samovar_io::FileAccess;
use samovar_shared::steps::common::files::{FileAttribute, FileTypeFilter};
use samovar_shared::steps::input::access_input::AccessInput;

use super::file_rows::get_field_text;
use crate::common::documents::{Document, DocumentParser, DocumentProcessor, OutputLayout, RowCollector};
use crate::common::file_attributes::get_file_attribute;
use crate::common::file_list::FileList;
use crate::prelude::*;

impl Operator for AccessInput {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        cx.wait_for_start().await?;
        let input = if self.names_from_rows { cx.peek_input_fields().await? } else { Some(Arc::default()) };
        let Some(input) = input else { return Ok(()) };
        let layout = OutputLayout {
            input_indexes: (0..input.len()).collect(),
            repeated_indexes: (0..self.fields.len()).filter(|index| self.fields[*index].repeat).collect(),
            file_attributes: Some(self.file_attributes.clone()),
            limit: self.limit,
            add_to_result: self.add_to_result,
            ..OutputLayout::default()
        };
        let mut processor = DocumentProcessor::new(cx.build_output_fields(self, &input), layout, |fields| {
            Ok(TableParser {
                step: self.clone(),
                table_name: cx.substitute(&self.table),
                column_names: self.fields.iter().map(|field| cx.substitute(&field.column)).collect(),
                fields: fields.clone(),
                files: cx.files().clone(),
                format_settings: cx.format_settings().clone(),
                next_row_number: AtomicI64::new(1),
            })
        })?;
        if !self.names_from_rows {
            for path in FileList::from_entries(cx, &self.files, FileTypeFilter::Files)?.into_checked_paths()? {
                if !processor.is_done() {
                    processor.read_file(cx, &Batch::without_fields(1), path).await?;
                }
            }
            return Ok(());
        }
        while !processor.is_done()
            && let Some(batch) = cx.next().await?
        {
            for row in batch.chunks(1) {
                if !processor.is_done() {
                    let path = cx.files().resolve_url(&get_field_text(cx, &row, &self.name_field)?)?;
                    processor.read_file(cx, &row, path).await?;
                }
            }
        }
        Ok(())
    }
}

pub fn open_access_table(files: &FileAccess, path: &FileUrl, table_name: &str) -> StepResult<AccessTable> {
    AccessTable::open(files.open(path)?, table_name).in_file(path)
}

/// Produces the listed fields, followed by the file name, the table name and the row number.
struct TableParser {
    step: AccessInput,
    table_name: String,
    column_names: Vec<String>,
    fields: Fields,
    files: FileAccess,
    format_settings: FormatSettings,
    next_row_number: AtomicI64,
}

impl DocumentParser for TableParser {
    const REPEATS_EMPTY: bool = false;

    fn read(&self, document: &Document, rows: &mut RowCollector) -> StepResult {
        let Document::File(path, _) = document else { fail!(Internal, "an Access table must be in a file") };
        let mut table = open_access_table(&self.files, path, &self.table_name)?;
        let columns = Fields::from(table.list_fields());
        let mut column_indexes = Vec::new();
        let mut converters = Vec::new();
        for (name, field) in self.column_names.iter().zip(self.fields.iter()) {
            let index = find_column_index(&columns, name).with_context(|| format!("table {:?}", self.table_name))?;
            let source = if field.mask.is_empty() {
                columns[index].clone()
            } else {
                Field { kind: columns[index].kind, ..field.clone() }
            };
            converters.push(Converter::new(&Field { trim: field.trim, ..source }, field, &self.format_settings));
            column_indexes.push(index);
        }
        if self.step.number_by_file {
            self.next_row_number.store(0, Ordering::Relaxed);
        }
        let filename = self.step.add_filename.then(|| get_file_attribute(path, FileAttribute::Path));
        let table_name = self.step.add_table_name.then(|| Value::from(table.name().to_owned()));
        let mut table_row_number = 0_u64;
        table.read_rows(&column_indexes, &self.format_settings, &mut |values| {
            table_row_number += 1;
            let converted_values = values.into_iter().zip(&converters).map(|(value, converter)| {
                converter.convert(value).map_err(|cause| Box::new(cause.in_field(&converter.target().name)))
            });
            match converted_values.collect::<Result<Vec<_>, _>>() {
                Ok(values) => {
                    let row_number = self.next_row_number.fetch_add(1, Ordering::Relaxed);
                    let names = filename.iter().chain(&table_name).map(Value::as_borrowed);
                    rows.push(
                        values.into_iter().chain(names).chain(self.step.add_row_number.then_some(row_number.into())),
                    )
                }
                Err(cause) => {
                    let cause = cause.with_context(format_args!("row {table_row_number}")).in_file(path);
                    rows.reject([], RowError::new("AccessInput001", cause))
                }
            }
        })
    }
}
