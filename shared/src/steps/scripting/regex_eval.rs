use crate::steps::prelude::*;
use crate::steps::transform::text_fields::SubstringField;

/// Tests whether a field's whole text matches a regular expression, and can turn its groups into fields.
#[derive(Clone, Debug, Step)]
#[step(id = "RegexEval", name = "Regex evaluation", name_zh = "正则表达式", family = Scripting, icon = LuRegex, error_hop)]
pub struct RegexEval {
    /// The field to test.
    #[setting(xml = "matcher", required)]
    pub field: InputField,
    /// The regular expression, in Java syntax.
    #[setting(xml = "script", label = "Regular expression", language = "regex", variables_if = "use_variables")]
    pub pattern: Code,
    /// Expand variables in the regular expression.
    #[setting(xml = "usevar")]
    pub use_variables: bool,
    /// The Boolean output field that indicates whether the text matched.
    #[setting(xml = "resultfieldname", new = "result", variables)]
    pub result_field: NewField,
    /// Create a field for each capture group.
    #[setting(xml = "allowcapturegroups")]
    pub capture_groups: bool,
    /// One row for each capture group, in order.
    #[setting(xml = "fields/field", when = "capture_groups")]
    pub groups: Vec<SubstringField>,
    /// A result overwrites the field of the same name, which keeps its value where a group has none.
    #[setting(xml = "replacefields", new = true)]
    pub replace_fields: bool,

    /// Match case-insensitively.
    #[setting(section = "Matching", xml = "caseinsensitive")]
    pub ignore_case: bool,
    /// Use Unicode case folding instead of ASCII-only case folding.
    #[setting(xml = "unicode")]
    pub unicode_case: bool,
    /// Skip spaces in the expression, and comments from # to the end of the line.
    #[setting(xml = "comment")]
    pub allow_comments: bool,
    /// A dot also matches a line ending.
    #[setting(xml = "dotall")]
    pub dot_matches_all: bool,
    /// ^ and $ match at each line.
    pub multiline: bool,
    /// Only a line feed ends a line.
    #[setting(xml = "unix", label = "Unix lines mode")]
    pub unix_lines: bool,
    /// An accented letter matches the same letter with a combining accent.
    #[setting(xml = "canoneq")]
    pub canonical_equivalence: bool,
}

impl RegexEval {
    pub fn get_capture_fields(&self) -> &[SubstringField] {
        if self.capture_groups { &self.groups } else { &[] }
    }

    /// Adds the step's fields to `row`. Returns the index of the result field and of each group's field; `None` if it
    /// has no name.
    pub fn insert_fields(&self, row: &mut Fields, variables: &Variables) -> Vec<Option<usize>> {
        let result = Field::new(self.result_field.resolve(variables), ValueType::Boolean);
        let groups = self
            .get_capture_fields()
            .iter()
            .map(SubstringField::build_field)
            .map(|field| Field { kind: field.kind.or(ValueType::String), ..field });
        let insert_field = |field: Field| match row.find_index(&field.name).filter(|_| self.replace_fields) {
            _ if field.name.is_empty() => None,
            Some(index) => {
                *row.get_attributes_mut(index) = Field { name: row[index].name.clone(), ..field };
                Some(index)
            }
            None => {
                row.push(field);
                Some(row.len() - 1)
            }
        };
        std::iter::once(result).chain(groups).map(insert_field).collect()
    }
}

impl StepLogic for RegexEval {
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        self.insert_fields(row, cx.variables);
    }
}
