use super::dimension_lookup::DimensionTable;
use crate::steps::prelude::*;

/// Adds the technical key of each combination of values, and inserts the combinations that are new.
#[derive(Clone, Debug, Step)]
#[step(id = "CombinationLookup", name = "Combination lookup/update", name_zh = "联合查询/更新", family = Lookup)]
#[step(icon = LuCombine, error_hop, new_xml = "<fields><return><use_autoinc>N</use_autoinc></return></fields>")]
pub struct CombinationLookup {
    /// The table of combinations.
    pub dimension: DimensionTable,
    /// Remove the key fields from the output row.
    #[setting(xml = "replace", label = "Remove lookup fields")]
    pub removes_keys: bool,
    /// The column for the timestamp of the insert.
    #[setting(xml = "last_update_field", label = "Date of last update field")]
    pub time_column: ColumnName,
    /// Store a hash of the keys too, and search by it.
    #[setting(xml = "crc", label = "Use hashcode")]
    pub uses_hash: bool,
    /// The column for the hash code.
    #[setting(xml = "crcfield", new = "hashcode", when = "uses_hash", required)]
    pub hash_column: ColumnName,

    /// The maximum number of cached keys. 0 means no limit, and -1 disables the cache.
    #[setting(section = "Cache", new = 9999)]
    pub cache_size: i64,
    /// Load the table into the cache before the first row.
    #[setting(xml = "preloadCache", label = "Pre-load the cache")]
    pub preload_cache: bool,
}

impl StepLogic for CombinationLookup {
    fn derive_fields(&self, row: &mut Fields, _: &mut FieldContext<'_>) {
        row.push(Field::new(&self.dimension.key_column, ValueType::Integer).with_size(10, 0));
        if self.removes_keys {
            crate::steps::common::fields::remove_fields(row, self.dimension.keys.iter().map(|key| &key.field));
        }
    }
}
