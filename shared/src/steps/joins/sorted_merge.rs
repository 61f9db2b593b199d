use crate::steps::prelude::*;

/// Merges the rows of all upstream steps into one sorted stream. An input that is not in order is sorted first.
#[derive(Clone, Debug, Step)]
#[step(id = "SortedMerge", name = "Sorted merge", name_zh = "排序合并", family = Joins, icon = LuGitMerge)]
pub struct SortedMerge {
    /// The sort keys, in order of precedence.
    #[setting(xml = "fields/field", label = "Sorted by")]
    pub keys: Vec<MergeKey>,
}

#[derive(Clone, Debug, Settings)]
pub struct MergeKey {
    /// The field to order by.
    #[setting(xml = "name", required)]
    pub field: InputField,
    /// Merge in ascending order. The direction of an upstream sort on this field takes precedence.
    #[setting(new = true)]
    pub ascending: bool,
}

impl StepLogic for SortedMerge {
    fn derive_fields(&self, row: &mut Fields, _: &mut FieldContext<'_>) {
        for key in &self.keys {
            if let Some(index) = row.find_index(&key.field) {
                row.get_attributes_mut(index).descending = !key.ascending;
            }
        }
    }
}
