use std::sync::atomic::{AtomicI64, Ordering};

use samovar_formats::dbf::DbfTable;
use samovar_io::FileAccess;
use samovar_shared::steps::input::xbase_input::XBaseInput;
use samovar_shared::value::Charset;

use super::file_rows::read_input_paths;
use crate::common::documents::{Document, DocumentParser, DocumentProcessor, OutputLayout, RowCollector};
use crate::prelude::*;

impl Operator for XBaseInput {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let encoding = cx.substitute(&self.encoding);
        let charset = Charset::from_name(if encoding.is_empty() { "ISO-8859-1" } else { &encoding })?;
        cx.wait_for_start().await?;
        let paths = match self.from_step {
            true => read_input_paths(cx, &self.names_step, &self.names_field).await?,
            false => vec![cx.files().resolve_url(&cx.substitute(&self.filename))?],
        };
        let Some(first_path) = paths.first().cloned() else { return Ok(()) };
        let files = cx.files().clone();
        let read_columns =
            move || Ok(DbfTable::open(&files, &first_path, charset).in_file(&first_path)?.fields().to_vec());
        let columns = cx.run_blocking(read_columns).await?;
        let added_fields = cx.build_output_fields(self, &Fields::new());
        let fields = columns.iter().chain(added_fields.iter()).map(|field| field.clone().with_origin(cx.name()));
        let fields: Arc<Fields> = Arc::new(fields.collect());
        cx.emit(Batch::new_null(fields.clone(), 0)).await?;
        let parser = TableParser {
            step: self.clone(),
            columns,
            charset,
            files: cx.files().clone(),
            format_settings: cx.format_settings().clone(),
            next_row_number: AtomicI64::new(1),
        };
        let layout = OutputLayout { limit: self.limit, add_to_result: true, ..OutputLayout::default() };
        let mut processor = DocumentProcessor::new(fields, layout, |_| Ok(parser))?;
        for path in paths {
            if !processor.is_done() {
                processor.read_file(cx, &Batch::without_fields(1), path).await?;
            }
        }
        Ok(())
    }
}

/// Produces the columns, followed by the row number and the file's URL.
struct TableParser {
    step: XBaseInput,
    /// The columns of the first file.
    columns: Vec<Field>,
    charset: Charset,
    files: FileAccess,
    format_settings: FormatSettings,
    next_row_number: AtomicI64,
}

impl DocumentParser for TableParser {
    fn read(&self, document: &Document, rows: &mut RowCollector) -> StepResult {
        let Document::File(path, _) = document else { fail!(Internal, "a DBF table must be in a file") };
        let mut table = DbfTable::open(&self.files, path, self.charset)?;
        if !table.fields().iter().map(|field| field.kind).eq(self.columns.iter().map(|field| field.kind)) {
            fail!(IncompatibleFields, "the columns differ in number or type from those of the first file");
        }
        let url = self.step.add_filename.then(|| Value::from(path.format_url()));
        table.read_rows(&self.format_settings, &mut |values| {
            let row_number = self.next_row_number.fetch_add(1, Ordering::Relaxed);
            let row_number = self.step.has_row_number().then_some(Value::Integer(row_number));
            rows.push(values.into_iter().chain(row_number).chain(url.clone()))
        })
    }
}
