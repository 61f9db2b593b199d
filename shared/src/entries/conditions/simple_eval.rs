use crate::steps::prelude::*;

/// Succeeds if a variable, or a field of the first result row, meets a condition.
#[derive(Clone, Debug, Step)]
#[step(entry, id = "SIMPLE_EVAL", name = "Simple evaluation", name_zh = "检验字段的值", family = Conditions, icon = LuScale)]
pub struct SimpleEval {
    /// The source of the value to test.
    #[setting(xml = "valuetype", label = "Evaluate", new = "variable")]
    pub source: Source,
    /// A field of the first result row.
    #[setting(xml = "fieldname", when = "source=field", required)]
    pub field: Templated,
    /// `NAME` or `${NAME}`.
    #[setting(xml = "variablename", when = "source=variable", required)]
    pub variable: Templated,
    /// Test only whether the variable has a value.
    #[setting(xml = "successwhenvarset", label = "Success when variable set", when = "source=variable")]
    pub tests_presence: bool,
    /// The type as which the values are parsed.
    #[setting(xml = "fieldtype", label = "Type")]
    pub kind: OperandType,
    /// The format of all the dates. If empty, `M/d/yy h:mm a`.
    #[setting(variables, when = "kind=datetime")]
    pub mask: Mask,
    /// The comparison operator. It is case-sensitive, and a regular expression must match the whole text.
    #[setting(section = "Success on", xml = "successcondition", label = "Success condition", when = "kind=string")]
    pub text_comparison: TextComparison,
    /// The comparison operator. "Is between" includes both bounds.
    #[setting(xml = "successnumbercondition", label = "Success condition", when = "kind=number|datetime")]
    pub comparison: Comparison,
    /// Y, Yes, True and 1 are true.
    #[setting(xml = "successbooleancondition", label = "Success condition", new = "false", when = "kind=boolean")]
    pub boolean_condition: BooleanCondition,
    /// The value to compare with. List items are separated by commas.
    #[setting(xml = "comparevalue", when = "kind!=boolean")]
    pub value: Templated,
    /// The lower bound.
    #[setting(xml = "minvalue", when = "kind=number|datetime & comparison=between")]
    pub minimum: Templated,
    /// The upper bound, which must be greater than the lower bound.
    #[setting(xml = "maxvalue", when = "kind=number|datetime & comparison=between")]
    pub maximum: Templated,
}

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
pub enum Source {
    #[choice(code = "field")]
    Field,
    #[choice(code = "variable")]
    Variable,
}

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
pub enum OperandType {
    #[choice(code = "string")]
    Text,
    #[choice(code = "number")]
    Number,
    #[choice(code = "datetime")]
    Date,
    #[choice(code = "boolean")]
    Boolean,
}

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
pub enum BooleanCondition {
    #[choice(code = "true")]
    True,
    #[choice(code = "false")]
    False,
}

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
pub enum TextComparison {
    #[choice(code = "equal")]
    Equals,
    #[choice(code = "different")]
    Differs,
    #[choice(code = "contains")]
    Contains,
    #[choice(code = "notcontains")]
    DoesNotContain,
    #[choice(code = "startswith")]
    StartsWith,
    #[choice(code = "notstatwith")]
    DoesNotStartWith,
    #[choice(code = "endswith")]
    EndsWith,
    #[choice(code = "notendwith")]
    DoesNotEndWith,
    #[choice(code = "regexp")]
    Matches,
    #[choice(code = "inlist")]
    IsInList,
    #[choice(code = "notinlist")]
    IsNotInList,
}

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
pub enum Comparison {
    #[choice(code = "equal")]
    Equals,
    #[choice(code = "different")]
    Differs,
    #[choice(code = "smaller")]
    IsLess,
    #[choice(code = "smallequal")]
    IsAtMost,
    #[choice(code = "greater")]
    IsGreater,
    #[choice(code = "greaterequal")]
    IsAtLeast,
    #[choice(code = "between")]
    IsBetween,
    #[choice(code = "inlist")]
    IsInList,
    #[choice(code = "notinlist")]
    IsNotInList,
}

impl StepLogic for SimpleEval {}
