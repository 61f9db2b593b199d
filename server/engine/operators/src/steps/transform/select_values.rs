use samovar_shared::steps::transform::select_values::SelectValues;

use crate::common::columns::convert_column;
use crate::prelude::*;

impl Operator for SelectValues {
    fn get_field_access(&self) -> FieldAccess {
        FieldAccess::Named {
            other_fields: Vec::new(),
            forwards_input: self.selected.is_empty() || self.include_unspecified,
        }
    }

    async fn run(&self, cx: &mut StepContext) -> StepResult {
        if self.is_empty() {
            fail!(InvalidSetting, "list a field under Select, Remove or Meta-data");
        }
        cx.set_validated_fields(Vec::new());
        let Some(input) = cx.peek_input_fields().await? else { return Ok(()) };
        if let Some(conflict) = self.find_conflict() {
            fail!("{conflict}");
        }
        find_column_indexes(&input, self.selected.iter().map(|line| &line.name))?;
        let (selected_fields, _) = Self { removed: Vec::new(), ..self.clone() }.project_fields(&input);
        find_column_indexes(&selected_fields, &self.removed).with_context(|| "Remove")?;
        let (retained_fields, source_indexes) = self.project_fields(&input);
        let fields = cx.build_output_fields(self, &input);
        let mut conversions = Vec::new();
        for change in &self.changes {
            let column_index = find_column_index(&retained_fields, &change.name).with_context(|| "Meta-data")?;
            if retained_fields[column_index].kind != fields[column_index].kind
                || retained_fields[column_index].lazy != fields[column_index].lazy
            {
                conversions.push((
                    column_index,
                    Converter::new(
                        &change.apply_format(&retained_fields[column_index]),
                        &fields[column_index],
                        cx.format_settings(),
                    ),
                ));
            }
        }
        cx.set_validated_fields(
            conversions.iter().map(|(column_index, _)| input[source_indexes[*column_index]].name.clone()).collect(),
        );
        cx.map(move |batch, rejects| {
            let mut columns: Vec<_> =
                source_indexes.iter().map(|&source_index| batch.column(source_index).clone()).collect();
            for (column_index, converter) in &conversions {
                let name = &converter.target().name;
                columns[*column_index] = convert_column(&columns[*column_index], converter, &mut |row, cause| {
                    rejects.add(row, RowError::new("SELECT001", cause.in_field(name)).with_fields(name));
                })?;
            }
            Ok(Batch::new(fields.clone(), columns, batch.len()))
        })
        .await
    }
}
