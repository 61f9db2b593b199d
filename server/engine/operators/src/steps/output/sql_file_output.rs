use samovar_database::Definitions;
use samovar_formats::text::append_extension;
use samovar_io::run_blocking_in_place;
use samovar_runtime::Counter;
use samovar_shared::dialect::{KeyColumns, SqlGenerator};
use samovar_shared::steps::output::sql_file_output::SqlFileOutput;
use samovar_shared::value::Charset;

use super::sql_literals::LiteralFormat;
use crate::common::output::{OutputReservation, TextFile, build_file_stem};
use crate::prelude::*;

impl Operator for SqlFileOutput {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let definition = Definitions::read(cx.document(), cx.variables())?.get_by_name(&self.connection)?;
        let generator = definition.connection.create_sql_generator(cx.variables());
        let table = cx.substitute(&self.table);
        if table.is_empty() {
            fail!(InvalidSetting, "Table is empty");
        }
        let table = generator.qualify_name(&cx.substitute(&self.schema), &table);
        let charset = cx.resolve_charset(&self.encoding)?;
        cx.set_validates_all_fields(true);
        if self.defer_creation && cx.peek_input_fields().await?.is_none() {
            return Ok(());
        }
        let mut script = Script { file: open_part(self, cx, charset, 0)?, charset, part_index: 0, statement_count: 0 };
        if let Some(input) = cx.peek_input_fields().await? {
            script.file.write(&build_preamble(self, &generator, &table, &input))?;
            let format = Arc::new(InsertFormat::new(self, &generator, &table, &input, cx)?);
            let mut row_offset = 0;
            while let Some(batch) = cx.next().await? {
                let (format, rows) = (format.clone(), batch.clone());
                let (statements, rejects) = cx.run_blocking(move || Ok(format.format_rows(&rows))).await?;
                let row_count = batch.len() as u64;
                let (valid_rows, error) = cx.reject_input_rows(batch, rejects, row_offset).await?;
                row_offset += row_count;
                run_blocking_in_place(|| script.write_statements(self, cx, &statements[..valid_rows.len()]))?;
                cx.add_to_counter(Counter::Output, valid_rows.len());
                cx.emit(valid_rows).await?;
                error.map_or(Ok(()), Err)?;
            }
        }
        cx.run_blocking(move || script.file.close()).await
    }
}

fn open_part(step: &SqlFileOutput, cx: &StepContext, charset: Charset, part_index: usize) -> StepResult<TextFile> {
    let stem = build_file_stem(cx, &step.file, &step.suffixes, None)?;
    let stem = if step.split_every > 0 { format!("{stem}_{part_index}") } else { stem };
    let path = cx.files().resolve_url(&append_extension(stem, &cx.substitute(&step.extension)))?;
    if step.create_parent_directory {
        cx.files().create_parent_directory(&path)?;
    }
    let has_content = step.append && path.get_metadata().is_ok_and(|metadata| metadata.size > 0);
    let charset = if has_content { charset.split_bom().1 } else { charset };
    TextFile::open(cx, OutputReservation::new(cx, &path, step.add_to_result)?, charset, step.append, None)
}

fn build_preamble(step: &SqlFileOutput, generator: &SqlGenerator, table: &str, fields: &Fields) -> String {
    let create = step.creates_table.then(|| generator.build_create_table(table, fields, KeyColumns::default()) + "\n");
    let truncate = generator.dialect.truncate_table.expand(&[("table", table)]).filter(|_| step.truncates_table);
    create.into_iter().chain(truncate).map(|statement| statement + ";\n\n").collect()
}

/// The numbered files that the statements are split into.
struct Script {
    file: TextFile,
    charset: Charset,
    part_index: usize,
    statement_count: usize,
}

impl Script {
    fn write_statements(&mut self, step: &SqlFileOutput, cx: &StepContext, statements: &[String]) -> StepResult {
        let split_every = usize::try_from(step.split_every).unwrap_or(0);
        for statement in statements {
            self.statement_count += 1;
            if self.statement_count > 1 && self.statement_count.is_multiple_of(split_every) {
                self.part_index += 1;
                let next_file = open_part(step, cx, self.charset, self.part_index)?;
                std::mem::replace(&mut self.file, next_file).close()?;
            }
            self.file.write(statement)?;
        }
        Ok(())
    }
}

struct InsertFormat {
    /// The statement up to its first value.
    prefix: String,
    suffix: &'static str,
    literal_formats: Vec<LiteralFormat>,
    charset: Charset,
}

impl InsertFormat {
    fn new(
        step: &SqlFileOutput,
        generator: &SqlGenerator,
        table: &str,
        fields: &Fields,
        cx: &StepContext,
    ) -> StepResult<Self> {
        let columns: Vec<_> = fields.iter_names().map(|name| generator.quote_identifier(name)).collect();
        let build_format = |field| LiteralFormat::new(field, &step.date_format, generator.dialect, cx);
        Ok(Self {
            prefix: format!("INSERT INTO {table}({}) VALUES (", columns.join(", ")),
            suffix: if step.ends_lines { ");\n" } else { ");" },
            literal_formats: fields.iter().map(build_format).collect::<StepResult<_>>()?,
            charset: cx.resolve_charset(&step.encoding)?,
        })
    }

    /// Returns the statements of the valid rows, and the errors of the others.
    fn format_rows(&self, batch: &Batch) -> (Vec<String>, Rejects) {
        let mut rejects = Rejects::default();
        let format_row =
            |row| self.format_row(batch, row).map_err(|cause| rejects.add(row, RowError::new("SFO001", cause))).ok();
        ((0..batch.len()).filter_map(format_row).collect(), rejects)
    }

    fn format_row(&self, batch: &Batch, row: usize) -> Result<String, ValueError> {
        let mut statement = self.prefix.clone();
        for (index, (format, value)) in self.literal_formats.iter().zip(batch.iter_row(row)).enumerate() {
            let to_row_error = |cause: ValueError| ValueError::new(cause.in_field(&batch.fields()[index].name));
            let literal = format.format_literal(&value).map_err(to_row_error)?;
            if let Some(character) = self.charset.find_unmappable(&literal) {
                let message = format!("{} cannot encode {character:?}; set Encoding to UTF-8", self.charset.name());
                return Err(to_row_error(ValueError::new(message)));
            }
            statement.extend([if index > 0 { "," } else { "" }, &literal]);
        }
        Ok(statement + self.suffix)
    }
}
