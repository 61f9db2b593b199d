//! The name, colour and icon of a type of step.

use std::sync::Arc;

use icondata_lu::*;

use super::Glyph;
use crate::document::Kind;
use crate::steps::Family;
use crate::xml::Element;

#[derive(Clone, Debug)]
pub struct StepAppearance {
    pub title: Arc<str>,
    pub family: Family,
    pub icon: Glyph,
}

/// The title determines the other fields.
impl PartialEq for StepAppearance {
    fn eq(&self, other: &StepAppearance) -> bool {
        self.title == other.title
    }
}

impl StepAppearance {
    pub fn from_element(kind: Kind, step: &Element) -> StepAppearance {
        super::catalogue::find_by_element(kind, step)
            .map_or_else(|| StepAppearance::from_plugin_id(&step.get_string("type")), |entry| entry.appearance.clone())
    }

    /// Infers the appearance from `id`, which is all the information that a file has about a plugin.
    pub fn from_plugin_id(id: &str) -> StepAppearance {
        let contains_any = |keywords: &[&str]| keywords.iter().any(|keyword| id.to_ascii_lowercase().contains(keyword));
        let family = match () {
            () if contains_any(&["output", "writer", "load", "insert", "upsert"]) => Family::Output,
            () if contains_any(&["input", "reader"]) => Family::Input,
            () if contains_any(&["lookup"]) => Family::Lookup,
            () if contains_any(&["script"]) => Family::Scripting,
            () => Family::Utility,
        };
        StepAppearance { title: id.into(), family, icon: find_icon_by_name(id).unwrap_or(LuPuzzle) }
    }

    /// Returns the CSS class that sets the colour.
    pub fn css_class(&self) -> &'static str {
        get_family_style(self.family).0
    }
}

pub fn get_family_style(family: Family) -> (&'static str, Glyph) {
    match family {
        Family::Input => ("family-input", LuFileInput),
        Family::Output => ("family-output", LuFileOutput),
        Family::Transform => ("family-transform", LuWandSparkles),
        Family::Flow => ("family-flow", LuRoute),
        Family::Lookup => ("family-lookup", LuSearch),
        Family::Joins => ("family-join", LuMerge),
        Family::Statistics => ("family-statistics", LuSigma),
        Family::Scripting => ("family-script", LuCode),
        Family::Utility => ("family-utility", LuWrench),
        Family::General => ("family-flow", LuRoute),
        Family::BulkLoading => ("family-output", LuDatabase),
        Family::Conditions => ("family-lookup", LuSearch),
        Family::FileEncryption => ("family-utility", LuKeyRound),
        Family::FileManagement => ("family-output", LuFileOutput),
        Family::FileTransfer => ("family-input", LuGlobe),
        Family::Mail => ("family-join", LuMail),
        Family::Repository => ("family-utility", LuWrench),
        Family::Xml => ("family-statistics", LuCodeXml),
    }
}

/// Infers an icon for a step type that has no declaration.
pub fn infer_icon(name: &str, family: Family) -> Glyph {
    find_icon_by_name(name).unwrap_or(get_family_style(family).1)
}

fn find_icon_by_name(name: &str) -> Option<Glyph> {
    // The first rule with a keyword that `name` contains applies.
    let rules: &[(&[&str], Glyph)] = &[
        (&["start"], LuPlay),
        (&["success"], LuCircleCheck),
        (&["abort"], LuOctagonX),
        (&["dummy"], LuCircleDashed),
        (&["mail"], LuMail),
        (&["javascript", "java class"], LuCode),
        (&["wait", "delay", "block"], LuHourglass),
        (&["variable"], LuVariable),
        (&["log"], LuScrollText),
        (&["transformation", "mapping"], LuWorkflow),
        (&["job"], LuListChecks),
        (&["shell", "process", "ssh", "telnet"], LuSquareTerminal),
        (&["http", "rest ", "web", "ftp", "ping", "rss"], LuGlobe),
        (&["pgp", "crypt", "secret"], LuKeyRound),
        (&["zip"], LuFileArchive),
        (&["excel", "sheet"], LuSheet),
        (&["json", "yaml"], LuBraces),
        (&["xml", "xsd", "xsl", "dtd"], LuCodeXml),
        (&["sql", "table", "db", "database", "bulk", "update", "dimension", "synchronize"], LuDatabase),
        (&["delete"], LuTrash2),
        (&["folder"], LuFolder),
        (&["result"], LuInbox),
        (&["filter"], LuFunnel),
        (&["switch", "evaluat"], LuSplit),
        (&["valid", "exist", "check"], LuShieldCheck),
        (&["formula", "calculat", "expression"], LuSquareFunction),
        (&["regex", "replace"], LuRegex),
        (&["string", "concat", "split"], LuType),
        (&["sequence", "number"], LuHash),
        (&["random"], LuDices),
        (&["system"], LuInfo),
        (&["unique", "clone", "copy"], LuCopy),
        (&["null"], LuCircleSlash2),
        (&["normali", "flatten"], LuTableProperties),
        (&["select", "field", "value"], LuColumns3),
        (&["file"], LuFileText),
    ];
    let name = name.to_ascii_lowercase();
    rules.iter().find(|(keywords, _)| keywords.iter().any(|keyword| name.contains(keyword))).map(|(_, icon)| *icon)
}
