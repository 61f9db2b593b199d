//! Parses the two expression languages, OpenFormula and a subset of Java, into a common syntax tree.
//!
//! Entry points: [`formula::parse`] and [`java::parse`]. Nothing here evaluates, so the web UI can use it to report
//! invalid expressions.

pub mod format_pattern;
pub mod formula;
pub mod java;
mod parser;

use crate::value::Decimal;

/// The maximum nesting depth of parentheses, calls and conditionals. It bounds the stack use of tree traversals.
pub const MAX_NESTING: usize = 200;

/// `F` is the language's function enum.
#[derive(Clone, Debug)]
pub struct Expression<F> {
    pub root: Node<F>,
    /// The names of the referenced fields, without duplicates.
    pub fields: Vec<String>,
}

#[derive(Clone, Debug)]
pub enum Node<F> {
    Literal(Literal),
    /// An index into [`Expression::fields`].
    Field(usize),
    /// Operators that apply from left to right. It is flat, so that a long sum is not a deep tree.
    Chain(Box<Node<F>>, Vec<(Operator, Node<F>)>),
    /// A method's receiver is its first argument.
    Call(F, Vec<Node<F>>),
}

impl<F: PartialEq> Node<F> {
    pub fn contains_call(&self, function: &F) -> bool {
        match self {
            Self::Literal(_) | Self::Field(_) => false,
            Self::Chain(first, operations) => {
                first.contains_call(function) || operations.iter().any(|(_, operand)| operand.contains_call(function))
            }
            Self::Call(callee, arguments) => {
                callee == function || arguments.iter().any(|argument| argument.contains_call(function))
            }
        }
    }
}

#[derive(Clone, Debug)]
pub enum Literal {
    Null,
    Boolean(bool),
    Text(String),
    Char(u16),
    Int(i32),
    Long(i64),
    Float(f32),
    Double(f64),
    Decimal(Decimal),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Power,
    Concat,
    Compare(Comparison),
    /// Java's `&&` and `||`, which short-circuit.
    LogicalAnd,
    LogicalOr,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    ShiftRightUnsigned,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

impl Comparison {
    /// Unordered values, such as NaN, satisfy only `NotEqual`.
    pub fn is_satisfied_by(self, order: Option<std::cmp::Ordering>) -> bool {
        order.map_or(self == Self::NotEqual, |order| match self {
            Self::Equal => order.is_eq(),
            Self::NotEqual => order.is_ne(),
            Self::Less => order.is_lt(),
            Self::LessOrEqual => order.is_le(),
            Self::Greater => order.is_gt(),
            Self::GreaterOrEqual => order.is_ge(),
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ParseError {
    #[error("line {line}, column {column}: {message}")]
    Syntax { line: usize, column: usize, message: String },
    /// Names a function, method or class.
    #[error("{0} is not supported")]
    Unsupported(String),
}

/// Declares a language's functions, each with its spellings and its minimum and maximum argument counts.
macro_rules! functions {
    ($($variant:ident $($spelling:literal)|+ [$min_count:literal, $max_count:tt],)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Function {
            $($variant,)*
        }

        impl Function {
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => [$($spelling),+][0],)*
                }
            }

            fn find(name: &str) -> Option<(Self, std::ops::RangeInclusive<usize>)> {
                match name {
                    $($($spelling)|+ => Some((Self::$variant, $min_count..=$max_count)),)*
                    _ => None,
                }
            }
        }
    };
}
use functions;
