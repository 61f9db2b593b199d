//! Vectorized evaluation of Kettle's condition trees.

use std::borrow::Cow;
use std::cmp::Ordering;

use arrow_array::builder::make_view;
use arrow_array::{Array, StringViewArray};
use arrow_buffer::BooleanBuffer;
use samovar_core::batch::{Batch, Values};
use samovar_core::binding::find_column_index;
use samovar_core::error::{StepResult, fail};
use samovar_core::rejects::{Rejects, RowError};
use samovar_shared::settings::{Condition, Constant, Function, Operator, split_list_items};
use samovar_shared::value::{Comparator, Converter, Field, Fields, FormatSettings, TextFormat, Trim, Value, ValueType};

use crate::java_regex;
use crate::java_regex::JavaRegex;

/// The longest text that Arrow stores inside its view.
const MAX_INLINE_BYTES: usize = 12;

/// A condition that is bound to the fields of its input.
pub struct BoundCondition {
    is_negated: bool,
    node: Node,
}

enum Node {
    Constant(bool),
    Comparison(Box<Comparison>),
    Compound(Vec<(Operator, BoundCondition)>),
}

impl BoundCondition {
    pub fn bind(condition: &Condition, fields: &Fields, format_settings: &FormatSettings) -> StepResult<Self> {
        let node = if !condition.parts.is_empty() {
            let bind_part = |part: &Condition| Ok((part.operator, Self::bind(part, fields, format_settings)?));
            Node::Compound(condition.parts.iter().map(bind_part).collect::<StepResult<_>>()?)
        } else if condition.function == Function::True {
            Node::Constant(true)
        } else if condition.left.is_empty() {
            // Condition.evaluate returns false for this even when it is negated.
            Node::Constant(condition.negated)
        } else {
            Node::Comparison(Box::new(Comparison::bind(condition, fields, format_settings)?))
        };
        Ok(Self { is_negated: condition.negated, node })
    }

    /// Returns a mask of the rows that satisfy the condition. An evaluation error is added to `rejects` as fatal.
    pub fn evaluate(&self, batch: &Batch, rejects: &mut Rejects) -> BooleanBuffer {
        self.evaluate_selected(&BooleanBuffer::new_set(batch.len()), batch, rejects)
    }

    /// Evaluates only the rows in `selection`, because a subcondition that Kettle short-circuits must not fail. The
    /// other result bits are unspecified.
    fn evaluate_selected(&self, selection: &BooleanBuffer, batch: &Batch, rejects: &mut Rejects) -> BooleanBuffer {
        let matches = match &self.node {
            Node::Constant(result) => BooleanBuffer::collect_bool(batch.len(), |_| *result),
            Node::Comparison(comparison) => comparison.evaluate_selected(selection, batch, rejects),
            Node::Compound(parts) => {
                let first = parts[0].1.evaluate_selected(selection, batch, rejects);
                parts[1..].iter().fold(first, |matches, (operator, part)| {
                    let mut evaluate_part =
                        |mask: &BooleanBuffer| part.evaluate_selected(&(selection & mask), batch, rejects);
                    match operator {
                        Operator::And => &matches & &evaluate_part(&matches),
                        Operator::AndNot => &matches & &!&evaluate_part(&matches),
                        Operator::Or => &matches | &evaluate_part(&!&matches),
                        Operator::OrNot => &matches | &!&evaluate_part(&!&matches),
                        Operator::Xor => &matches ^ &evaluate_part(selection),
                        Operator::None | Operator::Not => matches,
                    }
                })
            }
        };
        if self.is_negated { !&matches } else { matches }
    }
}

struct Comparison {
    function: Function,
    column_index: usize,
    left_format: TextFormat,
    operand: Operand,
    right_format: TextFormat,
    comparator: Comparator,
}

enum Operand {
    Column(usize),
    Constant(Value<'static>, Option<Matcher>),
}

impl Comparison {
    fn bind(condition: &Condition, fields: &Fields, format_settings: &FormatSettings) -> StepResult<Self> {
        let function = condition.function;
        let column_index = find_column_index(fields, &condition.left)?;
        let left = Field { descending: false, ..fields[column_index].clone() };
        let right_index =
            (!condition.right.is_empty()).then(|| find_column_index(fields, &condition.right)).transpose()?;
        let constant = condition.constant.as_ref().map(|constant| parse_constant(constant, format_settings));
        let (right, operand) = match (constant, right_index) {
            (None | Some((_, Value::Null)), Some(right_index)) => {
                (fields[right_index].clone(), Operand::Column(right_index))
            }
            (Some((field, value)), _) => {
                let matcher = Matcher::new(function, &value, &TextFormat::new(&field, format_settings))?;
                let (field, value) = if matcher.is_some() {
                    (field, value)
                } else {
                    convert_to_left_type(field, value, &left, format_settings)
                };
                (field, Operand::Constant(value, matcher))
            }
            (None, None) if function.has_right_side() => {
                fail!(InvalidSetting, "the condition on field {:?} has no right operand", left.name)
            }
            (None, None) => (left.clone(), Operand::Constant(Value::Null, None)),
        };
        Ok(Self {
            function,
            column_index,
            operand,
            comparator: Comparator::new(&left, &right, format_settings),
            left_format: TextFormat::new(&left, format_settings),
            right_format: TextFormat::new(&right, format_settings),
        })
    }

    fn evaluate_selected(&self, selection: &BooleanBuffer, batch: &Batch, rejects: &mut Rejects) -> BooleanBuffer {
        let column = batch.column(self.column_index);
        if let Some(matches) = self.evaluate_vectorized(column.values()) {
            return matches;
        }
        BooleanBuffer::collect_bool(batch.len(), |row| {
            selection.value(row)
                && self.evaluate_row(&column.get(row), batch, row).unwrap_or_else(|error| {
                    rejects.add(row, RowError::fatal(error));
                    false
                })
        })
    }

    /// Fast path for common comparisons with a constant, which cannot fail. Returns `None` if it does not apply.
    fn evaluate_vectorized(&self, values: &Values) -> Option<BooleanBuffer> {
        let Operand::Constant(constant, None) = &self.operand else { return None };
        let field = self.left_format.field();
        let is_plain = field.kind == ValueType::String && !field.case_insensitive && field.trim == Trim::None;
        let matches = match (values, constant) {
            (Values::Integer(numbers), Value::Integer(constant)) | (Values::Date(numbers), Value::Date(constant)) => {
                let accepted_orderings = get_accepted_orderings(self.function)?;
                let numbers = numbers.values();
                BooleanBuffer::collect_bool(numbers.len(), |row| {
                    accepted_orderings[(numbers[row].cmp(constant) as i8 + 1) as usize]
                })
            }
            (Values::String(strings), Value::String(constant)) if is_plain && !constant.is_empty() => {
                match self.function {
                    Function::Equal => compare_strings_equal(strings, constant),
                    Function::NotEqual => !&compare_strings_equal(strings, constant),
                    _ => return None,
                }
            }
            _ => return None,
        };
        Some(match values.as_array().nulls() {
            Some(validity) if self.function == Function::NotEqual => &matches | &!validity.inner(),
            Some(validity) => &matches & validity.inner(),
            None => matches,
        })
    }

    fn evaluate_row(&self, left: &Value, batch: &Batch, row: usize) -> StepResult<bool> {
        let is_null = || self.left_format.format_settings().is_null(left);
        let (right, matcher) = match &self.operand {
            Operand::Column(column_index) => (&batch.column(*column_index).get(row), &None),
            Operand::Constant(value, matcher) => (value, matcher),
        };
        Ok(match (self.function, get_accepted_orderings(self.function)) {
            (Function::IsNull, _) => is_null(),
            (Function::IsNotNull, _) => !is_null(),
            (Function::Less | Function::LessOrEqual | Function::Regexp | Function::Like, _) if is_null() => false,
            (_, Some(accepted_orderings)) => {
                accepted_orderings[(self.comparator.compare(left, right)? as i8 + 1) as usize]
            }
            (_, None) => {
                let row_matcher =
                    if matcher.is_none() { Matcher::new(self.function, right, &self.right_format)? } else { None };
                match matcher.as_ref().or(row_matcher.as_ref()).zip(self.left_format.to_compatible_string(left)) {
                    Some((matcher, text)) => matcher.matches(&text)?,
                    None => false,
                }
            }
        })
    }
}

/// For a comparison `function`, returns its result when the left operand is less than, equal to and greater than the
/// right.
fn get_accepted_orderings(function: Function) -> Option<[bool; 3]> {
    let predicate = match function {
        Function::Equal => Ordering::is_eq,
        Function::NotEqual => Ordering::is_ne,
        Function::Less => Ordering::is_lt,
        Function::LessOrEqual => Ordering::is_le,
        Function::Greater => Ordering::is_gt,
        Function::GreaterOrEqual => Ordering::is_ge,
        _ => return None,
    };
    Some([Ordering::Less, Ordering::Equal, Ordering::Greater].map(predicate))
}

fn compare_strings_equal(strings: &StringViewArray, constant: &str) -> BooleanBuffer {
    if constant.len() <= MAX_INLINE_BYTES {
        let views = strings.views();
        let constant = make_view(constant.as_bytes(), 0, 0);
        BooleanBuffer::collect_bool(views.len(), |row| views[row] == constant)
    } else {
        BooleanBuffer::collect_bool(strings.len(), |row| strings.value(row) == constant)
    }
}

/// As in ValueMetaAndData, the text is parsed without the format mask, and unparsable text is null.
fn parse_constant(constant: &Constant, format_settings: &FormatSettings) -> (Field, Value<'static>) {
    let value = match constant.is_null || constant.text.is_empty() {
        true => Value::Null,
        false => constant.parse_text(&constant.text, format_settings).unwrap_or_default(),
    };
    (constant.build_field(), value)
}

/// Converts a constant to the type of `left` once, to avoid a conversion for every row.
fn convert_to_left_type(
    field: Field,
    value: Value<'static>,
    left: &Field,
    format_settings: &FormatSettings,
) -> (Field, Value<'static>) {
    let is_widening = (left.kind, field.kind) == (ValueType::Integer, ValueType::Number);
    match Converter::new(&field, left, format_settings).convert(value.clone()) {
        Ok(converted) if !is_widening && field.kind != left.kind => (left.clone(), converted),
        _ => (field, value),
    }
}

/// The compiled right operand of a string function.
enum Matcher {
    Pattern(Box<JavaRegex>),
    List(foldhash::HashSet<String>),
    Substring(Function, String),
}

impl Matcher {
    /// Returns `None` if `value` is null or `function` is not a string function.
    fn new(function: Function, value: &Value, format: &TextFormat) -> StepResult<Option<Self>> {
        let text =
            if function == Function::InList { format.to_text(value) } else { format.to_compatible_string(value) };
        let Some(text) = text else { return Ok(None) };
        Ok(match function {
            Function::Regexp => Some(Self::Pattern(Box::new(java_regex::compile_full_match(&text)?))),
            Function::Like => {
                Some(Self::Pattern(Box::new(java_regex::compile_full_match(&convert_like_to_regex(&text))?)))
            }
            Function::InList => Some(Self::List(split_list_items(&text).collect())),
            Function::Contains | Function::StartsWith | Function::EndsWith => {
                Some(Self::Substring(function, text.into_owned()))
            }
            _ => None,
        })
    }

    fn matches(&self, text: &str) -> StepResult<bool> {
        Ok(match self {
            Self::Pattern(pattern) => pattern.is_match(text)?,
            Self::List(items) => items.contains(text),
            Self::Substring(Function::StartsWith, substring) => text.starts_with(substring),
            Self::Substring(Function::EndsWith, substring) => !text.is_empty() && text.ends_with(substring),
            Self::Substring(_, substring) => text.contains(substring),
        })
    }
}

fn convert_like_to_regex(like: &str) -> String {
    let translate_character = |character: char| match character {
        '%' => Cow::Borrowed(".*"),
        '?' => Cow::Borrowed("."),
        _ => Cow::Owned(regex::escape(character.encode_utf8(&mut [0; 4]))),
    };
    like.chars().map(translate_character).collect()
}
