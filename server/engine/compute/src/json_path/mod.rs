//! Paths in the dialect of Jayway's JsonPath, which Kettle uses.
//!
//! It differs from RFC 9535: a missing last key can evaluate to null, a filter tests an object itself, a list of keys
//! produces an object, and filters have different operators.

pub mod filter;
pub mod syntax;

use filter::Filter;
use samovar_core::error::{ErrorContext, StepResult};
use samovar_formats::json::{Document, Item, write_key, write_list};
use samovar_shared::value::double_to_string;

pub struct Path(pub Vec<Segment>);

pub enum Segment {
    Key(String),
    Keys(Vec<String>),
    All,
    Indexes(Vec<i64>),
    Slice(Option<i64>, Option<i64>),
    Filter(Filter),
    /// `..`: the next segment applies at every depth.
    Descendants,
    Length,
    /// A function of the numbers in an array.
    Aggregate(fn(&[f64]) -> f64),
}

impl Segment {
    /// Whether it has at most one match.
    fn is_definite(&self) -> bool {
        match self {
            Self::Key(_) | Self::Keys(_) | Self::Length | Self::Aggregate(_) => true,
            Self::Indexes(indexes) => indexes.len() == 1,
            Self::All | Self::Slice(..) | Self::Filter(_) | Self::Descendants => false,
        }
    }
}

/// The result for an object that lacks a path's last key.
#[derive(Clone, Copy, PartialEq)]
pub enum MissingKeyPolicy {
    NoMatch,
    Null,
    /// Null, unless the object was matched by `..`.
    NullUnlessDescendant,
}

impl Path {
    pub fn parse(text: &str) -> StepResult<Self> {
        syntax::parse_path(text).with_context(|| format!("the path {text:?}"))
    }

    pub fn find<'a>(&self, document: &'a Document, missing: MissingKeyPolicy) -> Vec<Item<'a>> {
        self.find_from(document, document.get_root(), missing)
    }

    pub fn find_from<'a>(&self, document: &'a Document, start: Item<'a>, missing: MissingKeyPolicy) -> Vec<Item<'a>> {
        let is_descendant_search = matches!(self.0[..], [.., Segment::Descendants, _]);
        let is_missing_null = missing == MissingKeyPolicy::Null
            || (missing == MissingKeyPolicy::NullUnlessDescendant && !is_descendant_search);
        let mut evaluator =
            PathEvaluator { document, missing, is_missing_null, matches: Vec::new(), has_missing_key: false };
        evaluator.apply(&self.0, start);
        evaluator.matches
    }

    pub fn is_definite(&self) -> bool {
        self.0.iter().all(Segment::is_definite)
    }

    /// The existence test of a filter. An indefinite path passes even without a match, unless it references a missing
    /// key.
    pub fn exists<'a>(&self, document: &'a Document, start: Item<'a>) -> bool {
        let (prefix, suffix) = self.0.split_at(self.0.iter().take_while(|segment| segment.is_definite()).count());
        let mut evaluator = PathEvaluator {
            document,
            missing: MissingKeyPolicy::NoMatch,
            is_missing_null: false,
            matches: Vec::new(),
            has_missing_key: false,
        };
        evaluator.apply(prefix, start);
        let Some(item) = evaluator.matches.pop() else { return false };
        evaluator.apply(suffix, item);
        !evaluator.has_missing_key || suffix.iter().any(|segment| matches!(segment, Segment::Descendants))
    }
}

struct PathEvaluator<'a> {
    document: &'a Document<'a>,
    missing: MissingKeyPolicy,
    is_missing_null: bool,
    matches: Vec<Item<'a>>,
    /// Whether any visited object lacked a key of the path.
    has_missing_key: bool,
}

impl<'a> PathEvaluator<'a> {
    fn apply(&mut self, segments: &[Segment], item: Item<'a>) {
        let Some((segment, rest)) = segments.split_first() else { return self.matches.push(item) };
        let Self { document, missing, .. } = *self;
        match (segment, &item) {
            (Segment::Key(key), &Item::Object(object)) => match document.find_member(object, key) {
                Some(member) => self.apply(rest, member),
                None if self.is_missing_null && rest.is_empty() => self.matches.push(Item::Null),
                None => self.has_missing_key = true,
            },
            (Segment::Keys(keys), &Item::Object(object)) if rest.is_empty() => self.merge_members(object, keys),
            (Segment::Keys(keys), &Item::Object(object)) => {
                self.apply_to_each(rest, keys.iter().filter_map(|key| document.find_member(object, key)));
            }
            (Segment::All, &Item::Array(container) | &Item::Object(container)) => {
                self.apply_to_each(rest, document.iter_children(container));
            }
            (Segment::Indexes(indexes), &Item::Array(array)) => {
                let get_element = |index: &i64| document.iter_children(array).nth(self.resolve_index(array, *index)?);
                self.apply_to_each(rest, indexes.iter().filter_map(get_element).collect::<Vec<_>>());
            }
            (&Segment::Slice(start, end), &Item::Array(array)) => {
                let [start, end] = [start.unwrap_or(0), end.unwrap_or(i64::MAX)]
                    .map(|bound| self.resolve_index(array, bound).unwrap_or(0));
                self.apply_to_each(rest, document.iter_children(array).take(end).skip(start));
            }
            (Segment::Filter(filter), &Item::Array(array)) => {
                self.apply_to_each(
                    rest,
                    document.iter_children(array).filter(|element| filter.accepts(document, element, missing)),
                );
            }
            (Segment::Filter(filter), Item::Object(_)) if filter.accepts(document, &item, missing) => {
                self.apply(rest, item)
            }
            (Segment::Descendants, &Item::Array(container) | &Item::Object(container)) => {
                // The recursion applies the filter to each object of an array, so the array itself is skipped.
                if !matches!((rest, &item), ([Segment::Filter(_), ..], Item::Array(_))) {
                    self.apply(rest, item);
                }
                self.apply_to_each(segments, document.iter_children(container));
            }
            (Segment::Length, &Item::Array(container) | &Item::Object(container)) => {
                self.matches.push(Item::Number(document.iter_children(container).count().to_string().into()));
            }
            (Segment::Aggregate(aggregate), &Item::Array(array)) => {
                let parse_number = |item| if let Item::Number(digits) = item { digits.parse().ok() } else { None };
                let numbers: Vec<f64> = document.iter_children(array).filter_map(parse_number).collect();
                if !numbers.is_empty() {
                    self.matches.push(Item::Number(double_to_string(aggregate(&numbers)).into()));
                }
            }
            _ => {}
        }
    }

    fn apply_to_each(&mut self, segments: &[Segment], items: impl IntoIterator<Item = Item<'a>>) {
        items.into_iter().for_each(|item| self.apply(segments, item));
    }

    /// A negative index counts from the end.
    fn resolve_index(&self, array: u32, index: i64) -> Option<usize> {
        let from_end = || self.document.iter_children(array).count().checked_sub(index.unsigned_abs() as usize);
        usize::try_from(index).ok().or_else(from_end)
    }

    fn merge_members(&mut self, object: u32, keys: &[String]) {
        let get_member = |key| self.document.find_member(object, key).or(self.is_missing_null.then_some(Item::Null));
        let mut text = String::new();
        write_list(
            ['{', '}'],
            keys.iter().filter_map(|key| Some((key, get_member(key)?))),
            &mut text,
            |(key, item), out| {
                write_key(key, out);
                self.document.write(&item, out);
            },
        );
        self.matches.push(Item::Text(text.into()));
    }
}
