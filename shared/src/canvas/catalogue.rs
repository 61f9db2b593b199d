//! Every type of step and job entry that the palette offers, declared or not.

use std::sync::LazyLock;

use super::appearance::{StepAppearance, infer_icon};
use crate::document::Kind;
use crate::registry::find_type_by_kind;
use crate::steps::{self, Family, StepType};
use crate::xml::Element;

/// The type ID shared by the Start and Dummy job entries.
const SPECIAL_TYPE_ID: &str = "SPECIAL";
/// The palette group of the step types that have no declaration.
const UNDECLARED_STEP_GROUP: &str = "Kettle only";

pub struct CatalogueEntry {
    kind: Kind,
    pub id: &'static str,
    pub appearance: StepAppearance,
    pub group: &'static str,
    /// The Chinese name and the id, for searching.
    pub aliases: String,
    pub supports_error_hop: bool,
    pub declaration: Option<&'static StepType>,
    extra_xml: &'static str,
}

impl CatalogueEntry {
    pub fn name(&self) -> &str {
        &self.appearance.title
    }

    /// Returns the English name, then the aliases, so that a search finds the entry in every language.
    pub fn format_search_terms(&self) -> String {
        format!("{} {}", self.name(), self.aliases)
    }

    /// Returns the XML of a new `<step>` or `<entry>`.
    pub fn build_default_xml(&self) -> String {
        if let Some(declaration) = self.declaration.filter(|_| self.id != SPECIAL_TYPE_ID) {
            return declaration.build_new_xml();
        }
        let (tag, common_xml) = match self.kind {
            Kind::Transformation => ("step", "<distribute>Y</distribute><copies>1</copies>"),
            Kind::Job => ("entry", "<parallel>N</parallel><nr>0</nr>"),
        };
        let CatalogueEntry { id, extra_xml, .. } = self;
        let name = crate::xml::escape_text(self.name());
        format!("<{tag}><name>{name}</name><type>{id}</type><description/>{extra_xml}{common_xml}</{tag}>")
    }
}

fn get_appearance(step: &StepType) -> StepAppearance {
    StepAppearance { title: step.name.into(), family: step.family, icon: step.icon }
}

fn build_declared_entry(step: &'static StepType) -> CatalogueEntry {
    CatalogueEntry {
        kind: Kind::Transformation,
        id: step.id(),
        appearance: get_appearance(step),
        group: step.family.name(),
        aliases: format!("{} {}", step.name_zh, step.id()),
        supports_error_hop: step.has_error_hop,
        declaration: Some(step),
        extra_xml: "",
    }
}

fn parse_entry(line: &'static str) -> Option<CatalogueEntry> {
    let [kind, id, name, chinese_name, family, supports_error_hop, extra_xml] =
        line.split('\t').collect::<Vec<_>>()[..]
    else {
        return None;
    };
    let family = Family::ALL.into_iter().find(|candidate| candidate.name() == family)?;
    let kind = if kind == "step" { Kind::Transformation } else { Kind::Job };
    let declaration = find_type_by_kind(kind, id);
    let inferred_appearance = StepAppearance { title: name.into(), family, icon: infer_icon(name, family) };
    Some(CatalogueEntry {
        kind,
        id,
        appearance: declaration.filter(|_| id != SPECIAL_TYPE_ID).map_or(inferred_appearance, get_appearance),
        group: if kind == Kind::Job { family.name() } else { UNDECLARED_STEP_GROUP },
        aliases: format!("{chinese_name} {id}"),
        supports_error_hop: supports_error_hop == "Y",
        declaration,
        extra_xml,
    })
}

/// Declared steps first. Job entries are grouped by family, declared or not.
static ENTRIES: LazyLock<Vec<CatalogueEntry>> = LazyLock::new(|| {
    let mut entries: Vec<CatalogueEntry> = steps::list_step_types().map(build_declared_entry).collect();
    entries.sort_by(|a, b| (a.appearance.family, a.name()).cmp(&(b.appearance.family, b.name())));
    let listed_entries = include_str!("../../../assets/kettle-types.tsv").lines().filter_map(parse_entry);
    entries.extend(listed_entries.filter(|entry| entry.kind == Kind::Job || entry.declaration.is_none()));
    entries
});

pub fn list_entries(kind: Kind) -> impl Iterator<Item = &'static CatalogueEntry> {
    ENTRIES.iter().filter(move |entry| entry.kind == kind)
}

pub fn find_by_name(kind: Kind, name: &str) -> Option<&'static CatalogueEntry> {
    list_entries(kind).find(|entry| entry.name() == name)
}

/// Returns the entry for the `<step>` or `<entry>` element `step`, or `None` for a plugin.
pub fn find_by_element(kind: Kind, step: &Element) -> Option<&'static CatalogueEntry> {
    let id = step.find_text("type")?;
    if kind == Kind::Job && id == SPECIAL_TYPE_ID {
        return find_by_name(kind, if step.get_flag("start", false) { "Start" } else { "Dummy" });
    }
    let matches_id = |candidate: &&str| candidate.eq_ignore_ascii_case(&id);
    list_entries(kind).find(|entry| {
        entry.declaration.map_or(matches_id(&entry.id), |declaration| declaration.ids.iter().any(matches_id))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::document::{Document, Edit, Point};

    #[test]
    fn job_entry_family_is_its_palette_group() {
        for entry_type in crate::entries::list_entry_types() {
            let entry = list_entries(Kind::Job).find(|entry| entry.declaration == Some(entry_type));
            assert_eq!(entry.map(|entry| entry.group), Some(entry_type.family.name()), "{entry_type:?}");
        }
    }

    #[test]
    fn every_type_can_be_added_and_is_then_recognised() {
        for kind in [Kind::Transformation, Kind::Job] {
            assert!(list_entries(kind).count() > 60);
            for entry in list_entries(kind) {
                let add_edit = Edit::AddStep { xml: entry.build_default_xml(), position: Point::default() };
                let document = Document::new(kind, "test")
                    .apply(&add_edit)
                    .unwrap_or_else(|error| panic!("{}: {error}", entry.id));
                let added = &document.steps().last().unwrap().element;
                assert_eq!(find_by_element(kind, added).map(CatalogueEntry::name), Some(entry.name()));
                assert!(find_by_name(kind, entry.name()).is_some_and(|actual| actual.id == entry.id), "{}", entry.id);
            }
        }
    }
}
