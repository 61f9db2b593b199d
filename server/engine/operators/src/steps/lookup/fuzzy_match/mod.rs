mod matcher;
mod measures;

use arrow_array::UInt32Array;
use matcher::{FuzzyMatchResult, Matcher};
use samovar_compute::relational::project_columns;
use samovar_core::batch::ColumnBuilder;
use samovar_shared::steps::StepLogic;
use samovar_shared::steps::lookup::fuzzy_match::FuzzyMatch;

use crate::prelude::*;

/// About one millisecond of work, so that cancellation is prompt.
const COMPARISONS_PER_TASK: usize = 4096;

impl Operator for FuzzyMatch {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let source = cx.find_input(&self.source)?;
        let lookup_fields = cx.peek_fields(source).await?;
        let values = self.values.iter().filter(|_| self.returns_single_match()).map(|value| value.field.to_string());
        let names: Vec<String> = [self.lookup_field.resolve(cx.variables())].into_iter().chain(values).collect();
        let mut texts = Vec::new();
        let mut rows = Vec::new();
        if let Some(fields) = &lookup_fields {
            let columns =
                find_column_indexes(fields, &names).with_context(|| format!("rows from {:?}", self.source))?;
            let format = TextFormat::new(&fields[columns[0]], cx.format_settings());
            while let Some(batch) = cx.next_from(source).await? {
                let to_text = |value: Value| value.as_str().map(str::to_owned).or_else(|| format.format(&value));
                texts.extend(batch.column(columns[0]).iter().map(|value| to_text(value).unwrap_or_default()));
                rows.push(project_columns(&batch, &columns[1..]).compact());
            }
        }

        let Some(input) = cx.peek_input_fields().await? else { return Ok(()) };
        let sources: Vec<(&str, &Fields)> =
            lookup_fields.iter().map(|fields| (self.source.as_str(), &**fields)).collect();
        let output = Arc::new(self.build_output_fields(cx.name(), &input, &sources, cx.variables()));
        rows.push(Batch::new_null(Arc::new(output[output.len() + 1 - names.len()..].to_vec().into()), 1));
        let column_index = find_column_index(&input, &self.field.resolve(cx.variables()))?;
        let search = Arc::new(Search {
            matcher: Matcher::new(self, texts, cx.variables())
                .with_context(|| format!("rows from {:?}", self.source))?,
            column_index,
            format: TextFormat::new(&input[column_index], cx.format_settings()),
            measure_type: self.build_measure_field(cx.variables()).map(|field| field.kind),
            values: Batch::concat(&std::mem::take(&mut rows)),
            output_fields: output,
        });

        let mut tasks = cx.create_task_set::<StepResult<ProcessedBatch>>();
        while let Some(batch) = cx.next().await? {
            let mut chunks = batch.chunks(COMPARISONS_PER_TASK.div_ceil(search.matcher.get_comparison_count()));
            loop {
                while tasks.has_capacity()
                    && let Some(chunk) = chunks.next()
                {
                    let search = search.clone();
                    tasks.push(move || search.run(chunk));
                }
                let Some(processed) = tasks.pop().await? else { break };
                cx.emit_processed(processed?).await?;
            }
        }
        Ok(())
    }
}

struct Search {
    matcher: Matcher,
    column_index: usize,
    format: TextFormat,
    /// The type of the measure field, if the step outputs one.
    measure_type: Option<ValueType>,
    /// The added fields of each lookup row, and then a row of nulls.
    values: Batch,
    output_fields: Arc<Fields>,
}

impl Search {
    fn run(&self, batch: Batch) -> StepResult<ProcessedBatch> {
        let mut rejects = Rejects::default();
        let mut texts = ColumnBuilder::new(ValueType::String, batch.len());
        let mut measures = self.measure_type.map(|kind| ColumnBuilder::new(kind, batch.len()));
        let mut rows = Vec::with_capacity(batch.len());
        for (row, value) in batch.column(self.column_index).iter().enumerate() {
            let match_result = self.format.to_text(&value).map_or(Ok(None), |text| self.matcher.find(&text));
            let match_result = match_result.unwrap_or_else(|error| {
                rejects.add(row, RowError::new("FuzzyMatch001", error).with_fields(&self.format.field().name));
                None
            });
            let FuzzyMatchResult { text, measure, row } =
                match_result.unwrap_or(FuzzyMatchResult { row: self.values.len() - 1, ..FuzzyMatchResult::default() });
            texts.push(&text)?;
            measures.iter_mut().try_for_each(|measures| measures.push(&measure))?;
            rows.push(row as u32);
        }
        let values = self.values.take(&UInt32Array::from(rows));
        let added_columns = [texts.finish()].into_iter().chain(measures.map(|mut measures| measures.finish()));
        let output = batch.extend(&self.output_fields, added_columns.chain(values.columns().iter().cloned()));
        Ok(ProcessedBatch::new(batch, output, rejects))
    }
}
