//! Sends the inserts, updates and index changes of MongoDB output.
//!
//! Invariants: writes are applied in row order, and none follows a rejected row until the caller has handled that row.
//! A request is repeated only if no server can have applied it.

use std::time::Duration;

use mongodb::bson::{Bson, Document, doc};
use mongodb::error::{Error, ErrorKind};
use samovar_core::batch::Batch;
use samovar_core::error::{StepError, StepResult, fail};
use samovar_shared::error::{ErrorCode, Failure};
use samovar_shared::steps::output::mongodb_output::{ModifierPolicy, MongoDbOutput, MongoIndex};
use samovar_shared::value::{Fields, FormatSettings};
use samovar_shared::variables::Variables;

use crate::collection::{Collection, convert_error, parse_timeout};
use crate::documents::{DocumentLayout, to_dot_notation};

/// The server's limit for a document, which also applies to the documents of a request together.
const MAX_DOCUMENT_BYTES: usize = 16 << 20;
const MAX_STATEMENT_COUNT: usize = 100_000;
/// The size of an array element's type and index.
const ELEMENT_OVERHEAD_BYTES: usize = 8;

const UNAUTHORIZED: i32 = 13;
const NAMESPACE_NOT_FOUND: i32 = 26;
const INDEX_NOT_FOUND: i32 = 27;
const NAMESPACE_EXISTS: i32 = 48;
const NOT_WRITABLE_PRIMARY: i32 = 10107;

pub struct WriteOptions {
    pub batch_size: usize,
    pub retry_count: u32,
    pub retry_delay: Duration,
}

/// The result of one request.
pub struct WriteProgress {
    /// The number of rows that were processed, including a rejected one.
    pub row_count: usize,
    /// The error of the last of those rows.
    pub rejection: Option<Failure>,
}

pub struct DocumentWriter {
    step: MongoDbOutput,
    /// `None` in a preview, which builds the documents and discards them.
    collection: Option<Collection>,
    layout: Option<DocumentLayout>,
    write_concern: Document,
    options: WriteOptions,
}

fn get_error_code(error: &Error) -> Option<i32> {
    if let ErrorKind::Command(cause) = &*error.kind { Some(cause.code) } else { None }
}

impl DocumentWriter {
    /// Creates the collection if it does not exist.
    pub async fn open(
        step: &MongoDbOutput,
        collection: Option<Collection>,
        variables: &Variables,
        options: WriteOptions,
    ) -> StepResult<Self> {
        let mut write_concern = Document::new();
        let members = step.write_concern.resolve(variables).trim().to_owned();
        if !members.is_empty() {
            write_concern.insert("w", members.parse().map_or_else(|_| Bson::from(&members), Bson::Int32));
        }
        if let Some(timeout) = parse_timeout("Write timeout", &step.write_timeout.resolve(variables))? {
            write_concern.insert("wtimeout", timeout.as_millis() as i64);
        }
        if step.journaled_writes {
            write_concern.insert("j", true);
        }
        step.indexes.iter().try_for_each(|index| parse_index_keys(index).map(drop))?;
        let writer = Self { step: step.clone(), collection, layout: None, write_concern, options };
        // A user may have the right to write a collection without the right to create it.
        writer.run_command("create", Document::new(), &[NAMESPACE_EXISTS, UNAUTHORIZED], 0).await?;
        Ok(writer)
    }

    /// Must precede [`Self::write_rows`].
    pub fn bind_fields(
        &mut self,
        input: &Fields,
        variables: &Variables,
        format_settings: &FormatSettings,
    ) -> StepResult {
        self.layout = Some(DocumentLayout::new(&self.step, input, variables, format_settings)?);
        Ok(())
    }

    pub async fn delete_all(&self) -> StepResult {
        let arguments = doc! { "deletes": [{ "q": {}, "limit": 0 }] };
        match find_write_error(&self.run_command("delete", arguments, &[], self.options.retry_count).await?) {
            Some((_, failure)) => Err(failure.into()),
            None => Ok(()),
        }
    }

    /// Writes a prefix of `rows`, which must not be empty, in one request.
    pub async fn write_rows(&self, rows: &Batch) -> StepResult<WriteProgress> {
        let layout = self.layout.as_ref().expect("bind_fields precedes write_rows");
        // A lookup must see the writes of the preceding rows.
        let max_count = if layout.needs_lookup { 1 } else { self.options.batch_size.clamp(1, MAX_STATEMENT_COUNT) };
        let mut progress = WriteProgress { row_count: 0, rejection: None };
        let mut statements = Vec::new();
        let mut row_indexes = Vec::new();
        let mut total_bytes = 0;
        while progress.row_count < rows.len() && statements.len() < max_count && progress.rejection.is_none() {
            match self.build_statement(layout, rows, progress.row_count).await? {
                Ok(Some((statement, byte_count))) => {
                    total_bytes += byte_count + ELEMENT_OVERHEAD_BYTES;
                    if total_bytes > MAX_DOCUMENT_BYTES && !statements.is_empty() {
                        break;
                    }
                    statements.push(statement);
                    row_indexes.push(progress.row_count);
                }
                Ok(None) => {}
                Err(cause) => progress.rejection = Some(cause.into()),
            }
            progress.row_count += 1;
        }
        if statements.is_empty() {
            return Ok(progress);
        }
        let (command, list_name) = if layout.is_update() { ("update", "updates") } else { ("insert", "documents") };
        let arguments = doc! { list_name: statements, "ordered": true };
        let response = self.run_command(command, arguments, &[], self.options.retry_count).await?;
        if let Some((index, failure)) = find_write_error(&response) {
            progress = WriteProgress {
                row_count: row_indexes[index.min(row_indexes.len() - 1)] + 1,
                rejection: Some(failure),
            };
        }
        Ok(progress)
    }

    /// Returns the statement and its size, or `None` for a row without values. The inner error rejects the row.
    async fn build_statement(
        &self,
        layout: &DocumentLayout,
        rows: &Batch,
        row: usize,
    ) -> StepResult<StepResult<Option<(Document, usize)>>> {
        let filter = match layout.build_filter(rows, row) {
            Ok(None) if layout.is_update() => return Ok(Ok(None)),
            Ok(filter) => filter,
            Err(cause) => return Ok(Err(cause)),
        };
        let mut excluded_policy = None;
        if let Some(filter) = filter.as_ref().filter(|_| layout.needs_lookup) {
            let has_match = self.has_match(filter).await?;
            excluded_policy = Some(if has_match { ModifierPolicy::Insert } else { ModifierPolicy::Update });
        }
        let complete_statement = |body: Document| {
            let statement = match filter {
                Some(filter) => {
                    doc! { "q": filter, "u": body, "upsert": self.step.upsert, "multi": self.step.update_all }
                }
                None => body,
            };
            match statement.to_vec().map(|bytes| bytes.len()) {
                Ok(byte_count) if byte_count <= MAX_DOCUMENT_BYTES => Ok((statement, byte_count)),
                Ok(byte_count) => fail!(ResourceLimit, "the document has {byte_count} bytes; MongoDB's limit is 16 MB"),
                Err(error) => fail!(InvalidValue, "the document is not valid BSON: {error}"),
            }
        };
        Ok(layout.build_body(rows, row, excluded_policy).and_then(|body| body.map(complete_statement).transpose()))
    }

    async fn has_match(&self, filter: &Document) -> StepResult<bool> {
        let Some(collection) = &self.collection else { return Ok(false) };
        let command = doc! { "count": &collection.name, "query": filter, "limit": 1 };
        let response = collection.run_write_command(command).await?.map_err(convert_error)?;
        Ok(response.get("n").is_some_and(|count| count.as_i32() != Some(0) && count.as_i64() != Some(0)))
    }

    pub async fn apply_indexes(&self) -> StepResult {
        for index in &self.step.indexes {
            let keys = parse_index_keys(index)?;
            let retry_count = self.options.retry_count;
            if index.drop {
                let ignored_codes = [NAMESPACE_NOT_FOUND, INDEX_NOT_FOUND];
                self.run_command("dropIndexes", doc! { "index": keys }, &ignored_codes, retry_count).await?;
            } else {
                let name =
                    keys.iter().map(|(path, direction)| format!("{path}_{direction}")).collect::<Vec<_>>().join("_");
                let definition = doc! { "key": keys, "name": name, "unique": index.unique, "sparse": index.sparse };
                self.run_command("createIndexes", doc! { "indexes": [definition] }, &[], retry_count).await?;
            }
        }
        Ok(())
    }

    /// Returns an empty response in a preview, and for an error with one of `ignored_codes`.
    async fn run_command(
        &self,
        name: &str,
        arguments: Document,
        ignored_codes: &[i32],
        mut retry_count: u32,
    ) -> StepResult<Document> {
        let Some(collection) = &self.collection else { return Ok(Document::new()) };
        let mut command = doc! { name: &collection.name };
        command.extend(arguments);
        if !self.write_concern.is_empty() {
            command.insert("writeConcern", self.write_concern.clone());
        }
        loop {
            let error = match collection.run_write_command(command.clone()).await? {
                Ok(response) => return check_write_concern(response),
                Err(error) => error,
            };
            let code = get_error_code(&error);
            if code.is_some_and(|code| ignored_codes.contains(&code)) {
                return Ok(Document::new());
            }
            let is_unapplied =
                code == Some(NOT_WRITABLE_PRIMARY) || matches!(*error.kind, ErrorKind::ServerSelection { .. });
            if !is_unapplied || retry_count == 0 {
                return Err(convert_error(error));
            }
            retry_count -= 1;
            let delay = self.options.retry_delay;
            collection.io.logger().notice(format!("{}; retrying in {} s", convert_error(error), delay.as_secs()));
            collection
                .waiter
                .stop_token
                .run_until_cancelled(tokio::time::sleep(delay))
                .await
                .ok_or(StepError::Stopped)?;
        }
    }
}

fn check_write_concern(response: Document) -> StepResult<Document> {
    if let Ok(error) = response.get_document("writeConcernError") {
        fail!(Request, "MongoDB did not meet the write concern: {}", error.get_str("errmsg").unwrap_or_default());
    }
    Ok(response)
}

/// Returns the index of the rejected statement, and its error.
fn find_write_error(response: &Document) -> Option<(usize, Failure)> {
    let error = response.get_array("writeErrors").ok()?.first()?.as_document()?;
    let message = format!("MongoDB: {}", error.get_str("errmsg").unwrap_or_default());
    Some((error.get_i32("index").unwrap_or(0) as usize, Failure::new(ErrorCode::Request, message)))
}

fn parse_index_keys(index: &MongoIndex) -> StepResult<Document> {
    let mut keys = Document::new();
    for key in index.keys.split(',') {
        let (path, direction) = key.split_once(':').unwrap_or((key, "1"));
        match direction.trim().parse::<i32>() {
            Ok(direction) if !path.trim().is_empty() => keys.insert(to_dot_notation(path.trim()), direction),
            _ => fail!(InvalidSetting, "the index key {key:?} is not a path with an optional :1 or :-1"),
        };
    }
    Ok(keys)
}
