//! The static description of settings.

use super::{Condition, SettingRef, SettingScope};
use crate::xml::Element;

/// One setting. The fields are the keys of `#[setting(...)]`; an empty string means that the key is omitted.
#[derive(Clone, Copy, Debug)]
pub struct Setting {
    /// The name of the struct's field.
    pub name: &'static str,
    pub xml: &'static str,
    pub legacy: &'static [&'static str],
    pub label: &'static str,
    pub help: &'static str,
    pub section: &'static str,
    pub kind: SettingKind,
    pub absent: &'static str,
    pub new: Option<&'static str>,
    pub when: &'static str,
    pub variables: bool,
    pub variables_if: &'static str,
    pub language: &'static str,
    pub source: &'static str,
    pub hop: &'static str,
    /// Declared as an `Option`: an empty tag is a distinct value.
    pub optional: bool,
    pub allow_new_field: bool,
    pub lenient: bool,
    pub integer: bool,
    pub callee_step: bool,
    pub native_path: bool,
    pub required: bool,
    pub tuning: bool,
    pub hidden: bool,
    pub unsupported: bool,
    pub unordered: bool,
    /// A tag that the struct's attribute lists as having no effect. It has no field, and is on no form.
    pub inert: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum SettingKind {
    Text(SemanticType),
    Flag {
        yes: &'static str,
        no: &'static str,
        unknown: bool,
    },
    Integer,
    Decimal,
    Choice(&'static Choices),
    Group(&'static [Setting]),
    /// The declaration of one row (a group or a plain value), and how the rows are stored.
    Grid(&'static Setting, RowStorage),
    /// A recursive group that has a dedicated widget.
    Condition,
}

/// The role of a text setting. Each variant corresponds to a type in `types.rs`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SemanticType {
    Plain,
    InputField,
    NewField,
    SourceStep,
    TargetStep,
    StepName,
    FilePath,
    Connection,
    Schema,
    Table,
    Column,
    Code,
    Password,
    Encoding,
    Mask,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RowStorage {
    /// An element for each row.
    Repeated,
    /// Row n is the nth of each column's tag.
    Parallel,
    /// Row n is the tag with the suffix n. The payload is the path of the row count.
    Numbered(&'static str),
}

impl Setting {
    /// Whether it holds JavaScript or Java.
    pub fn is_script(&self) -> bool {
        matches!(self.language, "javascript" | "java" | "java-class")
    }

    pub const fn from_kind(kind: SettingKind) -> Self {
        Self {
            name: "",
            xml: "",
            legacy: &[],
            label: "",
            help: "",
            section: "",
            kind,
            absent: "",
            new: None,
            when: "",
            variables: false,
            variables_if: "",
            language: "",
            source: "",
            hop: "",
            optional: false,
            allow_new_field: false,
            lenient: false,
            integer: false,
            callee_step: false,
            native_path: false,
            required: false,
            tuning: false,
            hidden: false,
            unsupported: false,
            unordered: false,
            inert: false,
        }
    }

    pub const fn get_default_xml(&self, name: &'static str) -> &'static str {
        if matches!(self.kind, SettingKind::Group(_)) { "" } else { name }
    }

    pub fn get_semantic_type(&self) -> Option<SemanticType> {
        if let SettingKind::Text(semantic_type) = self.kind { Some(semantic_type) } else { None }
    }

    /// Whether it is a scalar value rather than a container of other settings.
    pub fn is_value(&self) -> bool {
        !matches!(self.kind, SettingKind::Group(_) | SettingKind::Grid(..) | SettingKind::Condition)
    }

    /// The settings inside a group or a condition, or a grid's row.
    pub fn get_members(&self) -> &'static [Setting] {
        match self.kind {
            SettingKind::Group(table) => table,
            SettingKind::Condition => Condition::TABLE,
            SettingKind::Grid(row, _) => std::slice::from_ref(row),
            _ => &[],
        }
    }

    /// Returns a grid's columns, in the order of [`SettingRef::list_cells`]. A grid of plain values has one, whose
    /// label may be empty.
    pub fn list_columns(&self) -> Vec<&'static Setting> {
        let flatten = |setting: &'static Setting| {
            if matches!(setting.kind, SettingKind::Group(_)) { setting.list_columns() } else { vec![setting] }
        };
        self.get_members().iter().filter(|setting| !setting.inert).flat_map(flatten).collect()
    }

    /// Returns the text of this setting in a new step or row.
    pub fn get_initial_text(&self) -> &'static str {
        match (self.new.unwrap_or(self.absent), self.kind) {
            ("", _) if self.optional => "",
            ("", SettingKind::Flag { no, .. }) => no,
            ("", SettingKind::Integer | SettingKind::Decimal) => "0",
            ("", SettingKind::Choice(choices)) => choices.options[choices.fallback_index].code,
            (text, _) => text,
        }
    }
}

#[derive(Debug)]
pub struct Choices {
    pub options: &'static [ChoiceOption],
    /// The index of the option that Kettle uses for an unknown code.
    pub fallback_index: usize,
    pub is_case_sensitive: bool,
    pub is_trimmed: bool,
}

#[derive(Debug)]
pub struct ChoiceOption {
    pub code: &'static str,
    pub aliases: &'static [&'static str],
    pub label: &'static str,
    pub unsupported: bool,
}

impl Choices {
    /// The index of the option that has this code or alias.
    pub fn find(&self, text: &str) -> Option<usize> {
        let text = if self.is_trimmed { text.trim() } else { text };
        let matches =
            |code: &&str| if self.is_case_sensitive { *code == text } else { code.eq_ignore_ascii_case(text) };
        let code_index = self.options.iter().position(|option| matches(&option.code));
        code_index.or_else(|| self.options.iter().position(|option| option.aliases.iter().any(matches)))
    }
}

/// A type that a setting can have.
pub trait SettingValue: Sized {
    /// The table entry before the attributes are applied.
    const BASE: Setting;
    fn read(setting_ref: &SettingRef) -> Self;
}

/// A struct of settings. Derive it.
pub trait Settings: Sized {
    const TABLE: &'static [Setting];
    fn read_from(scope: &SettingScope) -> Self;

    /// Reads the settings as Kettle would. Infallible, because a partially configured step is valid.
    fn from_element(element: &Element) -> Self {
        Self::read_from(&SettingScope::new(element, Self::TABLE))
    }
}

/// An enum that is stored as one of a list of codes. Derive it.
pub trait Choice: Copy + PartialEq + 'static {
    const CHOICES: &'static Choices;
    /// In the order of the options.
    const ALL: &'static [Self];

    fn from_code(code: &str) -> Self {
        Self::ALL[Self::CHOICES.find(code).unwrap_or(Self::CHOICES.fallback_index)]
    }

    fn get_option(self) -> &'static ChoiceOption {
        &Self::CHOICES.options
            [Self::ALL.iter().position(|other| *other == self).unwrap_or(Self::CHOICES.fallback_index)]
    }

    fn code(self) -> &'static str {
        self.get_option().code
    }

    fn label(self) -> &'static str {
        self.get_option().label
    }
}
