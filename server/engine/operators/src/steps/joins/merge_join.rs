use samovar_compute::relational::ProductOrder;
use samovar_shared::steps::joins::merge_join::{JoinType, MergeJoin};

use crate::common::cursor::SortedInput;
use crate::common::join::Join;
use crate::prelude::*;

impl Operator for MergeJoin {
    fn get_field_access(&self) -> FieldAccess {
        FieldAccess::FORWARDING
    }

    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let is_required = match self.join_type {
            Some(JoinType::Inner) => [true, true],
            Some(JoinType::LeftOuter) => [true, false],
            Some(JoinType::RightOuter) => [false, true],
            Some(JoinType::FullOuter) => [false, false],
            None => {
                fail!(InvalidSetting, "the join type is not INNER, LEFT OUTER, RIGHT OUTER or FULL OUTER; choose one")
            }
        };
        let inputs = SortedInput::resolve_all(
            [(self.first.as_str(), self.first_keys.as_slice()), (&self.second, &self.second_keys)],
            cx,
        )
        .await?;
        Join::open(self, inputs, is_required.into(), ProductOrder::LastFastest, cx).await?.run(cx).await
    }
}
