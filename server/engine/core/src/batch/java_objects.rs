//! The Java class of a Date value in Kettle's rows. See `Field::sql_timestamp`.

use std::sync::Arc;

use samovar_shared::value::Fields;

use super::Batch;

impl Batch {
    /// The rows as Kettle's `RowMeta.cloneRow` copies them: every Date becomes a `java.util.Date`.
    pub fn to_cloned_rows(&self) -> Self {
        if !self.fields.iter().any(|field| field.sql_timestamp) {
            return self.clone();
        }
        let mut fields = Fields::clone(&self.fields);
        fields.clear_sql_timestamps();
        Self::new(Arc::new(fields), self.columns.clone(), self.row_count)
    }
}
