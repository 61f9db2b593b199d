use crate::steps::prelude::*;

/// Compares the two tables named in each row, and counts their differences. Each difference is sent to the error hop.
#[derive(Clone, Debug, Step)]
#[step(id = "TableCompare", name = "Table compare", name_zh = "比较表", family = Utility, icon = LuGitCompare, error_hop)]
pub struct TableCompare {
    /// The database of the reference table.
    #[setting(section = "Tables", required)]
    pub reference_connection: ConnectionName,
    /// The field that contains the schema name.
    #[setting(required)]
    pub reference_schema_field: InputField,
    /// The field that contains the table name.
    #[setting(required)]
    pub reference_table_field: InputField,
    /// The database of the table to compare.
    #[setting(required)]
    pub compare_connection: ConnectionName,
    /// The field that contains the schema name.
    #[setting(required)]
    pub compare_schema_field: InputField,
    /// The field that contains the table name.
    #[setting(required)]
    pub compare_table_field: InputField,
    /// The field that lists the key columns, with commas between them.
    #[setting(required)]
    pub key_fields_field: InputField,
    /// The field that lists the columns to exclude.
    #[setting(required)]
    pub exclude_fields_field: InputField,

    /// The output field for the number of all differences.
    #[setting(section = "Counts", xml = "nr_errors_field", new = "nrErrors", required)]
    pub differences: NewField,
    /// The output field for the number of rows in the reference table.
    #[setting(xml = "nr_records_reference_field", new = "nrRecordsReferenceTable", required)]
    pub reference_rows: NewField,
    /// The output field for the number of rows in the compare table.
    #[setting(xml = "nr_records_compare_field", new = "nrRecordsCompareTable", required)]
    pub compare_rows: NewField,
    /// The output field for the number of keys that only the reference table has.
    #[setting(xml = "nr_errors_left_join_field", new = "nrErrorsLeftJoin", required)]
    pub only_in_reference: NewField,
    /// The output field for the number of keys whose values differ.
    #[setting(xml = "nr_errors_inner_join_field", new = "nrErrorsInnerJoin", required)]
    pub changed: NewField,
    /// The output field for the number of keys that only the compare table has.
    #[setting(xml = "nr_errors_right_join_field", new = "nrErrorsRightJoin", required)]
    pub only_in_compare: NewField,

    /// A String field of the input. On the error hop it contains the key of a difference.
    #[setting(section = "Differences", required)]
    pub key_description_field: InputField,
    /// A String input field. On the error hop, it contains the value in the reference table.
    #[setting(required)]
    pub value_reference_field: InputField,
    /// A String input field. On the error hop, it contains the value in the compare table.
    #[setting(required)]
    pub value_compare_field: InputField,
}

impl StepLogic for TableCompare {
    fn derive_fields(&self, row: &mut Fields, _: &mut FieldContext<'_>) {
        let names = [
            &self.differences,
            &self.reference_rows,
            &self.compare_rows,
            &self.only_in_reference,
            &self.changed,
            &self.only_in_compare,
        ];
        row.extend(names.map(|name| Field::new(name, ValueType::Integer).with_size(9, 0)));
    }
}
