//! Decides from the text of scripts whether they run natively, need Rhino, or are not supported.
//!
//! Entry point: [`analyze_scripts`]. A use of Java that the text does not show fails when it is reached.

use std::collections::{BTreeSet, HashMap};

use super::java_api::{JavaClass, find_class};
use super::java_imports::is_runtime_class;
use super::tokens::{TokenKind, Tokens};

pub const RHINO_CLASS: &str = "org.mozilla.javascript.Context";
/// The string literal with which a script asks for Rhino. Kettle ignores it.
const RHINO_DIRECTIVES: [&str; 2] = ["\"use rhino\"", "'use rhino'"];
const RHINO_FUNCTIONS: [&str; 8] =
    ["JavaAdapter", "JavaImporter", "Iterator", "uneval", "XML", "XMLList", "Namespace", "QName"];
/// The methods that return null, as in a Kettle run that has no repository and no metastore.
const NULL_GETTERS: [&str; 2] = ["getRepository", "getMetaStore"];
/// The maximum number of assignments through which a type is propagated, as in `a = new ...; b = a.getTime()`.
const INFERENCE_PASS_COUNT: usize = 3;

pub struct ScriptRequirements {
    /// A message for each feature that neither engine has.
    pub unsupported_features: Vec<String>,
    /// Rhino's class, and the library classes that the scripts name. Empty if they run natively.
    pub java_classes: Vec<String>,
}

/// `sources` share their variables.
pub fn analyze_scripts(sources: &[&str]) -> ScriptRequirements {
    let source = sources.join("\n;");
    let mut analyzer = Analyzer { tokens: Tokens::new(&source), variables: HashMap::new() };
    for _ in 0..INFERENCE_PASS_COUNT {
        analyzer.variables = analyzer.infer_variables();
    }
    let mut needs_rhino = false;
    let mut unsupported_features = BTreeSet::new();
    for index in 0..analyzer.tokens.len() {
        match analyzer.check_syntax(index).or_else(|| analyzer.evaluate_chain(index).err()) {
            Some(MissingFeature::InRhino) => needs_rhino = true,
            Some(MissingFeature::Unsupported(message)) => _ = unsupported_features.insert(message),
            None => {}
        }
    }
    let java_classes = if needs_rhino { analyzer.list_java_classes() } else { Vec::new() };
    ScriptRequirements { unsupported_features: unsupported_features.into_iter().collect(), java_classes }
}

/// A feature that has no native version.
enum MissingFeature {
    InRhino,
    Unsupported(String),
}

/// A Java class, or an instance of it.
#[derive(Clone, Copy)]
struct JavaType {
    class: &'static JavaClass,
    is_static: bool,
}

/// The type of an expression, and the index of the token after it.
type TypedExpression = (JavaType, usize);

/// `None` if the type is unknown.
type Resolution = Result<Option<TypedExpression>, MissingFeature>;

struct Analyzer<'a> {
    tokens: Tokens<'a>,
    /// Every name that the script binds. A name has a type if all its assignments agree, from the end of the first:
    /// before that it may be an input field.
    variables: HashMap<&'a str, Option<TypedExpression>>,
}

impl<'a> Analyzer<'a> {
    fn check_syntax(&self, index: usize) -> Option<MissingFeature> {
        let tokens = &self.tokens;
        let text = tokens.get_text(index);
        let is_called = tokens.get_text(index + 1) == "(";
        let is_global_call = is_called && tokens.is_identifier(index) && !self.variables.contains_key(text);
        if is_global_call && text == "resolveIP" {
            return Some(MissingFeature::Unsupported(format!("the script function {text} is not supported")));
        }
        let is_xml_literal =
            text == "<" && matches!(tokens.get_previous_text(index), "=" | "+=" | "(" | "," | "return");
        let needs_rhino = is_xml_literal
            || text == "@"
            || RHINO_DIRECTIVES.contains(&text)
            || is_global_call && RHINO_FUNCTIONS.contains(&text)
            || is_called && text == "toSource"
            || is_called && text == "catch" && tokens.get_text(index + 3) == "if";
        needs_rhino.then_some(MissingFeature::InRhino)
    }

    /// Whether the result of the call whose arguments open at `open_index` is dereferenced with no null check or `try`.
    fn is_result_dereferenced(&self, open_index: usize) -> bool {
        let tokens = &self.tokens;
        let method = tokens.get_previous_text(open_index);
        // Another call of the method may be the null check.
        let is_guard = |index: usize| {
            tokens.get_text(index) == "try" || index + 1 != open_index && tokens.get_text(index) == method
        };
        if (0..tokens.len()).any(is_guard) {
            return false;
        }
        let end_index = tokens[open_index].next_index;
        if !tokens.is_expression_end(end_index) {
            return tokens.get_text(end_index) == ".";
        }
        let is_in_chain = |index: usize| {
            tokens[index].kind == TokenKind::Name
                || matches!((tokens.get_text(index), tokens.get_text(index + 1)), ("." | ")", _) | ("(", ")"))
        };
        let operator_index = (1..open_index).rfind(|index| !is_in_chain(*index));
        let Some(operator_index) = operator_index.filter(|index| tokens.get_text(*index) == "=") else { return false };
        let variable = tokens.get_previous_text(operator_index);
        let is_use = |index: &usize| {
            index + 1 != operator_index && tokens.is_identifier(*index) && tokens.get_text(*index) == variable
        };
        let mut uses = (0..tokens.len()).filter(is_use).peekable();
        uses.peek().is_some() && uses.all(|index| tokens.get_text(index + 1) == ".")
    }

    fn list_java_classes(&self) -> Vec<String> {
        let tokens = &self.tokens;
        let is_free =
            |index: &usize| tokens.is_identifier(*index) && !self.variables.contains_key(tokens.get_text(*index));
        let names = (0..tokens.len()).filter(is_free).filter_map(|index| Some(self.parse_class_name(index)?.0));
        let library_classes: BTreeSet<String> = names.filter(|name| !is_runtime_class(name)).collect();
        [RHINO_CLASS.to_owned()].into_iter().chain(library_classes).collect()
    }

    /// Whether the literals among the arguments that open at `open_index` rule out the native version of a member.
    fn has_unsupported_literal(&self, class: &JavaClass, member_name: &str, open_index: usize) -> bool {
        let tokens = &self.tokens;
        if (class.name, member_name) == ("java.math.BigInteger", "new") {
            // Only the constructor from a signum and a magnitude is native.
            return tokens.get_text(open_index + 1) != "1";
        }
        let is_string = |index: &usize| tokens[*index].kind == TokenKind::String;
        let Some(literal_index) = tokens.list_children(open_index).find(is_string) else { return false };
        let literal = tokens.get_text(literal_index).trim_matches(['"', '\'']);
        let is_first_argument = literal_index == open_index + 1;
        match (class.name, member_name) {
            ("java.util.Date", "new") => is_first_argument,
            ("java.security.MessageDigest", "getInstance") => {
                !["MD5", "SHA", "SHA1", "SHA-1", "SHA-224", "SHA-256", "SHA-384", "SHA-512"]
                    .contains(&literal.to_ascii_uppercase().as_str())
                    && is_first_argument
                    && tokens.is_expression_end(literal_index + 1)
            }
            ("java.lang.String", "format") => literal.replace("%%", "").split('%').skip(1).any(|specifier| {
                let conversion =
                    specifier.trim_start_matches(|flag: char| flag.is_ascii_digit() || "$-+ ,(.".contains(flag));
                conversion.starts_with(|conversion| !"sSbBxXodfn".contains(conversion))
            }),
            _ => false,
        }
    }

    fn infer_variables(&self) -> HashMap<&'a str, Option<TypedExpression>> {
        let tokens = &self.tokens;
        let mut variables = HashMap::new();
        let mut bind = |index: usize, value: Option<TypedExpression>| {
            let is_same = |(first, _): &TypedExpression| {
                value.is_some_and(|(other, _)| {
                    first.class.name == other.class.name && first.is_static == other.is_static
                })
            };
            let variable = variables.entry(tokens.get_text(index)).or_insert(value);
            *variable = variable.filter(is_same);
        };
        for index in 0..tokens.len() {
            if tokens[index].kind == TokenKind::Keyword && matches!(tokens.get_text(index), "function" | "catch") {
                let is_named = tokens.is_identifier(index + 1);
                let open_index = index + 1 + usize::from(is_named);
                if is_named {
                    bind(index + 1, None);
                }
                if tokens.get_text(open_index) == "(" {
                    tokens.list_children(open_index).for_each(|parameter_index| bind(parameter_index, None));
                }
            } else if tokens.is_identifier(index) {
                match tokens.get_text(index + 1) {
                    "=" if tokens.get_text(index + 2) == "null" && tokens.is_expression_end(index + 3) => {}
                    "=" => {
                        let start_index = index + 2 + usize::from(tokens.get_text(index + 2) == "new");
                        let value = self.evaluate_chain(start_index).ok().flatten();
                        bind(index, value.filter(|(_, end_index)| tokens.is_expression_end(*end_index)));
                    }
                    "+=" | "-=" | "*=" | "/=" | "in" | "of" | "=>" => bind(index, None),
                    _ => {}
                }
            }
        }
        variables
    }

    /// Follows member accesses and calls from the identifier at `start_index`, for as long as their type is known.
    fn evaluate_chain(&self, start_index: usize) -> Resolution {
        let tokens = &self.tokens;
        let mut current = self.resolve_identifier(start_index)?;
        while let Some((receiver, index)) = current {
            current = match tokens.get_text(index) {
                "(" if receiver.is_static => {
                    self.resolve_member(receiver, "new", index)?;
                    Some((JavaType { is_static: false, ..receiver }, tokens[index].next_index))
                }
                "." => self.resolve_member(receiver, tokens.get_text(index + 1), index + 2)?,
                _ => break,
            };
        }
        Ok(current)
    }

    fn resolve_identifier(&self, index: usize) -> Resolution {
        if !self.tokens.is_identifier(index) {
            return Ok(None);
        }
        let name = self.tokens.get_text(index);
        let globals = find_class("Globals").filter(|class| class.find_members(name, false).next().is_some());
        match (self.variables.get(name), globals) {
            (Some(variable), _) => {
                Ok(variable.filter(|(_, end_index)| *end_index <= index).map(|(java_type, _)| (java_type, index + 1)))
            }
            (None, Some(class)) => self.resolve_member(JavaType { class, is_static: false }, name, index + 1),
            (None, None) => self.resolve_class(index),
        }
    }

    /// Returns the qualified class name that starts at `start_index`, if one does, and the index after it.
    fn parse_class_name(&self, start_index: usize) -> Option<(String, usize)> {
        let tokens = &self.tokens;
        // An input field may well be called `org`, and have a property `Name`.
        let (mut index, min_package_count) = match tokens.get_text(start_index) {
            "Packages" if tokens.get_text(start_index + 1) == "." => (start_index + 2, 0),
            "java" | "javax" => (start_index, 2),
            "org" | "com" | "net" | "edu" => (start_index, 3),
            _ => return None,
        };
        let mut segments = vec![tokens.get_text(index)];
        while !tokens.get_text(index).starts_with(char::is_uppercase) {
            if tokens.get_text(index + 1) != "." {
                return None;
            }
            index += 2;
            segments.push(tokens.get_text(index));
        }
        (segments.len() > min_package_count).then(|| (segments.join("."), index + 1))
    }

    fn resolve_class(&self, start_index: usize) -> Resolution {
        let Some((name, end_index)) = self.parse_class_name(start_index) else { return Ok(None) };
        let class = find_class(&name).ok_or(MissingFeature::InRhino)?;
        Ok(Some((JavaType { class, is_static: true }, end_index)))
    }

    /// Resolves the member `name` of `receiver`. If it is called, its arguments open at `index`.
    fn resolve_member(&self, receiver: JavaType, name: &str, index: usize) -> Resolution {
        let JavaType { class, is_static } = receiver;
        let tokens = &self.tokens;
        let members: Vec<_> = class.find_members(name, is_static).collect();
        let build_error = |detail: &str| {
            if class.is_kettle_object {
                MissingFeature::Unsupported(format!("{}.{name}{detail} is not supported in scripts", class.name))
            } else {
                MissingFeature::InRhino
            }
        };
        let is_called = tokens.get_text(index) == "(";
        if members.is_empty() {
            let has_wildcard_member = class.find_members("*", false).next().is_some();
            let is_allowed = !is_static && (!is_called || has_wildcard_member);
            return if is_allowed { Ok(None) } else { Err(build_error("")) };
        }
        if is_called && NULL_GETTERS.contains(&name) && self.is_result_dereferenced(index) {
            let message = format!("{name} returns null in scripts, and this one uses the result without a null check");
            return Err(MissingFeature::Unsupported(message));
        }
        let (member, end_index) = if is_called {
            let separator_count = tokens.list_children(index).filter(|child| tokens.get_text(*child) == ",").count();
            let argument_count = separator_count + usize::from(tokens.get_text(index + 1) != ")");
            let member = members.iter().find(|member| member.accepts_arguments(argument_count));
            let member = member.filter(|_| !self.has_unsupported_literal(class, name, index));
            (
                Some(member.ok_or_else(|| build_error(&format!(" with {argument_count} arguments")))?),
                tokens[index].next_index,
            )
        } else {
            (members.iter().find(|member| member.arities.is_empty()), index)
        };
        let class = member.and_then(|member| member.find_result_class());
        Ok(class.map(|class| (JavaType { class, is_static: false }, end_index)))
    }
}
