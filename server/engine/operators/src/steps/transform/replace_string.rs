use memchr::memmem::Finder;
use samovar_compute::java_regex;
use samovar_compute::java_regex::{BatchRegex, JavaRegex, Searcher, Template};
use samovar_shared::steps::transform::replace_string::{ReplaceString, Replacement};

use crate::common::columns::{BoundRoute, create_reject_handler, edit_text};
use crate::prelude::*;

impl Operator for ReplaceString {
    fn get_field_access(&self) -> FieldAccess {
        FieldAccess::FORWARDING
    }

    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let Some(input) = cx.peek_input_fields().await? else { return Ok(()) };
        let fields = cx.build_output_fields(self, &input);
        let lines: Vec<_> =
            self.fields.iter().map(|line| BoundReplacement::new(line, &input, cx)).collect::<StepResult<_>>()?;
        cx.map(move |batch, rejects| {
            let mut columns = batch.columns().to_vec();
            for line in &lines {
                let route = &line.route;
                let on_error = &mut create_reject_handler(rejects, "ReplaceString001", line.route.name());
                let mut searcher = line.regex.create_searcher();
                let result = edit_text(&columns[route.input_index], &route.format, on_error, |row, text, output| {
                    line.apply(&mut searcher, text, |column_index| columns[column_index].get(row), output)
                })?;
                route.store_result(result, &mut columns);
            }
            Ok(Batch::new(fields.clone(), columns, batch.len()))
        })
        .await
    }
}

struct BoundReplacement {
    route: BoundRoute,
    regex: BatchRegex,
    is_regex: bool,
    /// Set if the search needs no regular expression.
    literal_finder: Option<Finder<'static>>,
    replacement: ReplacementSource,
}

enum ReplacementSource {
    /// An invalid template is an error only if there is a match.
    Template(Result<Template, ValueError>),
    /// If the field is null, a value that matches in full becomes null, and any other value is unchanged.
    Field { column_index: usize, format: Box<TextFormat>, full_match_regex: Box<JavaRegex> },
}

impl BoundReplacement {
    fn new(line: &Replacement, input: &Fields, cx: &StepContext) -> StepResult<Self> {
        let route = BoundRoute::new(&line.route, input, cx)?;
        let search = cx.substitute(&line.search);
        let text_if = |is_enabled: bool, text: &'static str| if is_enabled { text } else { "" };
        let boundary = text_if(line.whole_word, r"\b");
        let body = if line.is_regex { search.clone() } else { java_regex::quote_literal(&search) };
        let pattern =
            [text_if(!line.case_sensitive, "(?i)"), text_if(line.unicode, "(?U)"), boundary, &body, boundary].concat();
        let regex = java_regex::compile_partial_match(&pattern)?;
        let replacement = match line.replace_with_field.as_str() {
            _ if line.set_empty_string => ReplacementSource::Template(Ok(Template::from_literal(""))),
            "" => {
                ReplacementSource::Template(parse_template(&cx.substitute(&line.replace_with), &regex, line.is_regex))
            }
            name => {
                let column_index = find_column_index(input, name)?;
                let format = Box::new(TextFormat::new(&input[column_index], cx.format_settings()));
                ReplacementSource::Field {
                    column_index,
                    format,
                    full_match_regex: java_regex::compile_full_match(&pattern)?.into(),
                }
            }
        };
        let needs_case_folding = !line.case_sensitive && search.to_lowercase() != search.to_uppercase();
        let is_literal = !(line.is_regex || line.whole_word || needs_case_folding || search.is_empty());
        Ok(Self {
            route,
            regex: BatchRegex::new(regex),
            is_regex: line.is_regex,
            literal_finder: is_literal.then(|| Finder::new(&search).into_owned()),
            replacement,
        })
    }

    #[inline]
    fn apply<'a, 'v>(
        &self,
        searcher: &mut Searcher,
        text: &'a str,
        get_value: impl FnOnce(usize) -> Value<'v>,
        output: &'a mut String,
    ) -> Result<Option<&'a str>, ValueError> {
        match &self.replacement {
            ReplacementSource::Template(template) => self.replace(searcher, text, template, output).map(Some),
            ReplacementSource::Field { column_index, format, full_match_regex } => {
                match format.to_text(&get_value(*column_index)) {
                    Some(replacement) => self
                        .replace(
                            searcher,
                            text,
                            &parse_template(&replacement, self.regex.regex(), self.is_regex),
                            output,
                        )
                        .map(Some),
                    None => Ok((!full_match_regex.is_match(text)?).then_some(text)),
                }
            }
        }
    }

    fn replace<'a>(
        &self,
        searcher: &mut Searcher,
        text: &'a str,
        template: &Result<Template, ValueError>,
        output: &'a mut String,
    ) -> Result<&'a str, ValueError> {
        let template = match template {
            Ok(template) => template,
            Err(cause) => return if self.regex.regex().is_match(text)? { Err(cause.clone()) } else { Ok(text) },
        };
        let (Some(finder), Some(replacement)) = (&self.literal_finder, template.as_literal()) else {
            searcher.replace_all(text, template, output)?;
            return Ok(output);
        };
        let mut copied_offset = 0;
        for start in finder.find_iter(text.as_bytes()) {
            output.extend([&text[copied_offset..start], replacement]);
            copied_offset = start + finder.needle().len();
        }
        if copied_offset == 0 {
            return Ok(text);
        }
        output.push_str(&text[copied_offset..]);
        Ok(output)
    }
}

/// Kettle interprets `$` and `\` as Java does even in a literal search. Where that would fail, they are literal.
fn parse_template(text: &str, regex: &JavaRegex, is_regex: bool) -> Result<Template, ValueError> {
    Template::new(text, regex).or_else(|cause| if is_regex { Err(cause) } else { Ok(Template::from_literal(text)) })
}
