use samovar_shared::steps::input::mapping_input::MappingInput;
use samovar_shared::value::compare_text;

use crate::prelude::*;

impl Operator for MappingInput {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        if !cx.has_input() && cx.io().allows_writes() {
            fail!(
                InvalidSetting,
                "no rows are mapped to this step; run this file from a Mapping step that sends it some"
            );
        }
        let Some(input) = cx.peek_input_fields().await?.filter(|_| self.orders_fields) else {
            return cx.forward_input().await;
        };
        let mut order = find_column_indexes(&input, self.fields.iter().map(|field| &field.name))?;
        let mut remaining_indexes: Vec<_> = (0..input.len()).filter(|index| !order.contains(index)).collect();
        remaining_indexes.sort_by(|a, b| compare_text(&input[*a].name, &input[*b].name, false));
        order.extend(remaining_indexes);
        let fields: Arc<Fields> = Arc::new(order.iter().map(|index| input[*index].clone()).collect());
        cx.map(move |batch, _| {
            Ok(Batch::new(
                fields.clone(),
                order.iter().map(|index| batch.column(*index).clone()).collect(),
                batch.len(),
            ))
        })
        .await
    }
}
