use crate::steps::prelude::*;

/// Adds a field that numbers the rows.
#[derive(Clone, Debug, Step)]
#[step(id = "Sequence", name = "Add sequence", name_zh = "增加序列", family = Transform, icon = LuListOrdered)]
pub struct Sequence {
    /// The output field for the number.
    #[setting(xml = "valuename", label = "New field", new = "valuename", required)]
    pub field: NewField,

    /// Generate the numbers with an in-memory counter of this run.
    #[setting(section = "Counter", label = "Use a counter", new = true)]
    pub use_counter: bool,
    /// Steps with one counter name share the counter. If empty, it is the name of the new field.
    #[setting(when = "use_counter")]
    pub counter_name: Templated,
    /// The first number.
    #[setting(new = "1", when = "use_counter", required, integer)]
    pub start_at: Templated,
    /// The increment per row. It may be negative.
    #[setting(new = "1", when = "use_counter", required, integer)]
    pub increment_by: Templated,
    /// The counter restarts after this value. It has no effect unless it is beyond the start value.
    #[setting(label = "Maximum value", new = "999999999", when = "use_counter", required, integer)]
    pub max_value: Templated,

    /// Read the numbers from a sequence in a database, unless a counter is used.
    #[setting(section = "Database sequence", label = "Use a database", when = "!use_counter")]
    pub use_database: bool,
    /// The database that contains the sequence.
    #[setting(when = "use_database & !use_counter", required)]
    pub connection: ConnectionName,
    /// The schema of the sequence.
    #[setting(when = "use_database & !use_counter")]
    pub schema: SchemaName,
    /// The name of the sequence.
    #[setting(xml = "seqname", new = "SEQ_", when = "use_database & !use_counter", required)]
    pub sequence: Templated,
}

impl StepLogic for Sequence {
    fn derive_fields(&self, row: &mut Fields, _: &mut FieldContext<'_>) {
        row.push(Field::new(&self.field, ValueType::Integer));
    }
}
