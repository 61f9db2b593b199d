use crate::steps::prelude::*;

/// Removes consecutive duplicate rows, keeping the first. Sort the input first.
#[derive(Clone, Debug, Step)]
#[step(id = "Unique", name = "Unique rows", name_zh = "去除重复记录", family = Transform, icon = LuCopyMinus, error_hop)]
pub struct Unique {
    /// The fields to compare. If empty, whole rows are compared.
    #[setting(xml = "fields/field", label = "Fields to compare")]
    pub keys: Vec<UniqueKey>,
    /// Add the number of consecutive equal rows.
    pub count_rows: bool,
    /// The output field for the count.
    #[setting(when = "count_rows", required)]
    pub count_field: NewField,
    pub duplicates: DuplicateHandling,
}

#[derive(Clone, Debug, Settings)]
pub struct UniqueKey {
    /// A field that must be equal.
    #[setting(xml = "name", required)]
    pub field: InputField,
    /// Compare case-insensitively. Downstream steps also compare the field this way.
    #[setting(xml = "case_insensitive", absent = true, new = false, unknown = true)]
    pub ignore_case: bool,
}

/// The handling of duplicate rows.
#[derive(Clone, Debug, Settings)]
pub struct DuplicateHandling {
    /// Send duplicates to the error hop instead of dropping them.
    #[setting(xml = "reject_duplicate_row", label = "Reject duplicates")]
    pub are_rejected: bool,
    /// The error description of rejected duplicates.
    #[setting(when = "are_rejected")]
    pub error_description: Templated,
}

impl StepLogic for Unique {
    fn derive_fields(&self, row: &mut Fields, _: &mut FieldContext<'_>) {
        row.clear_sql_timestamps();
        for key in &self.keys {
            if let Some(index) = row.find_index(&key.field) {
                row.get_attributes_mut(index).case_insensitive = key.ignore_case;
            }
        }
        if self.count_rows {
            row.push(Field::new(&self.count_field, ValueType::Integer).with_size(10, 0));
        }
    }
}
