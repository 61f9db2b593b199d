use super::unique::DuplicateHandling;
use crate::steps::prelude::*;

/// Keeps the first row with each key, from rows in any order.
#[derive(Clone, Debug, Step)]
#[step(id = "UniqueRowsByHashSet", name = "Unique rows (HashSet)", name_zh = "唯一行 (哈希值)", family = Transform)]
#[step(icon = LuCopyX, error_hop)]
pub struct UniqueByHash {
    /// The fields to compare, case-sensitively. If empty, whole rows are compared.
    #[setting(xml = "fields/field", item = "name", item_label = "Field", label = "Fields to compare")]
    pub keys: Vec<InputField>,
    /// Kettle compares values and not only their hash codes, as Samovar always does. Empty text then differs from null.
    #[setting(new = true)]
    pub store_values: bool,
    pub duplicates: DuplicateHandling,
}

impl StepLogic for UniqueByHash {}
