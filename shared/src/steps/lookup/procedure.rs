use crate::steps::prelude::*;

/// Calls a stored procedure or function for each row, or once if the step has no input hop.
#[derive(Clone, Debug, Step)]
#[step(id = "DBProc", name = "Call DB procedure", name_zh = "调用DB存储过程", family = Lookup)]
#[step(icon = LuSquareFunction, input = Optional, error_hop)]
pub struct CallProcedure {
    /// The database connection.
    #[setting(required)]
    pub connection: ConnectionName,
    /// The name of the procedure, as written in SQL.
    #[setting(required)]
    pub procedure: Templated,
    /// Commit after each call. If off, once at the end.
    #[setting(absent = true, unknown = true)]
    pub auto_commit: bool,
    /// The parameters of the procedure, in order.
    #[setting(xml = "lookup/arg", label = "Parameters")]
    pub arguments: Vec<Argument>,
    /// The output field for a function's value. Leave it empty for a procedure.
    #[setting(xml = "result/name", new = "result")]
    pub result_field: NewField,
    /// The type of the result field.
    #[setting(xml = "result/type", new = "Number")]
    pub result_type: ValueType,
}

#[derive(Clone, Debug, Settings)]
pub struct Argument {
    /// The input field of an IN parameter, or the output field of an OUT parameter.
    #[setting(required)]
    pub name: String,
    /// The direction of the parameter: IN, OUT or INOUT.
    pub direction: Direction,
    /// The type of an output value.
    #[setting(xml = "type", label = "Type", new = "String")]
    pub kind: ValueType,
}

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
pub enum Direction {
    #[choice(code = "IN")]
    In,
    #[choice(code = "OUT")]
    Out,
    #[choice(code = "INOUT", label = "In and out")]
    Both,
}

impl StepLogic for CallProcedure {
    fn derive_fields(&self, row: &mut Fields, _: &mut FieldContext<'_>) {
        if !self.result_field.is_empty() {
            row.push(Field::new(&self.result_field, self.result_type).with_sql_timestamp(true));
        }
        let output_arguments = self.arguments.iter().filter(|argument| argument.direction == Direction::Out);
        row.extend(output_arguments.map(|argument| Field::new(&argument.name, argument.kind).with_sql_timestamp(true)));
    }
}
