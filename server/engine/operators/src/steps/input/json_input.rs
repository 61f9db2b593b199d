use samovar_compute::json_path::{MissingKeyPolicy, Path};
use samovar_formats::json;
use samovar_formats::json::{Item, format_java_number};
use samovar_formats::text::{MalformedInput, Warning, WarningLog, decode_leniently};
use samovar_io::limits::read_to_vec;
use samovar_runtime::ExecutionContext;
use samovar_shared::steps::input::json_input::JsonInput;
use samovar_shared::value::Charset;

use crate::common::documents::{Document, DocumentParser, DocumentProcessor, OutputLayout, RowCollector};
use crate::common::grouping::GroupingCheck;
use crate::prelude::*;

/// As in Kettle, the step has no Encoding setting.
const ENCODING_REMEDY: &str = "convert the file to UTF-8, or read it with \"Load file content in memory\", which has an \
                               Encoding setting, and take the JSON from that field";

impl Operator for JsonInput {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        // In a path, `$[` starts an index, not Kettle's list of character codes.
        let path_texts: Vec<_> = self.fields.iter().map(|field| cx.variables().substitute_names(&field.path)).collect();
        let paths = path_texts.iter().map(|text| Path::parse(text)).collect::<StepResult<Vec<_>>>()?;
        let Some(input) = crate::common::documents::get_input_fields(&self.source, cx).await? else { return Ok(()) };
        let removed_index = input.find_index(&self.source_field).filter(|_| self.remove_source_field);
        let input_indexes = (0..input.len()).filter(|index| Some(*index) != removed_index).collect();
        let layout =
            OutputLayout::from_options(&self.options, input_indexes, self.fields.iter().map(|field| field.repeat));
        let processor = DocumentProcessor::new(cx.build_output_fields(self, &input), layout, |parser_fields| {
            let fields = parser_fields.iter().zip(path_texts).zip(paths).map(|((field, text), path)| {
                let format = TextFormat::new(field, cx.format_settings());
                PathField { path, text, grouping: GroupingCheck::from_format(&format), format }
            });
            Ok(JsonReader {
                step: self.clone(),
                fields: fields.collect(),
                warning_log: WarningLog::new(cx.logger()),
                cx: ExecutionContext::clone(cx),
            })
        })?;
        processor.read_all(cx, (&self.source, &self.options), (&input, &self.source_field)).await
    }
}

struct JsonReader {
    step: JsonInput,
    fields: Vec<PathField>,
    warning_log: WarningLog,
    cx: ExecutionContext,
}

struct PathField {
    path: Path,
    text: String,
    format: TextFormat,
    grouping: GroupingCheck,
}

impl DocumentParser for JsonReader {
    const REPEATS_EMPTY: bool = false;

    fn read(&self, source: &Document, rows: &mut RowCollector) -> StepResult {
        let decoded_text;
        let mut malformed = None;
        let document = match source {
            Document::Text(text) => {
                let text = text.unwrap_or("{}").trim_start_matches('\u{feff}');
                // Kettle's parser treats any other text as one unquoted string, which no path matches.
                let is_structured = text.trim_start().starts_with(['{', '[']);
                json::Document::parse(text).or_else(|cause| {
                    if is_structured { Err(cause) } else { Ok(json::Document::from_string_value(text)) }
                })?
            }
            _ => {
                let (bytes, size) = source.open(&self.cx)?;
                (decoded_text, malformed) = decode_leniently(read_to_vec(bytes, size)?, Charset::UTF_8);
                malformed = malformed.map(|malformed| malformed.with_remedy(ENCODING_REMEDY));
                json::Document::parse(&decoded_text).or_else(|error| {
                    malformed.map_or(Ok(()), |malformed| malformed.check_from(&decoded_text, 0)).and(Err(error))
                })?
            }
        };
        let matches = match self.step.missing_key_is_null {
            // Whether objects that `..` traverses yield null depends on the version of Kettle's library, so both
            // policies are tried.
            true => self
                .find_matches(&document, MissingKeyPolicy::Null)
                .or_else(|_| self.find_matches(&document, MissingKeyPolicy::NullUnlessDescendant))?,
            false => self.find_matches(&document, MissingKeyPolicy::NoMatch)?,
        };
        if let Some(malformed) = malformed {
            self.check_decoded(&document, &matches, malformed)?;
        }
        let row_count = matches.iter().map(Vec::len).fold(1, usize::max);
        let mut values = Vec::with_capacity(self.fields.len());
        for row in 0..row_count {
            let iter_row_items = || matches.iter().map(|iter_row_items| iter_row_items.get(row).unwrap_or(&Item::Null));
            if row_count > 1 && iter_row_items().all(|item| matches!(item, Item::Null)) {
                continue;
            }
            let result = self.fields.iter().zip(iter_row_items()).try_for_each(|(field, item)| {
                let name = &field.format.field().name;
                let value = field
                    .convert_item(&document, item)
                    .map_err(|cause| format!("field {name:?}, match {}: {cause}", row + 1));
                value.map(|value| {
                    let warning = field.find_dropped_fraction(item, &value);
                    self.warning_log.write(warning.map(|warning| warning.with_location(format!("match {}", row + 1))));
                    values.push(value);
                })
            });
            match result {
                Ok(()) => rows.push(values.drain(..))?,
                Err(cause) => rows.reject(values.drain(..), self.to_row_error(source.locate_error(cause)))?,
            }
        }
        Ok(())
    }

    fn to_row_error(&self, cause: Failure) -> RowError {
        let error = RowError::new("JsonInput001", cause);
        if self.step.source.from_field { error.with_fields(&self.step.source_field) } else { error }
    }
}

impl JsonReader {
    /// Fails if one of the `matches` contains malformed input.
    fn check_decoded(&self, document: &json::Document, matches: &[Vec<Item>], malformed: MalformedInput) -> StepResult {
        for (field, items) in self.fields.iter().zip(matches) {
            for (index, item) in items.iter().enumerate() {
                let mut text = String::new();
                document.write(item, &mut text);
                if let Some(error) = malformed.find_error(&text) {
                    fail!(MalformedInput, "field {:?}, match {}: {error}", field.format.field().name, index + 1);
                }
            }
        }
        Ok(())
    }

    /// Returns the matches of each path. Fails unless all non-empty match lists have the same length.
    fn find_matches<'a>(
        &self,
        document: &'a json::Document,
        missing: MissingKeyPolicy,
    ) -> StepResult<Vec<Vec<Item<'a>>>> {
        let mut matches: Vec<Vec<Item>> = Vec::with_capacity(self.fields.len());
        for PathField { path, text, .. } in &self.fields {
            let items = path.find(document, missing);
            if let Some((other, other_items)) =
                self.fields.iter().zip(&matches).find(|(_, other_items)| !other_items.is_empty())
                && !items.is_empty()
                && items.len() != other_items.len()
            {
                let match_count = items.len();
                let other_count = other_items.len();
                fail!(
                    MalformedInput,
                    "{text} matches {match_count} values but {} matches {other_count}; read the outer values in an earlier step",
                    other.text
                );
            }
            if !self.step.ignore_missing_paths && items.iter().all(|item| matches!(item, Item::Null)) {
                fail!(MalformedInput, "{text} matches no value; correct the path, or enable \"Ignore missing paths\"");
            }
            matches.push(items);
        }
        Ok(matches)
    }
}

impl PathField {
    /// `value` is what `item` was converted to.
    fn find_dropped_fraction(&self, item: &Item, value: &Value) -> Option<Warning> {
        let &Value::Integer(integer) = value else { return None };
        match item {
            Item::Number(digits) if digits.contains(['.', 'e', 'E']) && digits.parse::<f64>().ok()?.fract() != 0.0 => {
                Some(Warning::from_fraction(&self.format.field().name, digits, integer))
            }
            Item::Text(text) => Warning::from_dropped_fraction(&self.format, text),
            _ => None,
        }
    }

    fn convert_item<'a>(&self, document: &json::Document, item: &'a Item) -> Result<Value<'a>, ValueError> {
        let Field { kind, trim, .. } = *self.format.field();
        let text = match item {
            Item::Null => return self.format.parse_cell(None, "", "", trim),
            Item::Text(text) => {
                return self.grouping.check(text).and_then(|()| self.format.parse_cell(Some(text), "", "", trim));
            }
            // The field's mask and symbols apply to strings, not to JSON numbers.
            Item::Number(digits) => match kind {
                ValueType::Integer if let Ok(number) = digits.parse() => return Ok(Value::Integer(number)),
                ValueType::Number if let Ok(number) = digits.parse() => return Ok(Value::Number(number)),
                ValueType::BigNumber => return format_java_number(digits).parse().map(Value::BigNumber),
                ValueType::Integer => return self.format.convert(Value::BigNumber(digits.parse()?), kind),
                _ => format_java_number(digits).into_owned(),
            },
            _ => {
                let mut text = String::new();
                document.write(item, &mut text);
                text
            }
        };
        self.format.parse(&text).map(Value::into_owned)
    }
}
