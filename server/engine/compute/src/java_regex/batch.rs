//! Searches the values of a column with one regular expression. Entry point: [`BatchRegex::create_searcher`].
//!
//! A pattern that needs no backtracking runs on `regex-automata` with buffers that belong to the searcher, so a value
//! costs no allocation and no synchronization. Such a pattern cannot distinguish the bytes of one equivalence class, so
//! short values with the same sequence of classes, such as most codes and numbers, share one search.

use std::ops::Range;

use fancy_regex::{Assertion, Expr};
use foldhash::HashMap;
use parking_lot::Mutex;
use regex_automata::nfa::thompson::NFA;
use regex_automata::util::captures::Captures;
use regex_automata::{Input, meta};
use samovar_shared::value::ValueError;

use super::{Groups, JavaRegex, Template, visit_matches};

/// A value's length and the classes of its bytes.
type Signature = [u8; 32];
/// The memo is cleared when it has this many signatures or groups.
const MAX_MEMO_SIZE: usize = 1 << 14;

pub struct BatchRegex {
    regex: JavaRegex,
    automaton: Option<Automaton>,
}

/// Equivalent to [`JavaRegex::single_line`].
struct Automaton {
    regex: meta::Regex,
    byte_classes: [u8; 256],
    /// The states of finished searchers.
    state_pool: Mutex<Vec<State>>,
}

struct State {
    cache: meta::Cache,
    captures: Captures,
    /// The range in `matches` for each signature.
    memo: HashMap<Signature, Range<usize>>,
    /// The groups of consecutive matches.
    matches: Groups,
}

impl BatchRegex {
    pub fn new(regex: JavaRegex) -> Self {
        Self { automaton: Automaton::new(regex.single_line.as_str()), regex }
    }

    pub fn regex(&self) -> &JavaRegex {
        &self.regex
    }

    /// Returns a searcher for one batch.
    pub fn create_searcher(&self) -> Searcher<'_> {
        let state = self.automaton.as_ref().map(|automaton| {
            automaton.state_pool.lock().pop().unwrap_or_else(|| State {
                cache: automaton.regex.create_cache(),
                captures: automaton.regex.create_captures(),
                memo: HashMap::default(),
                matches: Vec::new(),
            })
        });
        Searcher { owner: self, state, groups: Vec::new() }
    }
}

impl Automaton {
    /// Returns `None` if `expression` needs more than a finite automaton.
    fn new(expression: &str) -> Option<Self> {
        let is_regular = |node: &Expr| {
            matches!(
                node,
                Expr::Empty
                    | Expr::Any { .. }
                    | Expr::Assertion(Assertion::StartText | Assertion::EndText)
                    | Expr::Literal { .. }
                    | Expr::Concat(_)
                    | Expr::Alt(_)
                    | Expr::Group(_)
                    | Expr::Repeat { hi: 1.., .. }
                    | Expr::Delegate { .. }
            )
        };
        let root = Expr::parse_tree(expression).ok()?.expr;
        if root.has_descendant_or_self(|node| !is_regular(node)) {
            return None;
        }
        let mut pattern = String::new();
        root.to_str(&mut pattern, 0);
        let regex = meta::Regex::new(&pattern).ok()?;
        let classes = *NFA::new(&pattern).ok()?.byte_classes();
        let byte_classes = std::array::from_fn(|byte| classes.get(byte as u8));
        Some(Self { regex, byte_classes, state_pool: Mutex::default() })
    }

    /// Returns `None` unless `text` is short and has no line terminator, control character or non-ASCII character.
    #[inline]
    fn compute_signature(&self, text: &str) -> Option<Signature> {
        let mut signature = Signature::default();
        let mut is_printable = true;
        for (class, byte) in signature.get_mut(1..text.len() + 1)?.iter_mut().zip(text.bytes()) {
            *class = self.byte_classes[usize::from(byte)];
            is_printable &= matches!(byte, b' '..=b'~');
        }
        signature[0] = text.len() as u8;
        is_printable.then_some(signature)
    }
}

pub struct Searcher<'a> {
    owner: &'a BatchRegex,
    state: Option<State>,
    groups: Groups,
}

impl Searcher<'_> {
    /// Equivalent to [`JavaRegex::replace_all`].
    pub fn replace_all(&mut self, text: &str, template: &Template, output: &mut String) -> Result<(), ValueError> {
        let (Some(automaton), Some(state)) = (&self.owner.automaton, &mut self.state) else {
            return self.owner.regex.replace_all(text, template, output).map(drop);
        };
        let signature = automaton.compute_signature(text);
        if signature.is_none() && self.owner.regex.needs_multi_line(text) {
            return self.owner.regex.replace_all(text, template, output).map(drop);
        }
        let State { cache, captures, memo, matches } = state;
        let search = |start_offset: usize, groups: &mut Groups| {
            automaton.regex.search_captures_with(cache, &Input::new(text).range(start_offset..), captures);
            groups.clear();
            groups.extend(captures.iter().map(|group| group.map(|span| span.range())));
            Ok(captures.is_match())
        };
        let mut copied_offset = 0;
        let mut replace_match =
            |groups: &[Option<Range<usize>>]| template.replace_match(text, groups, &mut copied_offset, output);
        if let Some(signature) = signature {
            let range = match memo.get(&signature) {
                Some(range) => range.clone(),
                None => {
                    if memo.len().max(matches.len()) >= MAX_MEMO_SIZE {
                        memo.clear();
                        matches.clear();
                    }
                    let start = matches.len();
                    visit_matches(text, true, &mut self.groups, search, |groups| matches.extend_from_slice(groups))?;
                    memo.insert(signature, start..matches.len());
                    start..matches.len()
                }
            };
            matches[range].chunks(automaton.regex.captures_len()).for_each(&mut replace_match);
        } else {
            visit_matches(text, true, &mut self.groups, search, replace_match)?;
        }
        output.push_str(&text[copied_offset..]);
        Ok(())
    }
}

impl Drop for Searcher<'_> {
    fn drop(&mut self) {
        if let Some(automaton) = &self.owner.automaton {
            automaton.state_pool.lock().extend(self.state.take());
        }
    }
}
