//! The parts of a document, read as Kettle reads them.

use serde::{Deserialize, Serialize};

use super::Kind;
use crate::xml::Element;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Point {
    pub x: i32,
    pub y: i32,
}

impl Point {
    pub(crate) fn read(element: &Element, [x, y]: [&str; 2]) -> Self {
        Self { x: read_integer(element, x), y: read_integer(element, y) }
    }
}

fn read_integer(element: &Element, path: &str) -> i32 {
    element.find_text(path).and_then(|text| text.parse().ok()).unwrap_or(0)
}

/// A step of a transformation, or an entry of a job.
#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    pub name: String,
    pub type_id: String,
    pub position: Point,
    pub is_drawn: bool,
    /// Distinguishes job entries that are drawn more than once under one name. Otherwise 0.
    pub nr: i32,
    pub element: Element,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Partitioning {
    pub method: String,
    pub schema: String,
}

impl Step {
    pub(crate) fn read(element: &Element, kind: Kind) -> Self {
        Self {
            name: element.get_string("name"),
            type_id: element.get_string("type"),
            position: Point::read(element, kind.position_paths()),
            is_drawn: element.get_flag(kind.drawn_path(), false),
            nr: if kind == Kind::Job { read_integer(element, "nr") } else { 0 },
            element: element.clone(),
        }
    }

    /// How many copies run: a number or a variable.
    pub fn copies(&self) -> String {
        self.element.find_text("copies").map_or_else(|| "1".into(), Into::into)
    }

    /// Whether rows are distributed round-robin to the next steps, rather than copied to all of them.
    pub fn distributes(&self) -> bool {
        self.element.get_flag("distribute", true)
    }

    pub fn partitioning(&self) -> Option<Partitioning> {
        let method =
            self.element.find_text("partitioning/method").filter(|method| !method.eq_ignore_ascii_case("none"))?;
        Some(Partitioning { method: method.into(), schema: self.element.get_string("partitioning/schema_name") })
    }
}

/// When a job follows a hop. A transformation's hops are all `Always`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum HopCondition {
    Always,
    Success,
    Failure,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hop {
    pub from: String,
    pub to: String,
    /// The index of the step that `from` names, if there is one.
    pub from_step: Option<usize>,
    pub to_step: Option<usize>,
    pub enabled: bool,
    pub condition: HopCondition,
}

impl Hop {
    pub(crate) fn read(element: &Element, kind: Kind, find_step_index: &dyn Fn(&str, i32) -> Option<usize>) -> Self {
        let from = element.get_string("from");
        let to = element.get_string("to");
        let read_copy_number = |path| if kind == Kind::Job { read_integer(element, path) } else { 0 };
        let condition = if kind == Kind::Transformation || element.get_flag("unconditional", false) {
            HopCondition::Always
        } else if element.get_flag("evaluation", true) {
            HopCondition::Success
        } else {
            HopCondition::Failure
        };
        let from_step = find_step_index(&from, read_copy_number("from_nr"));
        let to_step = find_step_index(&to, read_copy_number("to_nr"));
        Self { from, to, from_step, to_step, enabled: element.get_flag("enabled", true), condition }
    }

    /// The indexes of both steps, unless the hop dangles.
    pub fn get_endpoints(&self) -> Option<(usize, usize)> {
        self.from_step.zip(self.to_step)
    }
}

/// Where a step sends the rows that it rejects. An empty string means unset; any value may contain variables.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ErrorHandling {
    pub source: String,
    pub target: String,
    pub enabled: bool,
    pub count_field: String,
    pub description_field: String,
    pub fields_field: String,
    pub codes_field: String,
    pub max_errors: String,
    pub max_percent: String,
    pub min_rows: String,
}

impl ErrorHandling {
    pub(crate) fn read(element: &Element) -> Self {
        Self {
            source: element.get_string("source_step"),
            target: element.get_string("target_step"),
            // Only `StepErrorMeta` reads its flag case-sensitively.
            enabled: element.get_string("is_enabled") == "Y",
            count_field: element.get_string("nr_valuename"),
            description_field: element.get_string("descriptions_valuename"),
            fields_field: element.get_string("fields_valuename"),
            codes_field: element.get_string("codes_valuename"),
            max_errors: element.get_string("max_errors"),
            max_percent: element.get_string("max_pct_errors"),
            min_rows: element.get_string("min_pct_rows"),
        }
    }

    /// Each tag with its text.
    pub fn to_tag_values(&self) -> [(&'static str, &str); 10] {
        [
            ("source_step", &self.source),
            ("target_step", &self.target),
            ("is_enabled", format_flag(self.enabled)),
            ("nr_valuename", &self.count_field),
            ("descriptions_valuename", &self.description_field),
            ("fields_valuename", &self.fields_field),
            ("codes_valuename", &self.codes_field),
            ("max_errors", &self.max_errors),
            ("max_pct_errors", &self.max_percent),
            ("min_pct_rows", &self.min_rows),
        ]
    }
}

pub(crate) fn format_flag(flag: bool) -> &'static str {
    if flag { "Y" } else { "N" }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Note {
    pub text: String,
    pub position: Point,
    pub width: i32,
    pub height: i32,
    pub element: Element,
}

impl Note {
    pub(crate) const POSITION_PATHS: [&str; 2] = ["xloc", "yloc"];

    pub(crate) fn read(element: &Element) -> Self {
        Self {
            text: element.get_string("note"),
            position: Point::read(element, Self::POSITION_PATHS),
            width: read_integer(element, "width"),
            // The misspelling is `NotePadMeta`'s.
            height: read_integer(element, "heigth"),
            element: element.clone(),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Parameter {
    pub name: String,
    pub default: String,
    pub description: String,
}

impl Parameter {
    pub(crate) fn read(element: &Element) -> Self {
        Self {
            name: element.get_string("name"),
            default: element.get_string("default_value"),
            description: element.get_string("description"),
        }
    }

    pub(crate) fn to_tag_values(&self) -> [(&'static str, &str); 3] {
        [("name", &self.name), ("default_value", &self.default), ("description", &self.description)]
    }
}
