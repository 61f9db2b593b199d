use crate::steps::prelude::*;

/// Follows each row with copies of it.
#[derive(Clone, Debug, Step)]
#[step(id = "CloneRow", name = "Clone row", family = Utility, icon = LuCopyPlus)]
pub struct CloneRow {
    /// The number of copies to output after each row.
    #[setting(xml = "nrclones", label = "Number of clones", new = "0", when = "!count_in_field", integer)]
    pub count: Templated,
    /// Read the number of copies from a field.
    #[setting(xml = "nrcloneinfield", label = "Number of clones in field")]
    pub count_in_field: bool,
    /// The field that contains the number of copies. A null fails the run.
    #[setting(xml = "nrclonefield", label = "Clone count field", when = "count_in_field", required)]
    pub count_field: InputField,
    /// Add a field that is true in copies and false in originals.
    #[setting(xml = "addcloneflag", label = "Add clone flag to output")]
    pub add_flag: bool,
    /// The output field for the clone flag.
    #[setting(xml = "cloneflagfield", label = "Clone flag field", when = "add_flag", variables, required)]
    pub flag_field: NewField,
    /// Add a field that is 0 in originals and counts their copies from 1.
    #[setting(xml = "addclonenum", label = "Add clone number to output")]
    pub add_number: bool,
    /// The output field for the clone number.
    #[setting(xml = "clonenumfield", label = "Clone number field", when = "add_number", variables, required)]
    pub number_field: NewField,
}

impl StepLogic for CloneRow {
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        row.extend(self.add_flag.then(|| Field::new(self.flag_field.resolve(cx.variables), ValueType::Boolean)));
        row.extend(self.add_number.then(|| Field::new(self.number_field.resolve(cx.variables), ValueType::Integer)));
    }
}
