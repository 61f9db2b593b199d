//! The Transformation executor and the Job executor: a run for each group of rows.

use std::time::{Duration, Instant};

use parking_lot::Mutex;
use samovar_core::error::StepError;
use samovar_runtime::{CallRequest, LoadedDocument, RunResult};
use samovar_shared::steps::flow::called::PassedVariable;
use samovar_shared::steps::flow::execution::Execution;
use samovar_shared::steps::flow::job_executor::JobExecutor;
use samovar_shared::steps::flow::trans_executor::TransExecutor;
use samovar_shared::steps::input::rows_from_result::ExpectedField;
use samovar_shared::value::{SortOptions, compare_values};

use crate::prelude::*;

impl Operator for TransExecutor {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let file = cx.load_document(&self.called.to_callee())?;
        let input_target = find_optional_target(&self.input_target, cx);
        Executor { settings: &self.execution, file, file_field: self.build_file_field(), is_job: false }
            .run(input_target, cx)
            .await
    }
}

impl Operator for JobExecutor {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let file = cx.load_document(&self.to_callee())?;
        Executor { settings: &self.execution, file, file_field: Self::build_file_field(), is_job: true }
            .run(None, cx)
            .await
    }
}

fn find_optional_target(step_name: &str, cx: &StepContext) -> Option<Target> {
    cx.find_target(step_name).ok().filter(|_| !step_name.is_empty())
}

struct Executor<'a> {
    settings: &'a Execution,
    file: LoadedDocument,
    file_field: Field,
    is_job: bool,
}

enum Grouping {
    Rows(usize),
    Field(usize, SortOptions),
    Time(Duration),
    All,
}

impl Executor<'_> {
    async fn run(&self, input_target: Option<Target>, cx: &mut StepContext) -> StepResult {
        cx.set_validates_all_fields(true);
        let Some(input) = cx.peek_input_fields().await? else { return Ok(()) };
        let grouping = self.resolve_grouping(&input, cx)?;
        let mut group = Vec::<Batch>::new();
        let mut group_start_time = Instant::now();
        while let Some(batch) = cx.next().await? {
            for row in batch.chunks(1) {
                let starts_group = match (&grouping, group.last()) {
                    (Grouping::Field(column_index, sort_options), Some(last)) => {
                        let previous = last.column(*column_index).get(0);
                        let current = row.column(*column_index).get(0);
                        !previous.is_null() && compare_values(&previous, &current, *sort_options).is_ne()
                    }
                    (Grouping::Time(interval), Some(_)) => group_start_time.elapsed() >= *interval,
                    _ => false,
                };
                if let Some(target) = input_target {
                    cx.emit_to(target, row.clone()).await?;
                }
                if starts_group {
                    group_start_time = Instant::now();
                    self.execute_group(std::mem::take(&mut group), cx).await?;
                }
                group.push(row);
                if matches!(grouping, Grouping::Rows(group_size) if group.len() >= group_size) {
                    self.execute_group(std::mem::take(&mut group), cx).await?;
                }
            }
        }
        if group.is_empty() { Ok(()) } else { self.execute_group(group, cx).await }
    }

    fn resolve_grouping(&self, input: &Fields, cx: &StepContext) -> StepResult<Grouping> {
        let parse_number = |text: &str| cx.substitute(text).parse::<usize>().ok();
        let field = cx.substitute(&self.settings.group_field);
        let field = (!field.is_empty()).then(|| find_column_index(input, &field)).transpose()?;
        Ok(match (parse_number(&self.settings.group_size), field, parse_number(&self.settings.group_time)) {
            (Some(group_size @ 1..), ..) => Grouping::Rows(group_size),
            (None, Some(column_index), _) => {
                Grouping::Field(column_index, SortOptions::from_field(&input[column_index], cx.format_settings()))
            }
            (None, None, Some(millis @ 1..)) => Grouping::Time(Duration::from_millis(millis as u64)),
            _ => Grouping::All,
        })
    }

    /// Runs the called file once for `group`, which holds one single-row batch for each row.
    async fn execute_group(&self, group: Vec<Batch>, cx: &mut StepContext) -> StepResult {
        let passed_variables = &self.settings.variables;
        let row = &group[if self.is_job { 0 } else { group.len() - 1 }];
        let named_variables = passed_variables.listed.iter().filter(|named_variables| !named_variables.name.is_empty());
        let assignments = named_variables
            .map(|variable| Ok((variable.name.clone(), self.resolve_variable_value(variable, row, cx)?)))
            .collect::<StepResult<_>>()?;
        let mut call = CallRequest {
            previous_result: RunResult { rows: Arc::new(vec![Batch::concat(&group)]), ..RunResult::default() },
            ..cx.build_call(self.file.clone(), cx.build_inherited_variables(assignments, passed_variables.inherit_all))
        };
        let log = Arc::<Mutex<String>>::default();
        let report_target = find_optional_target(&self.settings.report_target, cx);
        if report_target.is_some() && !self.settings.log_text.is_empty() {
            let log = log.clone();
            let name = self.file.document.name();
            let append_line = move |line: &_| log.lock().push_str(&samovar_core::log::format_kettle_line(line, &name));
            call.logger = cx.logger().with_listener(Box::new(append_line), cx.logger().level());
        }
        let start_time = Instant::now();
        let result = cx.wait_for_result(&cx.start_call(call)?).await;
        if cx.stop_token().is_cancelled() {
            return Err(StepError::Stopped);
        }

        if let Some(target) = find_optional_target(&self.settings.rows_target, cx) {
            for rows in result.rows.iter() {
                cx.emit_to(target, if self.is_job { self.apply_result_field_names(rows)? } else { rows.clone() })
                    .await?;
            }
        }
        if let Some(target) = report_target {
            let log = std::mem::take(&mut *log.lock());
            cx.emit_to(target, self.build_result_row(&result, start_time.elapsed(), log)?).await?;
        }
        if let Some(target) = find_optional_target(&self.settings.files_target, cx) {
            let mut files = BatchBuilder::new(Arc::new([self.file_field.clone()].into_iter().collect()));
            result.files.keys().try_for_each(|path| files.push([path.format_url().into()]))?;
            cx.emit_to(target, files.finish()).await?;
        }
        Ok(())
    }

    /// For a transformation the field takes precedence over the static value, and for a job the reverse.
    fn resolve_variable_value(&self, variable: &PassedVariable, row: &Batch, cx: &StepContext) -> StepResult<String> {
        let column = match row.fields().find_index(&variable.field) {
            None if self.is_job && !variable.field.is_empty() => {
                Some(find_column_index(row.fields(), &variable.field)?)
            }
            index => index,
        };
        let format_column = |column_index: usize| {
            TextFormat::new(&row.fields()[column_index], cx.format_settings()).format(&row.column(column_index).get(0))
        };
        let should_inherit = variable.field.is_empty() && (self.is_job || self.settings.variables.inherit_all);
        let inherited = cx.variables().get(&variable.name).filter(|_| should_inherit).map(str::to_owned);
        let from_field = column.and_then(format_column);
        let static_value = Some(cx.substitute(&variable.value));
        let candidates =
            if self.is_job { [static_value, from_field, inherited] } else { [from_field, static_value, inherited] };
        Ok(candidates.into_iter().flatten().find(|value| !value.trim().is_empty()).unwrap_or_default())
    }

    /// Renames a job's result fields to the configured names, by position.
    fn apply_result_field_names(&self, rows: &Batch) -> StepResult<Batch> {
        let fields: Fields = self.settings.row_fields.iter().map(ExpectedField::build_field).collect();
        for (column_index, field) in fields.iter().enumerate() {
            if rows.fields().get(column_index).is_none_or(|actual| actual.kind != field.kind) {
                fail!(
                    IncompatibleFields,
                    "field {} of the job's result rows is not the {} that is listed as {:?}",
                    column_index + 1,
                    field.kind,
                    field.name
                );
            }
        }
        let columns = rows.columns()[..fields.len()].to_vec();
        Ok(Batch::new(Arc::new(fields), columns, rows.len()))
    }

    fn build_result_row(&self, result: &RunResult, duration: Duration, log: String) -> StepResult<Batch> {
        let to_integer = |number: u64| Value::Integer(number as i64);
        let counters = result.counters;
        let counts = [
            counters.read,
            counters.written,
            counters.input,
            counters.output,
            counters.rejected,
            counters.updated,
            0,
            result.fetched_file_count,
        ];
        let values = [to_integer(duration.as_millis() as u64), result.success.into(), to_integer(result.error_count)]
            .into_iter();
        let id = format!("{:032x}", jiff::Timestamp::now().as_nanosecond());
        let values =
            values.chain(counts.map(to_integer)).chain([i64::from(result.exit_status).into(), log.into(), id.into()]);
        let named_values =
            self.settings.build_report_fields().into_iter().zip(values).filter(|(field, _)| !field.name.is_empty());
        let (fields, values): (Vec<_>, Vec<_>) = named_values.unzip();
        Batch::repeat(Arc::new(fields.into_iter().collect()), &values, 1)
    }
}
