//! Routes rejected rows to the error hop, and enforces the error thresholds.

use std::sync::Arc;

use samovar_core::batch::{Batch, BatchBuilder};
use samovar_core::error::{StepError, StepResult};
use samovar_core::rejects::{Rejects, RowError};
use samovar_shared::error::{ErrorCode, Failure};
use samovar_shared::value::{Field, Fields, Value, ValueType};

/// A step's error handling, with variables resolved.
#[derive(Clone, Default)]
pub(crate) struct ErrorRules {
    /// The names of the fields that are added to a rejected row. An empty name omits the field.
    pub count_field: String,
    pub description_field: String,
    pub fields_field: String,
    pub codes_field: String,
    pub max_errors: u64,
    pub max_percent: u64,
    pub min_rows: u64,
}

impl ErrorRules {
    /// Returns the fields of rejected rows: `input`, followed by the error fields.
    pub fn build_error_fields(&self, input: &Fields) -> Fields {
        let count_field = Field { length: 3, ..Field::new(&self.count_field, ValueType::Integer) };
        let text_fields = [&self.description_field, &self.fields_field, &self.codes_field]
            .map(|name| Field::new(name, ValueType::String));
        let added_fields = [count_field].into_iter().chain(text_fields).filter(|field| !field.name.is_empty());
        input.iter().cloned().chain(added_fields).collect()
    }
}

/// Decides, from row positions only, which invalid rows go to the error hop and which one fails the step.
pub(crate) struct ErrorThresholdPolicy {
    rules: Option<ErrorRules>,
    /// The percentage is relative to the rows read from upstream steps. A step that reads a file has none.
    has_input: bool,
    rejected_count: u64,
    fields: Option<Arc<Fields>>,
}

/// The result of applying error handling to one batch.
pub(crate) struct RejectionResult {
    pub error_rows: Option<Batch>,
    /// The index of the row that fails the step, and the error.
    pub failure: Option<(usize, StepError)>,
}

impl ErrorThresholdPolicy {
    pub fn new(rules: Option<ErrorRules>, has_input: bool) -> Self {
        Self { rules, has_input, rejected_count: 0, fields: None }
    }

    pub fn has_error_hop(&self) -> bool {
        self.rules.is_some()
    }

    pub fn is_unlimited(&self) -> bool {
        self.rules.as_ref().is_some_and(|rules| rules.max_errors == 0 && rules.max_percent == 0)
    }

    /// `row_offset` is the number of rows before `input`. `rejects` must be sorted.
    pub fn apply(&mut self, input: &Batch, rejects: &Rejects, row_offset: u64) -> StepResult<RejectionResult> {
        let get_row_number = |row: usize| row_offset + row as u64 + 1;
        // BaseStep also checks the percentage when it reads a row, which matters only at the row that reaches
        // `min_rows`.
        let mut min_rows_index = self.rules.as_ref().and_then(|rules| rules.min_rows.checked_sub(row_offset + 1));
        let mut failure = None;
        let mut sent_count = 0;
        for error in rejects.errors().iter().map(Some).chain([None]) {
            let end_row = error.map_or(input.len(), |(row, _)| row + 1) as u64;
            if let Some(row) = min_rows_index.take_if(|row| *row < end_row) {
                failure = self
                    .check_thresholds(get_row_number(row as usize))
                    .map(|threshold_failure| (row as usize, threshold_failure));
            }
            let Some((row, error)) = error.filter(|_| failure.is_none()) else { break };
            let build_cause = || error.failure.clone().at_row(get_row_number(*row));
            if error.is_fatal || self.rules.is_none() {
                failure = Some((*row, build_cause()));
                break;
            }
            sent_count += 1;
            self.rejected_count += 1;
            if let Some(threshold_failure) = self.check_thresholds(get_row_number(*row)) {
                let last_failure =
                    build_cause().map_message(|cause| format!("{threshold_failure}; the last was {cause}"));
                failure = Some((
                    *row,
                    Failure { code: threshold_failure.code, summary: threshold_failure.summary, ..last_failure },
                ));
                break;
            }
        }
        let error_rows =
            (sent_count > 0).then(|| self.build_error_rows(input, &rejects.errors()[..sent_count])).transpose()?;
        Ok(RejectionResult { error_rows, failure: failure.map(|(row, failure)| (row, failure.into())) })
    }

    fn check_thresholds(&self, row_number: u64) -> Option<Failure> {
        let rules = self.rules.as_ref()?;
        let rejected_count = self.rejected_count;
        let read_count = if self.has_input { row_number } else { 0 };
        let message = if rules.max_errors > 0 && rejected_count > rules.max_errors {
            format!("{rejected_count} rows were rejected, and error handling allows {}", rules.max_errors)
        } else if rules.max_percent > 0
            && read_count >= rules.min_rows
            && rejected_count * 100 > rules.max_percent * read_count
        {
            format!(
                "{rejected_count} of {read_count} rows read were rejected, and error handling allows {}%",
                rules.max_percent
            )
        } else {
            return None;
        };
        Some(Failure { row: Some(row_number), ..Failure::new_data_free(ErrorCode::ErrorThreshold, message) })
    }

    fn build_error_rows(&mut self, input: &Batch, errors: &[(usize, RowError)]) -> StepResult<Batch> {
        let rules = self.rules.clone().unwrap_or_default();
        let fields = self.fields.get_or_insert_with(|| Arc::new(rules.build_error_fields(input.fields())));
        let mut builder = BatchBuilder::new(Arc::new(fields[input.fields().len()..].iter().cloned().collect()));
        for (_, error) in errors {
            let code = error.custom_code.as_deref().unwrap_or(error.code);
            let values = [
                (&rules.count_field, Value::Integer(error.count)),
                (&rules.description_field, Value::String(error.failure.message.as_str().into())),
                (&rules.fields_field, error.fields.as_deref().map_or(Value::Null, |text| Value::String(text.into()))),
                (&rules.codes_field, Value::String(code.into())),
            ];
            builder.push(values.into_iter().filter(|(name, _)| !name.is_empty()).map(|(_, value)| value))?;
        }
        let rows = input.take(&errors.iter().map(|(row, _)| *row as u32).collect::<Vec<_>>().into());
        Ok(rows.extend(fields, builder.finish().columns().iter().cloned()))
    }
}
