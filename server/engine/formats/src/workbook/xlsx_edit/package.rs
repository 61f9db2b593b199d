//! The parts of an .xlsx file and their relationships (Open Packaging Conventions). A part's path has no leading slash.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{Cursor, Read, Write};

use samovar_core::error::{ErrorContext, StepError, StepResult, fail};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::element::Element;
use crate::text::decode_strictly;
use crate::workbook::expansion::open_checked_archive;
use crate::workbook::read::create_corruption_error;

const CONTENT_TYPES: &str = "[Content_Types].xml";
const EMPTY_RELATIONSHIPS_XML: &str =
    r#"<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships"/>"#;
/// The kinds of parts that a copy of a sheet shares with its template.
const SHARED_KINDS: [&str; 3] = ["image", "hdphoto", "pivotCacheDefinition"];
const MAX_COPY_DEPTH: usize = 8;

pub struct Package {
    parts: BTreeMap<String, Vec<u8>>,
    content_types: Element,
    /// The parts that were reachable through relationships when the file was opened.
    initial_parts: BTreeSet<String>,
    /// The namespace of `r:id` attributes, and the prefix of relationship types. Strict workbooks have their own.
    pub relationship_namespace: String,
    pub workbook_path: String,
}

pub struct Relationship {
    pub id: String,
    /// The last segment of its type, such as `worksheet`.
    pub kind: String,
    pub path: String,
}

impl Package {
    pub fn open(bytes: &[u8]) -> StepResult<Self> {
        let mut archive = open_checked_archive(Cursor::new(bytes))?;
        let mut parts = BTreeMap::new();
        for index in 0..archive.len() {
            let mut part = archive.by_index(index).map_err(create_corruption_error)?;
            let mut content = Vec::new();
            part.read_to_end(&mut content).map_err(create_corruption_error)?;
            let path = part.name().map_err(create_corruption_error)?.replace('\\', "/");
            parts.extend((!path.ends_with('/')).then_some((path, content)));
        }
        let mut package = Self {
            parts,
            content_types: Element::default(),
            initial_parts: BTreeSet::new(),
            relationship_namespace: String::new(),
            workbook_path: String::new(),
        };
        package.content_types = package.read_xml(CONTENT_TYPES)?;
        package.initial_parts = package.list_reachable_parts()?;
        for relationship in package.read_relationships("")?.children {
            if let Some(namespace) =
                relationship.get_attribute("Type").unwrap_or_default().strip_suffix("/officeDocument")
            {
                package.relationship_namespace = namespace.to_owned();
                package.workbook_path = package.resolve_target("", &relationship).unwrap_or_default();
            }
        }
        Ok(package)
    }

    /// Writes all parts except those that an edit has made unreachable.
    pub fn save(mut self, out: &mut dyn Write) -> StepResult {
        for path in self.initial_parts.difference(&self.list_reachable_parts()?) {
            self.parts.remove(path);
            self.parts.remove(&get_relationships_path(path));
            self.content_types.children.retain(|entry| !is_override(entry, path));
        }
        self.parts.insert(CONTENT_TYPES.to_owned(), self.content_types.to_xml().into_bytes());
        // Unlike a streamed archive, a seekable one needs no data descriptors, which some readers reject.
        let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
        for (path, content) in self.parts {
            writer
                .start_file(path, SimpleFileOptions::default().large_file(content.len() > i32::MAX as usize))
                .map_err(StepError::new)?;
            writer.write_all(&content)?;
        }
        Ok(out.write_all(writer.finish().map_err(StepError::new)?.get_ref())?)
    }

    pub fn read_text(&self, path: &str) -> StepResult<String> {
        let Some(bytes) = self.parts.get(path) else {
            return Err(create_corruption_error(format!("it has no part {path:?}")));
        };
        decode_strictly(bytes.clone(), samovar_shared::value::Charset::UTF_8).with_context(|| path)
    }

    pub fn read_xml(&self, path: &str) -> StepResult<Element> {
        Element::parse(&self.read_text(path)?).with_context(|| path)
    }

    pub fn write_text(&mut self, path: &str, text: String) {
        self.parts.insert(path.to_owned(), text.into_bytes());
    }

    /// The XML parts that contain `text`.
    pub fn find_parts_containing(&self, text: &str) -> Vec<String> {
        let parts = self.parts.iter().filter(|(path, _)| path.ends_with(".xml"));
        let matches = parts.filter(|(_, content)| memchr::memmem::find(content, text.as_bytes()).is_some());
        matches.map(|(path, _)| path.clone()).collect()
    }

    /// Adds a part at the path `pattern`, with a different number before the extension if that path exists, and returns
    /// the path.
    pub fn add_part(&mut self, pattern: &str, content_type: Option<&str>, content: Vec<u8>) -> String {
        let (stem, extension) = pattern.rsplit_once('.').unwrap_or((pattern, "bin"));
        let stem = stem.trim_end_matches(|character: char| character.is_ascii_digit());
        let is_unused = |path: &String| !self.parts.keys().any(|other| other.eq_ignore_ascii_case(path));
        let numbered_paths = (1..=self.parts.len() + 1).map(|number| format!("{stem}{number}.{extension}"));
        let path = std::iter::once(pattern.to_owned()).chain(numbered_paths).find(is_unused).unwrap_or_default();
        self.content_types.children.retain(|entry| !is_override(entry, &path));
        if let Some(content_type) = content_type {
            self.content_types
                .append_child("Override", &[("PartName", &format!("/{path}")), ("ContentType", content_type)]);
        }
        self.parts.insert(path.clone(), content);
        path
    }

    /// Copies a part, with the drawings, charts and comments that it owns, and returns the path of the copy.
    pub fn copy_part(&mut self, path: &str, depth: usize) -> StepResult<String> {
        if depth > MAX_COPY_DEPTH {
            fail!(Unsupported, "the parts of the template sheet refer to each other, and cannot be copied");
        }
        let entry = self.content_types.children.iter().find(|entry| is_override(entry, path));
        let content_type = entry.and_then(|entry| entry.get_attribute("ContentType")).map(String::from);
        let copy = self.add_part(path, content_type.as_deref(), self.parts.get(path).cloned().unwrap_or_default());
        let mut relationships = self.read_relationships(path)?;
        for relationship in &mut relationships.children {
            if let Some(target) = self.resolve_target(path, relationship)
                && !SHARED_KINDS.contains(&&*get_kind(relationship))
            {
                relationship.set_attribute("Target", format!("/{}", self.copy_part(&target, depth + 1)?));
            }
        }
        self.write_relationships(&copy, &relationships);
        Ok(copy)
    }

    fn read_relationships(&self, source: &str) -> StepResult<Element> {
        let path = get_relationships_path(source);
        if self.parts.contains_key(&path) { self.read_xml(&path) } else { Element::parse(EMPTY_RELATIONSHIPS_XML) }
    }

    fn write_relationships(&mut self, source: &str, relationships: &Element) {
        let path = get_relationships_path(source);
        if relationships.children.is_empty() {
            self.parts.remove(&path);
        } else {
            self.write_text(&path, relationships.to_xml());
        }
    }

    /// The relationships from `source` to other parts.
    pub fn list_relationships(&self, source: &str) -> StepResult<Vec<Relationship>> {
        let parse = |element: &Element| {
            let id = element.get_attribute("Id")?.into_owned();
            Some(Relationship { id, kind: get_kind(element), path: self.resolve_target(source, element)? })
        };
        Ok(self.read_relationships(source)?.children.iter().filter_map(parse).collect())
    }

    pub fn find_related(&self, source: &str, kind: &str) -> StepResult<Option<Relationship>> {
        Ok(self.list_relationships(source)?.into_iter().find(|relationship| relationship.kind == kind))
    }

    /// Relates `source` to each of the `targets`, and returns the ids. A hyperlink's target is a URL, any other a part.
    pub fn add_relationships(&mut self, source: &str, kind: &str, targets: &[&str]) -> StepResult<Vec<String>> {
        let mut relationships = self.read_relationships(source)?;
        let used_ids: BTreeSet<String> =
            relationships.children.iter().filter_map(|other| other.get_attribute("Id").map(String::from)).collect();
        let unused_ids = (1..=used_ids.len() + targets.len()).map(|number| format!("rId{number}"));
        let ids: Vec<String> = unused_ids.filter(|id| !used_ids.contains(id)).take(targets.len()).collect();
        let type_url = format!("{}/{kind}", self.relationship_namespace);
        for (id, target) in ids.iter().zip(targets) {
            let relationship =
                relationships.append_child("Relationship", &[("Id", id), ("Type", &type_url), ("Target", target)]);
            match kind {
                "hyperlink" => relationship.set_attribute("TargetMode", "External"),
                _ => relationship.set_attribute("Target", format!("/{target}")),
            }
        }
        self.write_relationships(source, &relationships);
        Ok(ids)
    }

    pub fn remove_relationships(&mut self, source: &str, ids: &BTreeSet<String>) -> StepResult {
        let mut relationships = self.read_relationships(source)?;
        relationships.children.retain(|other| other.get_attribute("Id").is_none_or(|id| !ids.contains(&*id)));
        self.write_relationships(source, &relationships);
        Ok(())
    }

    /// Returns the path of the target part of a `relationship` of `source`, if that part exists.
    fn resolve_target(&self, source: &str, relationship: &Element) -> Option<String> {
        if relationship.get_attribute("TargetMode").is_some_and(|mode| mode == "External") {
            return None;
        }
        let target = relationship.get_attribute("Target")?;
        let mut segments: Vec<&str> = if target.starts_with('/') { Vec::new() } else { source.split('/').collect() };
        segments.pop();
        for segment in target.split('/') {
            match segment {
                "" | "." => {}
                ".." => _ = segments.pop(),
                _ => segments.push(segment),
            }
        }
        let path = segments.join("/");
        let exact = self.parts.get_key_value(&path).map(|(path, _)| path);
        exact.or_else(|| self.parts.keys().find(|other| other.eq_ignore_ascii_case(&path))).cloned()
    }

    fn list_reachable_parts(&self) -> StepResult<BTreeSet<String>> {
        let mut reachable = BTreeSet::new();
        let mut pending = vec![String::new()];
        while let Some(source) = pending.pop() {
            let targets = self.list_relationships(&source)?.into_iter().map(|relationship| relationship.path);
            pending.extend(targets.filter(|path| reachable.insert(path.clone())));
        }
        Ok(reachable)
    }
}

fn get_relationships_path(source: &str) -> String {
    let (directory, name) = source.split_at(source.rfind('/').map_or(0, |slash| slash + 1));
    format!("{directory}_rels/{name}.rels")
}

fn get_kind(relationship: &Element) -> String {
    relationship.get_attribute("Type").unwrap_or_default().rsplit('/').next().unwrap_or_default().to_owned()
}

fn is_override(entry: &Element, path: &str) -> bool {
    entry.get_attribute("PartName").is_some_and(|name| name.trim_start_matches('/').eq_ignore_ascii_case(path))
}
