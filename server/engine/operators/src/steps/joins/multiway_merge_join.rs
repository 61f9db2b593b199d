use samovar_compute::relational::ProductOrder;
use samovar_shared::names::is_same_name;
use samovar_shared::steps::joins::multiway_merge_join::{MultiwayJoinType, MultiwayMergeJoin};

use crate::common::cursor::SortedInput;
use crate::common::join::Join;
use crate::prelude::*;

impl Operator for MultiwayMergeJoin {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let Some(join_type) = self.join_type else {
            fail!(InvalidSetting, "the join type is not INNER or FULL OUTER; choose one")
        };
        let mut named_inputs = Vec::new();
        for (index, step) in self.steps.iter().enumerate() {
            let has_hop = cx
                .document()
                .hops()
                .iter()
                .any(|hop| is_same_name(&hop.from, step) && is_same_name(&hop.to, cx.name()));
            if has_hop && cx.find_input(step).is_err() {
                continue;
            }
            let Some(keys) = self.keys.get(index) else {
                fail!(InvalidSetting, "no keys are given for the step {step:?}")
            };
            named_inputs.push((step.as_str(), keys.trim_end_matches(',').split(',').collect::<Vec<_>>()));
        }
        let named_inputs: Vec<(&str, &[&str])> =
            named_inputs.iter().map(|(step, keys)| (*step, keys.as_slice())).collect();
        let inputs = SortedInput::resolve_all(named_inputs, cx).await?;
        let is_required = vec![join_type == MultiwayJoinType::Inner; inputs.len()];
        Join::open(self, inputs, is_required, ProductOrder::FirstFastest, cx).await?.run(cx).await
    }
}
