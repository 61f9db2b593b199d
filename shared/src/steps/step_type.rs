//! The static metadata of a step type.

use super::{Family, StepLogic};
use crate::document::Kind;
use crate::settings::{SemanticType, Setting, SettingScope, Settings, write_default_settings};
use crate::xml::{Element, Layout};

/// A struct with `#[derive(Step)]`. Read one with [`Settings::from_element`].
pub trait DeclaredStep: Settings + StepLogic {
    const TYPE: &'static StepType;
}

pub struct StepType {
    /// The first is the one that Kettle writes.
    pub ids: &'static [&'static str],
    /// A job's entries are declared as steps are.
    pub kind: Kind,
    pub name: &'static str,
    /// Empty if Kettle has none.
    pub name_zh: &'static str,
    pub help: &'static str,
    pub family: Family,
    pub icon: icondata_core::Icon,
    pub input: InputMode,
    pub has_error_hop: bool,
    pub settings: &'static [Setting],
    pub extra_xml: &'static str,
    pub reader: fn(&Element) -> Box<dyn StepLogic>,
}

/// How a step consumes its input hops, excluding those from its source steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InputMode {
    /// It generates rows and reads no input.
    None,
    /// It works with or without input rows.
    Optional,
    /// It requires input, and all input hops must have the same layout.
    Required,
    /// It reads each hop separately, so their layouts may differ.
    Separate,
}

impl StepType {
    pub fn id(&self) -> &'static str {
        self.ids[0]
    }

    /// Reads the typed settings of `step` as a trait object.
    pub fn read(&self, step: &Element) -> Box<dyn StepLogic> {
        (self.reader)(step)
    }

    /// The step's settings, for generic code.
    pub fn create_scope(&self, step: &Element) -> SettingScope {
        SettingScope::new(step, self.settings)
    }

    /// Returns the steps that it reads separately from its main input, in declaration order.
    pub fn list_source_steps(&self, step: &Element) -> Vec<String> {
        self.list_texts(step, SemanticType::SourceStep)
    }

    /// Returns the steps to which it routes rows, in declaration order.
    pub fn list_target_steps(&self, step: &Element) -> Vec<String> {
        self.list_texts(step, SemanticType::TargetStep)
    }

    /// Returns the fields of the main input that it references.
    pub fn list_input_fields(&self, step: &Element) -> Vec<String> {
        let setting_refs = self.create_scope(step).find_by_semantic_type(SemanticType::InputField);
        setting_refs
            .iter()
            .filter(|setting_ref| setting_ref.setting.source.is_empty())
            .map(|setting_ref| setting_ref.get_text().into())
            .collect()
    }

    fn list_texts(&self, step: &Element, semantic_type: SemanticType) -> Vec<String> {
        self.create_scope(step)
            .find_by_semantic_type(semantic_type)
            .iter()
            .map(|setting_ref| setting_ref.get_text().into())
            .collect()
    }

    /// Returns a message, using form labels, for each feature of `step` that Samovar does not support.
    pub fn list_unsupported_features(&self, step: &Element) -> Vec<String> {
        let mut reasons = self.read(step).list_unsupported_features();
        self.create_scope(step).walk(&mut |setting_ref| {
            if let Some(option) =
                setting_ref.get_choice().filter(|option| option.unsupported && setting_ref.is_active())
            {
                reasons.push(format!(
                    "\"{}\" is not supported for \"{}\"",
                    option.label,
                    setting_ref.describe_location()
                ));
            } else if setting_ref.setting.unsupported && setting_ref.is_active() && !setting_ref.is_default() {
                reasons.push(format!("\"{}\" is not supported", setting_ref.describe_location()));
            }
        });
        reasons
    }

    /// A new `<step>` or `<entry>` with the tags that Spoon writes, for [`Edit::AddStep`](crate::document::Edit::AddStep).
    pub fn build_new_xml(&self) -> String {
        let layout = Layout::default();
        let (tag, common_tags) =
            if self.kind == Kind::Job { ("entry", ENTRY_DEFAULT_TAGS) } else { ("step", STEP_DEFAULT_TAGS) };
        let mut step = Element::with_values(tag, &[&[("name", self.name), ("type", self.id())], common_tags].concat());
        let extra = Element::parse(&format!("<step>{}</step>", self.extra_xml)).expect("`new_xml` is well-formed");
        for child in extra.children() {
            step.insert(step.find_insertion_index(child.name()), child.clone(), &layout);
        }
        write_default_settings(&mut step, "", self.settings);
        step.to_xml()
    }
}

const STEP_DEFAULT_TAGS: &[(&str, &str)] = &[
    ("description", ""),
    ("distribute", "Y"),
    ("custom_distribution", ""),
    ("copies", "1"),
    ("partitioning/method", "none"),
    ("partitioning/schema_name", ""),
    ("attributes", ""),
    ("cluster_schema", ""),
    ("remotesteps/input", ""),
    ("remotesteps/output", ""),
    ("GUI/xloc", "0"),
    ("GUI/yloc", "0"),
    ("GUI/draw", "Y"),
];
const ENTRY_DEFAULT_TAGS: &[(&str, &str)] = &[
    ("description", ""),
    ("attributes", ""),
    ("parallel", "N"),
    ("draw", "Y"),
    ("nr", "0"),
    ("xloc", "0"),
    ("yloc", "0"),
];

impl std::fmt::Debug for StepType {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(self.id())
    }
}

impl PartialEq for StepType {
    fn eq(&self, other: &Self) -> bool {
        (self.kind, self.id()) == (other.kind, other.id())
    }
}
