use crate::steps::prelude::*;

/// Computes the transitive closure of parent-child pairs: outputs each child with itself and each ancestor, and their
/// distance.
#[derive(Clone, Debug, Step)]
#[step(id = "ClosureGenerator", name = "Closure generator", family = Transform, icon = LuListTree)]
pub struct ClosureGenerator {
    /// The field that contains the parent ID. It is null for a root.
    #[setting(xml = "parent_id_field", required)]
    pub parent_field: InputField,
    /// The field that contains the child ID. If several rows have the same child, the last one applies.
    #[setting(xml = "child_id_field", required)]
    pub child_field: InputField,
    /// The output field for the number of generations between them.
    #[setting(new = "distance", required)]
    pub distance_field: NewField,
    /// An Integer parent of 0 also marks a root.
    #[setting(xml = "is_root_zero")]
    pub root_is_zero: bool,
}

impl StepLogic for ClosureGenerator {
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        let distance = Field::new(&self.distance_field, ValueType::Integer).with_size(10, 0);
        crate::steps::statistics::aggregate::replace_with_group_fields(
            row,
            &[self.parent_field.clone(), self.child_field.clone()],
            vec![distance],
            cx,
        );
    }
}
