//! The conditions in `[?(...)]`, as Jayway JsonPath 2.5 evaluates them.

use std::cmp::Ordering;

use samovar_formats::json::{Document, Item, format_java_number};
use samovar_shared::value::{Decimal, compare_text, count_utf16_units};

use super::{MissingKeyPolicy, Path};
use crate::java_regex::JavaRegex;

pub enum Filter {
    Any(Vec<Filter>),
    All(Vec<Filter>),
    Not(Box<Filter>),
    Exists(Operand),
    Matches(Operand, Box<JavaRegex>),
    Compare(Operand, Relation, Operand),
}

pub enum Operand {
    /// From `@`.
    Relative(Path),
    /// From `$`.
    Absolute(Path),
    Constant(Item<'static>),
    List(Vec<Item<'static>>),
}

#[derive(Clone, Copy)]
pub enum Relation {
    Equal,
    NotEqual,
    /// Equal, and of the same type.
    Identical,
    NotIdentical,
    Order(fn(Ordering) -> bool),
    In,
    NotIn,
    Contains,
    SubsetOf,
    AnyOf,
    NoneOf,
    Size,
    Empty,
}

/// What an operand evaluates to.
enum Value<'a> {
    /// A definite path without a match. It is not equal to any value, including null.
    Undefined,
    /// Never an array.
    Single(Item<'a>),
    /// The elements of an array, or all matches of an indefinite path.
    List(Vec<Item<'a>>),
}

impl Filter {
    /// `missing` determines whether a missing last key of an operand evaluates to null.
    pub fn accepts(&self, document: &Document, item: &Item, missing: MissingKeyPolicy) -> bool {
        match self {
            Self::Any(filters) => filters.iter().any(|filter| filter.accepts(document, item, missing)),
            Self::All(filters) => filters.iter().all(|filter| filter.accepts(document, item, missing)),
            Self::Not(filter) => !filter.accepts(document, item, missing),
            Self::Exists(Operand::Relative(path)) => path.exists(document, item.clone()),
            Self::Exists(Operand::Absolute(path)) => path.exists(document, document.get_root()),
            Self::Exists(_) => true,
            Self::Matches(operand, pattern) => {
                let text = match operand.evaluate(document, item, missing) {
                    Value::Single(Item::Text(text)) => text,
                    Value::Single(Item::Number(digits)) => format_number(&digits).into(),
                    Value::Single(Item::Boolean(flag)) => flag.to_string().into(),
                    _ => "".into(),
                };
                pattern.is_match(&text).unwrap_or(false)
            }
            Self::Compare(left, relation, right) => {
                let [left, right] = [left, right].map(|operand| operand.evaluate(document, item, missing));
                relation.evaluate(document, &left, &right)
            }
        }
    }
}

impl Operand {
    fn evaluate<'a>(&'a self, document: &'a Document, item: &Item<'a>, missing: MissingKeyPolicy) -> Value<'a> {
        let (path, start) = match self {
            Self::Relative(path) => (path, item.clone()),
            Self::Absolute(path) => (path, document.get_root()),
            Self::Constant(constant) => return Value::Single(constant.clone()),
            Self::List(items) => return Value::List(items.clone()),
        };
        let mut matches = path.find_from(document, start, missing);
        if !path.is_definite() {
            return Value::List(matches);
        }
        matches.pop().map_or(Value::Undefined, |item| Value::from_item(document, item))
    }
}

impl<'a> Value<'a> {
    fn from_item(document: &'a Document, item: Item<'a>) -> Self {
        if let Item::Array(array) = item {
            Self::List(document.iter_children(array).collect())
        } else {
            Self::Single(item)
        }
    }

    /// Text equals a number with that spelling, and a number equals text with that value.
    fn equals(&self, document: &Document, other: &Value) -> bool {
        match (self, other) {
            (Self::Single(Item::Text(text)), Value::Single(Item::Number(digits))) => *text == format_number(digits),
            (Self::Single(Item::Number(left)), Value::Single(Item::Text(right))) => {
                compare_numbers(left, right).is_some_and(Ordering::is_eq)
            }
            _ => self.is_identical(document, other),
        }
    }

    fn is_identical(&self, document: &Document, other: &Value) -> bool {
        match (self, other) {
            (Self::Single(left), Value::Single(right)) => are_identical(document, left, right),
            (Self::List(left), Value::List(right)) => {
                left.len() == right.len() && left.iter().zip(right).all(|(a, b)| are_identical(document, a, b))
            }
            _ => false,
        }
    }

    fn is_in(&self, document: &Document, items: &[Item]) -> bool {
        items.iter().any(|item| self.equals(document, &Value::from_item(document, item.clone())))
    }

    fn get_size(&self) -> Option<usize> {
        match self {
            Self::Single(Item::Text(text)) => Some(count_utf16_units(text)),
            Self::List(items) => Some(items.len()),
            _ => None,
        }
    }
}

impl Relation {
    fn evaluate(self, document: &Document, left: &Value, right: &Value) -> bool {
        use Value::{List, Single};
        let is_in = |item: &Item, items: &[Item]| Value::from_item(document, item.clone()).is_in(document, items);
        match (self, left, right) {
            (Self::Equal, ..) => left.equals(document, right),
            (Self::NotEqual, ..) => !left.equals(document, right),
            (Self::Identical, ..) => left.is_identical(document, right),
            (Self::NotIdentical, ..) => !left.is_identical(document, right),
            (Self::Order(predicate), Single(Item::Number(a)), Single(Item::Number(b))) => {
                compare_numbers(a, b).is_some_and(predicate)
            }
            (Self::Order(predicate), Single(Item::Text(a)), Single(Item::Text(b))) => {
                predicate(compare_text(a, b, false))
            }
            (Self::In, _, List(items)) => left.is_in(document, items),
            (Self::NotIn, _, List(items)) => !left.is_in(document, items),
            (Self::NotIn, _, Single(Item::Object(_))) => true,
            (Self::Contains, Single(Item::Text(text)), Single(Item::Text(substring))) => text.contains(&**substring),
            (Self::Contains, List(items), _) => right.is_in(document, items),
            (Self::SubsetOf, List(a), List(b)) => a.iter().all(|item| is_in(item, b)),
            (Self::AnyOf, List(a), List(b)) => a.iter().any(|item| is_in(item, b)),
            (Self::NoneOf, List(a), List(b)) => !a.iter().any(|item| is_in(item, b)),
            (Self::Size, _, Single(Item::Number(expected))) => {
                left.get_size().is_some_and(|size| expected.parse::<f64>().is_ok_and(|n| n.trunc() == size as f64))
            }
            (Self::Empty, Single(Item::Object(object)), Single(Item::Boolean(expected))) => {
                document.iter_keys(*object).next().is_none() == *expected
            }
            (Self::Empty, _, Single(Item::Boolean(expected))) => {
                left.get_size().is_some_and(|size| (size == 0) == *expected)
            }
            _ => false,
        }
    }
}

fn are_identical(document: &Document, left: &Item, right: &Item) -> bool {
    match (left, right) {
        (Item::Number(a), Item::Number(b)) => compare_numbers(a, b).is_some_and(Ordering::is_eq),
        (Item::Array(_), Item::Array(_)) => {
            Value::from_item(document, left.clone()).is_identical(document, &Value::from_item(document, right.clone()))
        }
        (&Item::Object(a), &Item::Object(b)) => {
            let has_identical_member = |(key, value): (&str, Item)| {
                document.find_member(b, key).is_some_and(|other| are_identical(document, &value, &other))
            };
            document.iter_keys(a).count() == document.iter_keys(b).count()
                && document.iter_keys(a).zip(document.iter_children(a)).all(has_identical_member)
        }
        _ => left == right,
    }
}

fn compare_numbers(left: &str, right: &str) -> Option<Ordering> {
    Some(left.parse::<Decimal>().ok()?.cmp(&right.parse().ok()?))
}

/// Formats `digits` as Jayway JsonPath does: Java's string form of the parsed value, converted to a `BigDecimal`.
fn format_number(digits: &str) -> String {
    format_java_number(digits).parse::<Decimal>().map_or_else(|_| digits.to_owned(), |number| number.to_string())
}
