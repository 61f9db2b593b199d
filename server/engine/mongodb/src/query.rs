//! The filter or the pipeline of MongoDB input.

use mongodb::bson::{Bson, Document, doc};
use samovar_core::batch::Batch;
use samovar_core::binding::find_column_index;
use samovar_core::error::{ErrorContext, StepResult, fail};
use samovar_shared::steps::input::mongodb_input::MongoDbInput;
use samovar_shared::value::{FormatSettings, TextFormat, Value};
use samovar_shared::variables::Variables;

use crate::documents::convert_to_bson;
use crate::json::{Parameter, Parser, Position};

pub struct Query(QueryKind);

enum QueryKind {
    Find { filter: Document, projection: Document },
    Aggregate(Vec<Bson>),
}

impl Query {
    /// Expands variables as text, and binds each `?{field}` to its value in the single-row batch `row`.
    pub fn parse(
        step: &MongoDbInput,
        variables: &Variables,
        row: Option<(&Batch, &FormatSettings)>,
    ) -> StepResult<Self> {
        let lookup = row.map(|(row, format_settings)| {
            move |name: &str| -> StepResult<Parameter> {
                let index = find_column_index(row.fields(), name)?;
                let value = row.column(index).get(0);
                let format = TextFormat::new(&row.fields()[index], format_settings);
                let text = format.format(&value).unwrap_or_default();
                let value = match &value {
                    // A BigNumber is stored as text, but without quotes it is a number.
                    Value::BigNumber(number) => Bson::String(number.to_string()),
                    other => convert_to_bson(other, &format),
                };
                Ok(Parameter { value, text })
            }
        });
        let lookup = lookup.as_ref().map(|lookup| lookup as &dyn Fn(&str) -> StepResult<Parameter>);
        // A setting that is only `?{field}` requests the whole JSON text from the row.
        let expand_text = |setting: &str| {
            let text = variables.substitute(setting);
            let name = text.trim().strip_prefix("?{").and_then(|rest| rest.strip_suffix('}'));
            match lookup.zip(name.filter(|name| !name.contains('}'))) {
                Some((find_parameter, name)) => find_parameter(name).map(|parameter| (parameter.text, None)),
                None => Ok((text, lookup)),
            }
        };
        let parse_document = |setting: &str, position: Position| {
            let (text, lookup) = expand_text(setting)?;
            if setting.trim().is_empty() || (lookup.is_some() || row.is_none()) && text.trim().is_empty() {
                return Ok(Document::new());
            }
            Parser::new(&text, lookup).parse_document(position)
        };
        if !step.is_pipeline {
            return Ok(Self(QueryKind::Find {
                filter: parse_document(&step.query, Position::Data).with_context(|| "Query")?,
                projection: parse_document(&step.projection, Position::Expression).with_context(|| "Projection")?,
            }));
        }
        let (text, lookup) = expand_text(&step.query)?;
        let stages = Parser::new(&text, lookup).parse_list(Position::Expression).with_context(|| "Query")?;
        if stages.is_empty() {
            fail!(InvalidSetting, "the aggregation pipeline is empty");
        }
        Ok(Self(QueryKind::Aggregate(stages)))
    }

    /// MongoDB accepts these stages only at the top level.
    pub(crate) fn find_write_stage(&self) -> Option<&'static str> {
        let QueryKind::Aggregate(stages) = &self.0 else { return None };
        let has_stage = |name: &&str| stages.iter().filter_map(Bson::as_document).any(|stage| stage.contains_key(name));
        ["$out", "$merge"].into_iter().find(has_stage)
    }

    pub(crate) fn into_command(self, collection: &str) -> Document {
        match self.0 {
            QueryKind::Find { filter, projection } => {
                doc! { "find": collection, "filter": filter, "projection": projection }
            }
            QueryKind::Aggregate(stages) => doc! { "aggregate": collection, "pipeline": stages, "cursor": {} },
        }
    }
}
