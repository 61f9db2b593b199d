//! Rewrites the parts of a script that QuickJS would reject, or evaluate differently from Rhino.
//!
//! The inserted calls are defined in `js/rhino.js`. No line break is added or removed, so line numbers stay valid.

use samovar_shared::steps::scripting::tokens::{TokenKind, Tokens};

use crate::globals::CORE;

/// Reserved in QuickJS, and ordinary identifiers in Rhino. `js/rhino.js` aliases the globals of these names.
const RESERVED_WORDS: [&str; 4] = ["class", "enum", "export", "import"];
/// A script that has none of these names is unlikely to see a boxed Java number, and keeps the faster native `+`.
const BOXED_NUMBER_SOURCES: [&str; 10] =
    ["java", "Packages", "row", "fireToDB", "get", "getBigNumber", "getData", "getOrDefault", "getValue", "next"];
/// These names, `BOXED_NUMBER_SOURCES`, and any method whose name starts with `get` can return Java strings.
const JAVA_STRING_SOURCES: [&str; 2] = ["rows", "str2RegExp"];
/// The tokens around an equality that bind less tightly than it.
const EQUALITY_DELIMITERS: [&str; 14] = ["", "(", ")", "[", "]", "{", "}", ",", ";", "=", "&&", "||", "?", ":"];
const PREFIX_OPERATORS: [&str; 10] = ["+", "-", "!", "~", "++", "--", "typeof", "void", "delete", "new"];
const MULTIPLICATIVE_OPERATORS: [&str; 4] = ["*", "/", "%", "**"];

pub fn translate_script(source: &str) -> String {
    let tokens = Tokens::new(source);
    let mut rewriter = Rewriter { texts: tokens.iter().map(|token| token.text.to_owned()).collect(), tokens };
    let has_boxed_numbers = rewriter.tokens.iter().any(|token| BOXED_NUMBER_SOURCES.contains(&token.text));
    let has_java_strings = has_boxed_numbers
        || (0..rewriter.tokens.len()).any(|index| {
            let text = rewriter.tokens.get_text(index);
            JAVA_STRING_SOURCES.contains(&text) || text.starts_with("get") && !rewriter.tokens.is_identifier(index)
        });
    for index in 0..rewriter.tokens.len() {
        rewriter.rename_reserved_word(index);
        rewriter.rewrite_loop(index);
        rewriter.rewrite_eval(index);
        if has_boxed_numbers && rewriter.starts_additive_expression(index) {
            rewriter.rewrite_additions(index);
        }
        if has_java_strings && rewriter.starts_additive_expression(index) {
            rewriter.rewrite_equality(index);
        }
    }
    let mut translated = String::with_capacity(source.len());
    let mut end_offset = 0;
    for (token, text) in rewriter.tokens.iter().zip(&rewriter.texts) {
        translated.extend([&source[end_offset..token.offset], text]);
        end_offset = token.offset + token.text.len();
    }
    translated + &source[end_offset..]
}

struct Rewriter<'a> {
    tokens: Tokens<'a>,
    /// The output text of each token.
    texts: Vec<String>,
}

impl Rewriter<'_> {
    fn rename_reserved_word(&mut self, index: usize) {
        let tokens = &self.tokens;
        if !RESERVED_WORDS.contains(&tokens.get_text(index)) || !tokens.is_identifier(index) {
            return;
        }
        let is_key = tokens.get_text(index + 1) == ":" && matches!(tokens.get_previous_text(index), "{" | ",");
        let is_declaration = tokens
            .get(index + 1)
            .is_some_and(|next| next.text == "{" || next.kind == TokenKind::Name && !next.starts_line);
        if !is_key && !is_declaration {
            self.texts[index].insert_str(0, "__");
        }
    }

    /// `for (key in object)` gets Rhino's key order, and `for each (value in object)` becomes `for ... of`.
    fn rewrite_loop(&mut self, index: usize) {
        let tokens = &self.tokens;
        let is_for_each = tokens.get_text(index + 1) == "each";
        let open_index = index + 1 + usize::from(is_for_each);
        if tokens[index].kind != TokenKind::Keyword || tokens[index].text != "for" || tokens.get_text(open_index) != "("
        {
            return;
        }
        let separator = tokens.list_children(open_index).find(|child| matches!(tokens[*child].text, ";" | "in"));
        let Some(in_index) = separator.filter(|child| tokens[*child].text == "in") else { return };
        if is_for_each {
            self.texts[index + 1].clear();
            self.texts[in_index] = format!("of {CORE}.listValues((");
        } else {
            self.texts[in_index] = format!("in {CORE}.orderKeys((");
        }
        self.texts[tokens[open_index].next_index - 1].push_str("))");
    }

    fn rewrite_eval(&mut self, index: usize) {
        let tokens = &self.tokens;
        if tokens.get_text(index) == "eval"
            && tokens.get_text(index + 1) == "("
            && tokens.is_identifier(index)
            && tokens.get_previous_text(index) != "function"
        {
            self.texts[index + 1].push_str(&format!("{CORE}.translateScript("));
            self.texts[tokens[index + 1].next_index - 1].push(')');
        }
    }

    fn starts_additive_expression(&self, index: usize) -> bool {
        let token = &self.tokens[index];
        let previous = self.tokens.get_previous_text(index);
        let is_punctuation = token.kind == TokenKind::Punctuation;
        if self.tokens.follows_operand(index) {
            // A new statement, after an omitted semicolon.
            return token.starts_line && !is_punctuation;
        }
        let continues_expression = PREFIX_OPERATORS.contains(&previous)
            || MULTIPLICATIVE_OPERATORS.contains(&previous)
            || previous == "."
            || previous == "}" && is_punctuation;
        !continues_expression
    }

    /// Replaces `a + b` and `a += b` with calls of `add`, which treats a boxed Java number as a number unless the
    /// other operand is text. From the first string literal on, the native operator gives the same result.
    fn rewrite_additions(&mut self, start_index: usize) {
        let Some(mut end_index) = self.skip_term(start_index) else { return };
        let mut call_count = 0;
        while matches!(self.tokens.get_text(end_index), "+" | "-") {
            let Some(term_end_index) = self.skip_term(end_index + 1) else { break };
            if self.tokens[end_index].text == "+" {
                self.texts[end_index] = ",".into();
                self.texts[term_end_index - 1].push(')');
                call_count += 1;
            }
            end_index = term_end_index;
        }
        let mut calls = format!(" {CORE}.add(").repeat(call_count);
        let tokens = &self.tokens;
        let target_index = start_index.checked_sub(2).filter(|index| tokens.is_identifier(*index));
        if let Some(target_index) = target_index
            && tokens.get_previous_text(start_index) == "+="
            && tokens.is_expression_end(end_index)
            && !RESERVED_WORDS.contains(&tokens[target_index].text)
        {
            self.texts[start_index - 1] = "=".into();
            calls.insert_str(0, &format!(" {CORE}.add({},", tokens[target_index].text));
            self.texts[end_index - 1].push(')');
        }
        self.texts[start_index].insert_str(0, &calls);
    }

    /// Replaces `a == b` and `a != b` with a call of `areEqual`, which compares two Java strings or numbers by value.
    fn rewrite_equality(&mut self, start_index: usize) -> Option<()> {
        let tokens = &self.tokens;
        let operator_index = self.skip_term(start_index)?;
        let negation = match tokens.get_text(operator_index) {
            "==" => "",
            "!=" => "!",
            _ => return None,
        };
        let end_index = self.skip_term(operator_index + 1)?;
        let previous = tokens.get_previous_text(start_index);
        let is_left_complete =
            tokens.follows_operand(start_index) || previous == "return" || EQUALITY_DELIMITERS.contains(&previous);
        let is_right_complete =
            tokens.is_expression_end(end_index) || EQUALITY_DELIMITERS.contains(&tokens.get_text(end_index));
        let right = &tokens[operator_index + 1];
        if is_left_complete && is_right_complete && right.kind != TokenKind::Literal && right.text != "null" {
            self.texts[start_index].insert_str(0, &format!(" {negation}{CORE}.areEqual("));
            self.texts[operator_index] = ",".into();
            self.texts[end_index - 1].push(')');
        }
        Some(())
    }

    /// The index after the multiplicative expression at `index`; `None` for a string, function or object literal.
    fn skip_term(&self, mut index: usize) -> Option<usize> {
        let tokens = &self.tokens;
        loop {
            while PREFIX_OPERATORS.contains(&tokens.get_text(index)) {
                index += 1;
            }
            let is_primary =
                |kind, text| matches!((kind, text), (TokenKind::Name | TokenKind::Literal, _) | (_, "(" | "["));
            index = tokens.get(index).filter(|token| is_primary(token.kind, token.text))?.next_index;
            while let Some(token) = tokens.get(index) {
                index = match token.text {
                    "." => tokens.get(index + 1)?.next_index,
                    "?" if tokens.get_text(index + 1) == "." => return None,
                    "(" | "[" => token.next_index,
                    "++" | "--" if token.ends_operand => token.next_index,
                    _ => break,
                };
            }
            if !MULTIPLICATIVE_OPERATORS.contains(&tokens.get_text(index)) {
                return Some(index);
            }
            index += 1;
        }
    }
}
