use arrow_array::UInt32Array;
use samovar_compute::relational::convert_column;
use samovar_shared::steps::transform::normaliser::Normaliser;

use crate::prelude::*;

impl Operator for Normaliser {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let Some(input) = cx.peek_input_fields().await? else { return Ok(()) };
        let plan = NormaliserPlan::new(self, &input, cx)?;
        let chunk_size = (cx.batch_rows() / plan.sources.len().max(1)).max(1);
        while let Some(batch) = cx.next().await? {
            for rows in batch.chunks(chunk_size).filter(|_| !plan.sources.is_empty()) {
                cx.emit_processed(plan.normalise(rows)?).await?;
            }
        }
        Ok(())
    }
}

struct NormaliserPlan {
    retained_columns: Vec<usize>,
    types: Column,
    /// For each type, the source column of each new field, with a converter if the types differ.
    sources: Vec<Vec<(usize, Option<Converter>)>>,
    output_fields: Arc<Fields>,
}

impl NormaliserPlan {
    fn new(step: &Normaliser, input: &Fields, cx: &StepContext) -> StepResult<Self> {
        let columns = find_column_indexes(input, step.fields.iter().map(|field| &field.field))?;
        let retained_columns: Vec<usize> = (0..input.len()).filter(|column| !columns.contains(column)).collect();
        let output = cx.build_output_fields(step, input);
        let (mut types, mut sources): (Vec<&str>, Vec<Vec<_>>) = Default::default();
        for (field, column) in step.fields.iter().zip(columns) {
            let type_index = types.iter().position(|existing| *existing == field.kind).unwrap_or_else(|| {
                types.push(&field.kind);
                sources.push(Vec::new());
                types.len() - 1
            });
            let Some(target) = output.get(retained_columns.len() + 1 + sources[type_index].len()) else {
                fail!("the type {:?} has more fields than there are new fields; give each its own", field.kind);
            };
            let converter = (input[column].kind != target.kind)
                .then(|| Converter::new(&input[column], target, cx.format_settings()));
            sources[type_index].push((column, converter));
        }
        Ok(Self { retained_columns, types: Values::String(types.into()).into(), sources, output_fields: output })
    }

    fn normalise(&self, batch: Batch) -> StepResult<ProcessedBatch> {
        let indices: Vec<_> =
            (0..batch.len()).flat_map(|row| (0..self.sources.len()).map(move |kind| (kind, row))).collect();
        let (types, input_rows): (Vec<u32>, Vec<u32>) =
            indices.iter().map(|(kind, row)| (*kind as u32, *row as u32)).unzip();
        let rows = UInt32Array::from(input_rows.clone());
        let mut columns: Vec<Column> =
            self.retained_columns.iter().map(|column| batch.column(*column).take(&rows)).collect();
        columns.push(self.types.take(&types.into()));

        let mut rejects = Rejects::default();
        for (field_index, field) in self.output_fields[columns.len()..].iter().enumerate() {
            let parts = self.sources.iter().map(|sources| match sources.get(field_index) {
                Some((column, Some(converter))) => {
                    convert_column(&batch, *column, field.kind, &mut rejects, |value| converter.convert(value))
                }
                Some((column, None)) => Ok(batch.column(*column).clone()),
                None => Ok(Column::new_null(field.kind, batch.len())),
            });
            let parts = parts.collect::<StepResult<Vec<_>>>()?;
            columns.push(Column::interleave(&parts.iter().collect::<Vec<_>>(), &indices));
        }
        Ok(ProcessedBatch::new(
            batch,
            BatchOutput::with_input_rows(Batch::new(self.output_fields.clone(), columns, indices.len()), input_rows),
            rejects,
        ))
    }
}
