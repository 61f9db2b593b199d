//! Which tag a stored attribute belongs to. Entry point: [`Mapping::for_step`].
//!
//! Kettle flattens a step's settings to attributes, each with a code and a row number. Most codes derive from the path
//! of the tag, so the declarations map them: `fields/field[]/name` is `field_name`. `attributes.txt` has the rest.

use std::collections::HashMap;

use samovar_shared::document::Kind;
use samovar_shared::registry::find_type_by_kind;
use samovar_shared::settings::{RowStorage, Setting, SettingKind};
use samovar_shared::xml::join_path;

const EXCEPTIONS: &str = include_str!("attributes.txt");
const ANY_TYPE: &str = "*";

/// The prefix of each log table's codes, and its path in a transformation and in a job.
const LOG_TABLES: [(&str, &str, &str); 7] = [
    ("trans", "info/log/trans-log-table", ""),
    ("performance", "info/log/perf-log-table", ""),
    ("step", "info/log/step-log-table", ""),
    ("metrics", "info/log/metrics-log-table", ""),
    ("job", "", "job-log-table"),
    ("job_entry", "", "jobentry-log-table"),
    ("channel", "info/log/channel-log-table", "channel-log-table"),
];
/// The rest of a log table's code, and the path within the table.
const LOG_TABLE_RULES: [(&str, &str); 10] = [
    ("_log_table_connection_name", "connection"),
    ("_log_table_schema_name", "schema"),
    ("_log_table_table_name", "table"),
    ("_log_table_timeout_in_days", "timeout_days"),
    ("log_table_interval", "interval"),
    ("log_table_size_limit", "size_limit_lines"),
    ("_log_table_field_id#", "field[#]/id"),
    ("_log_table_field_enabled#", "field[#]/enabled"),
    ("_log_table_field_name#", "field[#]/name"),
    ("_log_table_field_subject#", "field[#]/subject"),
];

/// How an attribute's value becomes the content of its tag.
#[derive(PartialEq, Eq)]
pub enum Conversion {
    /// By the kind of the declared setting, or else as text.
    Declared,
    Number,
    Connection,
    Condition,
    Base64,
    Xml,
    /// Kettle cannot read back what it stores, and always loads this text.
    Constant(String),
}

pub struct Rule {
    /// In the notation of `attributes.txt`. Empty if the attribute has no tag.
    pub path: String,
    pub conversion: Conversion,
    pub setting: Option<&'static Setting>,
}

/// Rules by lowercase code.
#[derive(Default)]
pub struct Mapping(HashMap<String, Rule>);

/// A declared setting that has no members, with its path.
type DeclaredTag = (String, &'static Setting);

impl Mapping {
    /// Returns the mapping of a step, or of a job entry if `kind` is a job.
    pub fn for_step(kind: Kind, type_id: &str) -> Self {
        let step_type = find_type_by_kind(kind, type_id);
        let tags = step_type.map(|step_type| list_declared_tags(step_type.settings, "")).unwrap_or_default();
        let scope = if kind == Kind::Job { "entry" } else { "step" };
        let mut mapping = Self::default();
        for id in step_type.iter().flat_map(|step_type| step_type.ids).chain([&type_id, &ANY_TYPE]) {
            mapping.add_exceptions(scope, id, &tags);
        }
        let mut derived_codes: Vec<_> = tags
            .iter()
            .flat_map(|tag| derive_codes(&tag.0).into_iter().enumerate().map(move |(rank, code)| (rank, code, tag)))
            .collect();
        derived_codes.sort_by_key(|(rank, ..)| *rank);
        for (_, code, (path, setting)) in derived_codes {
            if let Some(code) = code {
                mapping.add_rule(&code, path.clone(), Conversion::Declared, Some(setting));
            }
        }
        mapping
    }

    /// Returns the mapping of the attributes of a transformation or job itself.
    pub fn for_file(kind: Kind) -> Self {
        let mut mapping = Self::default();
        mapping.add_exceptions(if kind == Kind::Job { "job" } else { "transformation" }, ANY_TYPE, &[]);
        for (prefix, transformation_path, job_path) in LOG_TABLES {
            let table_path = if kind == Kind::Job { job_path } else { transformation_path };
            for (suffix, path) in LOG_TABLE_RULES.into_iter().filter(|_| !table_path.is_empty()) {
                mapping.add_rule(&format!("{prefix}{suffix}"), join_path(table_path, path), Conversion::Declared, None);
            }
        }
        mapping
    }

    /// An earlier rule for the same code takes precedence.
    fn add_rule(&mut self, code: &str, path: String, conversion: Conversion, setting: Option<&'static Setting>) {
        self.0.entry(code.to_ascii_lowercase()).or_insert(Rule { path, conversion, setting });
    }

    fn add_exceptions(&mut self, scope: &str, type_id: &str, tags: &[DeclaredTag]) {
        let lines = iter_exception_lines().filter(|line| line.0 == scope && line.1.eq_ignore_ascii_case(type_id));
        for (code, target) in lines.flat_map(|(.., rules)| expand_rules(rules)) {
            let (path, conversion) = parse_target(&target);
            self.add_rule(&code, path.to_owned(), conversion, find_setting(tags, path));
        }
    }

    /// Returns the rule for `code`, and the number that ends the code if the rule has a `#` there.
    pub fn find_rule(&self, code: &str) -> Option<(&Rule, Option<usize>)> {
        let code = code.to_ascii_lowercase();
        if let Some(rule) = self.0.get(&code) {
            return Some((rule, None));
        }
        let stem = code.trim_end_matches(|character: char| character.is_ascii_digit());
        Some((self.0.get(&format!("{stem}#"))?, Some(code[stem.len()..].parse().ok()?)))
    }
}

fn list_declared_tags(table: &'static [Setting], base_path: &str) -> Vec<DeclaredTag> {
    let list_tags = |setting: &'static Setting| {
        let path = join_path(base_path, setting.xml);
        match setting.kind {
            SettingKind::Group(members) => list_declared_tags(members, &path),
            SettingKind::Grid(_, RowStorage::Repeated) => {
                list_declared_tags(setting.get_members(), &format!("{path}[]"))
            }
            SettingKind::Grid(_, RowStorage::Parallel) => {
                let parent_path = path.rsplit_once('/').map_or("", |(parent_path, _)| parent_path);
                let columns = list_declared_tags(setting.get_members(), parent_path);
                columns.into_iter().map(|(path, column)| (path + "[]", column)).collect()
            }
            SettingKind::Grid(row, RowStorage::Numbered(_)) => vec![(path + "#", row)],
            _ => vec![(path, setting)],
        }
    };
    table.iter().flat_map(list_tags).collect()
}

/// Returns the codes under which Kettle usually stores the tag at `path`, the most specific first.
fn derive_codes(path: &str) -> [Option<String>; 5] {
    let is_in_grid = path.contains(['[', '#']);
    let segments: Vec<&str> = path.split('/').map(|segment| segment.trim_end_matches(['[', ']', '#'])).collect();
    let tag = segments[segments.len() - 1];
    let prefix_with_ancestor = |distance| Some(format!("{}_{tag}", segments.iter().nth_back(distance)?));
    [
        (segments.len() > 1 || !is_in_grid).then(|| segments.join("_")),
        prefix_with_ancestor(1),
        (!is_in_grid).then(|| tag.to_owned()),
        prefix_with_ancestor(2),
        Some(tag.to_owned()),
    ]
}

fn find_setting(tags: &[DeclaredTag], path: &str) -> Option<&'static Setting> {
    let path = path.replace("[#]", "[]").replace("[#-1]", "[]");
    tags.iter().find(|(declared_path, _)| declared_path.eq_ignore_ascii_case(&path)).map(|(_, setting)| *setting)
}

/// Yields the scope, the type id and the rules of each line.
fn iter_exception_lines() -> impl Iterator<Item = (&'static str, &'static str, &'static str)> {
    EXCEPTIONS.lines().filter(|line| !line.starts_with('#')).filter_map(|line| {
        let (scope, rest) = line.split_once(' ')?;
        rest.split_once(' ').map(|(type_id, rules)| (scope, type_id, rules))
    })
}

/// Returns the code and the target of each rule, with lists in braces expanded.
fn expand_rules(rules: &str) -> Vec<(String, String)> {
    let expand_rule = |(codes, target): (&str, &str)| -> Vec<_> {
        let (prefix, names) = codes.trim_end_matches('}').split_once('{').unwrap_or((codes, ""));
        names.split(',').map(|name| (format!("{prefix}{name}"), target.replace('*', name))).collect()
    };
    rules.split(' ').filter_map(|rule| rule.split_once('=')).flat_map(expand_rule).collect()
}

fn parse_target(target: &str) -> (&str, Conversion) {
    let target = target.trim_start_matches('+');
    match target.split_once(':') {
        Some((path, "number")) => (path, Conversion::Number),
        Some((path, "connection")) => (path, Conversion::Connection),
        Some((path, "condition")) => (path, Conversion::Condition),
        Some((path, "base64")) => (path, Conversion::Base64),
        Some((path, "xml")) => (path, Conversion::Xml),
        Some((path, suffix)) if suffix.starts_with('=') => (path, Conversion::Constant(suffix[1..].to_owned())),
        _ => (target, Conversion::Declared),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_tag_in_the_table_is_declared_unless_it_is_marked() {
        let mut declared_count = 0;
        for (scope, type_id, rules) in iter_exception_lines() {
            let kind = if scope == "entry" { Kind::Job } else { Kind::Transformation };
            let settings = find_type_by_kind(kind, type_id).map_or(&[][..], |step_type| step_type.settings);
            let tags = list_declared_tags(settings, "");
            assert!(rules.split(' ').all(|rule| rule.contains('=')), "{type_id}");
            for (code, target) in expand_rules(rules).into_iter().filter(|(_, target)| !target.is_empty()) {
                let (path, _) = parse_target(&target);
                assert!(!path.contains([':', '*']), "{type_id}: {code}={target}");
                if !target.starts_with('+') {
                    assert!(find_setting(&tags, path).is_some(), "{type_id} declares no tag {path}");
                    declared_count += 1;
                }
            }
        }
        assert!(declared_count > 100);
    }
}
