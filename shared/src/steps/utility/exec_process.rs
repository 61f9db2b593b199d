use crate::steps::prelude::*;

/// Runs a program for each row, and adds its output and exit status. The command is not interpreted by a shell.
#[derive(Clone, Debug, Step)]
#[step(id = "ExecProcess", name = "Execute a process", name_zh = "启动一个进程", family = Utility, icon = LuTerminal, error_hop)]
pub struct ExecProcess {
    /// The field that contains the command. It is split into arguments at white space, unless arguments are in fields.
    #[setting(xml = "processfield", required)]
    pub command_field: InputField,
    /// The command is only the program, and each listed field is one argument.
    #[setting(xml = "argumentsInFields")]
    pub arguments_in_fields: bool,
    /// The fields that contain the arguments, in order.
    #[setting(
        xml = "argumentFields/argumentField",
        item = "argumentFieldName",
        item_label = "Field",
        when = "arguments_in_fields"
    )]
    pub arguments: Vec<InputField>,
    /// A row is an error unless its exit status is 0.
    #[setting(xml = "failwhennotsuccess", label = "Fail if not success")]
    pub must_succeed: bool,
    /// The delimiter that joins the output lines.
    #[setting(section = "Output", xml = "outputlinedelimiter")]
    pub line_delimiter: Templated,
    /// The output field for the standard output.
    #[setting(xml = "resultfieldname", new = "Result output", variables, required)]
    pub output_field: NewField,
    /// The output field for the error output.
    #[setting(xml = "errorfieldname", new = "Error output", variables)]
    pub error_field: NewField,
    /// The output field for the exit status.
    #[setting(xml = "exitvaluefieldname", new = "Exit value", variables)]
    pub status_field: NewField,
}

impl StepLogic for ExecProcess {
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        let build_text_field =
            |name: &NewField| Field::new(name.resolve(cx.variables), ValueType::String).with_size(100, -1);
        let status_field = Field::new(self.status_field.resolve(cx.variables), ValueType::Integer).with_size(10, 0);
        for field in [build_text_field(&self.output_field), build_text_field(&self.error_field), status_field] {
            if !field.name.is_empty() {
                row.push(field);
            }
        }
    }
}
