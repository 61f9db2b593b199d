use crate::steps::prelude::*;

/// Sends rows that violate a rule to the error hop, or fails if there is none.
#[derive(Clone, Debug, Step)]
#[step(id = "Validator", name = "Data validator", name_zh = "数据检验", family = Utility, icon = LuShieldCheck, error_hop)]
pub struct Validator {
    /// A null passes every rule but "Null allowed".
    #[setting(xml = "validator_field")]
    pub validations: Vec<Validation>,
    /// Reject a row once for each violated rule, not only for the first.
    #[setting(xml = "validate_all", label = "Report all errors")]
    pub report_all: bool,
    /// Reject a row once, with its errors concatenated.
    #[setting(xml = "concat_errors", when = "report_all")]
    pub join_errors: bool,
    /// The separator between concatenated errors.
    #[setting(xml = "concat_separator", new = "|", when = "report_all & join_errors")]
    pub separator: String,
}

#[derive(Clone, Debug, Settings)]
pub struct Validation {
    /// The field to check.
    #[setting(xml = "name", required)]
    pub field: InputField,
    /// A name for these rules.
    #[setting(xml = "validation_name")]
    pub name: String,
    /// The value may be null.
    #[setting(new = true)]
    pub null_allowed: bool,
    /// The value must be null.
    #[setting(xml = "only_null_allowed")]
    pub only_null: bool,
    /// Text may contain only the digits 0 to 9.
    #[setting(xml = "only_numeric_allowed")]
    pub only_digits: bool,
    /// The type of the minimum, the maximum and the allowed values.
    #[setting(xml = "data_type", label = "Type")]
    pub kind: ValueType,
    /// The field must be of that type.
    #[setting(xml = "data_type_verified")]
    pub check_type: bool,
    /// The mask that parses the minimum, the maximum and the allowed values.
    #[setting(xml = "conversion_mask", label = "Format")]
    pub mask: Mask,
    /// The decimal separator of the minimum, the maximum and the allowed values.
    #[setting(xml = "decimal_symbol")]
    pub decimal: String,
    /// The thousands separator of the minimum, the maximum and the allowed values.
    #[setting(xml = "grouping_symbol")]
    pub group: String,
    /// The minimum length of the value's text.
    #[setting(label = "Minimum length", integer)]
    pub min_length: Templated,
    /// The maximum length of the value's text.
    #[setting(label = "Maximum length", integer)]
    pub max_length: Templated,
    /// The lowest value allowed.
    #[setting(xml = "min_value")]
    pub minimum: Templated,
    /// The highest value allowed.
    #[setting(xml = "max_value")]
    pub maximum: Templated,
    /// The required prefix.
    #[setting(xml = "start_string", label = "Expected start string")]
    pub starts_with: Templated,
    /// The required suffix.
    #[setting(xml = "end_string", label = "Expected end string")]
    pub ends_with: Templated,
    /// The forbidden prefix.
    #[setting(xml = "start_string_not_allowed", label = "Not allowed start string")]
    pub never_starts_with: Templated,
    /// The forbidden suffix.
    #[setting(xml = "end_string_not_allowed", label = "Not allowed end string")]
    pub never_ends_with: Templated,
    /// A Java regular expression that the whole text must match.
    #[setting(xml = "regular_expression", label = "Regular expression expected to match")]
    pub matches: Templated,
    /// A Java regular expression that the whole text must not match.
    #[setting(xml = "regular_expression_not_allowed", label = "Regular expression not allowed to match")]
    pub never_matches: Templated,
    /// The only values that the field may have.
    #[setting(xml = "allowed_value/value", item_label = "Value", when = "!allowed_from_step", unordered)]
    pub allowed_values: Vec<Templated>,
    /// Read the allowed values from another step.
    #[setting(xml = "is_sourcing_values")]
    pub allowed_from_step: bool,
    /// The step that supplies the allowed values.
    #[setting(xml = "sourcing_step", when = "allowed_from_step", required)]
    pub source_step: SourceStep,
    /// The field of that step that contains the allowed values.
    #[setting(xml = "sourcing_field", source = "source_step", when = "allowed_from_step", required)]
    pub source_field: InputField,
    /// The error code of a rejected row, instead of Kettle's KVD001 to KVD015.
    pub error_code: Templated,
    /// The error description of a rejected row, instead of the default, which names the rule.
    pub error_description: Templated,
}

impl StepLogic for Validator {}
