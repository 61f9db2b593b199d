use crate::steps::prelude::*;
use crate::value::Collation;

/// Orders rows by one or more fields. Rows with equal keys keep their order.
#[derive(Clone, Debug, Step)]
#[step(id = "SortRows", name = "Sort rows", name_zh = "排序记录", family = Transform, icon = LuArrowDownAZ)]
pub struct SortRows {
    /// The sort keys, in order of precedence.
    #[setting(xml = "fields/field", label = "Sort by")]
    pub keys: Vec<SortKey>,
    /// Keep one row for each distinct key.
    #[setting(xml = "unique_rows", label = "Only unique rows")]
    pub unique: bool,

    /// The directory in which Kettle spills rows that do not fit in memory.
    #[setting(section = "Kettle's tuning", label = "Sort directory", new = "%%java.io.tmpdir%%", tuning)]
    pub directory: FilePath,
    /// The name prefix of Kettle's temporary files.
    #[setting(label = "File prefix", new = "out", tuning)]
    pub prefix: String,
    /// The number of rows Kettle sorts in memory.
    #[setting(new = "1000000", tuning)]
    pub sort_size: Templated,
    /// The percentage of free memory at which Kettle starts to use files.
    #[setting(tuning)]
    pub free_memory: Templated,
    /// Whether Kettle compresses its temporary files.
    #[setting(tuning)]
    pub compress: bool,
    /// A variable that overrides the compression setting.
    #[setting(tuning)]
    pub compress_variable: Templated,
}

#[derive(Clone, Debug, Settings)]
pub struct SortKey {
    /// The field to order by.
    #[setting(xml = "name", required)]
    pub field: InputField,
    /// Sort in ascending order, with nulls first.
    #[setting(new = true)]
    pub ascending: bool,
    /// If off, downstream steps also compare this field without regard to case.
    #[setting(absent = true)]
    pub case_sensitive: bool,
    /// Sort text with the collation of the run's locale.
    #[setting(xml = "collator_enabled", label = "Sort based on current locale")]
    pub collated: bool,
    /// 0 distinguishes base letters, 1 also accents, 2 also case, and 3 all differences.
    #[setting(xml = "collator_strength", label = "Collator strength", absent = 2, new = 0, when = "collated")]
    pub strength: i32,
    /// The rows already arrive in order of this field, so only each run of equal values is sorted.
    pub presorted: bool,
}

impl StepLogic for SortRows {
    /// The sort attributes propagate downstream and affect comparisons in later steps
    /// (`SortRowsMeta.assignSortingCriteria`).
    fn derive_fields(&self, row: &mut Fields, _: &mut FieldContext<'_>) {
        for key in &self.keys {
            let Some(index) = row.find_index(&key.field) else { continue };
            let field = row.get_attributes_mut(index);
            field.descending = !key.ascending;
            field.case_insensitive = !key.case_sensitive;
            field.collator =
                key.collated.then(|| Collation { strength: key.strength.clamp(0, 3) as u8, ..Collation::default() });
            field.lazy = false;
        }
    }
}
