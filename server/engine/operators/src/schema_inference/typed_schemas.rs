//! Get fields for the steps whose source has typed columns: Parquet input, Microsoft Access input and MongoDB input.

use samovar_core::executor::get_runtime;
use samovar_io::IoContext;
use samovar_mongodb::{Collection, Query, infer_fields};
use samovar_shared::api::schema_inference::InferredSchema;
use samovar_shared::steps::common::files::FileTypeFilter;
use samovar_shared::steps::common::text::Compression;
use samovar_shared::steps::input::access_input::AccessInput;
use samovar_shared::steps::input::mongodb_input::MongoDbInput;
use samovar_shared::steps::input::parquet_input::ParquetInput;
use samovar_shared::variables::Variables;
use tokio_util::sync::CancellationToken;

use crate::common::file_list::FileList;
use crate::prelude::*;
use crate::steps::input::access_input::open_access_table;
use crate::steps::input::parquet_input::{list_parquet_files, open_parquet_file};

/// A schema, and for each field the cells of its grid row other than the name and the type.
pub struct TypedSchema {
    pub schema: InferredSchema,
    pub extra_cells: Vec<Vec<(&'static str, String)>>,
}

impl TypedSchema {
    fn from_rows(rows: impl Iterator<Item = (Field, Vec<(&'static str, String)>)>, notes: Vec<String>) -> Self {
        let (fields, extra_cells): (Vec<_>, _) = rows.unzip();
        let schema = InferredSchema {
            compression: Compression::None,
            encoding: String::new(),
            separator: String::new(),
            enclosure: String::new(),
            title_line_count: 0,
            has_header: false,
            fields: fields.into_iter().collect(),
            row_count: 0,
            is_whole_file: false,
            is_declared: true,
            notes,
        };
        Self { schema, extra_cells }
    }
}

fn get_first_file(files: &[FileUrl]) -> StepResult<&FileUrl> {
    match files.first() {
        Some(file) => Ok(file),
        None => fail!(FileNotFound, "none of the listed files was found"),
    }
}

pub fn read_parquet_schema(step: &ParquetInput, io: &IoContext, variables: &Variables) -> StepResult<TypedSchema> {
    let files = list_parquet_files(step, (io.files(), io.logger()), variables)?;
    let file = open_parquet_file(io.files(), get_first_file(&files)?)?;
    let rows = file.columns().iter().map(|column| {
        (
            column.field.clone(),
            vec![("column", column.field.name.clone()), ("parquet_type", column.type_name.to_owned())],
        )
    });
    let notes = file
        .unsupported_names()
        .iter()
        .map(|name| format!("the column {name:?} is nested or an interval, and is omitted"));
    Ok(TypedSchema::from_rows(rows, notes.collect()))
}

pub fn read_access_schema(step: &AccessInput, io: &IoContext, variables: &Variables) -> StepResult<TypedSchema> {
    let list =
        FileList::from_entries_with_access((io.files(), io.logger()), variables, &step.files, FileTypeFilter::Files)?;
    let table =
        open_access_table(io.files(), get_first_file(&list.into_checked_paths()?)?, &step.table.resolve(variables))?;
    let rows = table.list_fields().into_iter().map(|field| {
        let cells = vec![("column", field.name.clone())];
        (field, cells)
    });
    Ok(TypedSchema::from_rows(rows, Vec::new()))
}

/// Samples the result of the step's query, or the whole collection if the query depends on input rows.
pub fn sample_mongodb_schema(step: &MongoDbInput, io: &IoContext, variables: &Variables) -> StepResult<TypedSchema> {
    let mut step = step.clone();
    if step.for_each_row && [&*step.query, &*step.projection].iter().any(|text| text.contains("?{")) {
        step = MongoDbInput { query: Default::default(), projection: Default::default(), is_pipeline: false, ..step };
    }
    let query = Query::parse(&step, variables, None)?;
    let (fields, document_count) = get_runtime().block_on(async {
        let collection = Collection::connect(step.get_endpoint(), variables, io, CancellationToken::new()).await?;
        infer_fields(collection.run_query(query).await?).await
    })?;
    if fields.is_empty() {
        fail!(
            InvalidSetting,
            "the query returns no document from the collection {:?}",
            step.collection.resolve(variables)
        );
    }
    let rows = fields.into_iter().map(|field| (Field::new(field.name, field.kind), vec![("path", field.path)]));
    let mut result = TypedSchema::from_rows(rows, Vec::new());
    result.schema.is_declared = false;
    result.schema.row_count = document_count;
    Ok(result)
}
