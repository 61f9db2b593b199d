//! The reference from a step or job entry to the file that it runs.

use serde::{Deserialize, Serialize};

use crate::document::Kind;
use crate::variables::Variables;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Callee {
    pub kind: Kind,
    /// A file, or a path in a file repository. It may contain variables, and may omit its extension.
    pub path: String,
}

impl Callee {
    /// `file`, or if that is empty, `name` in the repository's `directory`.
    pub fn new(kind: Kind, file: &str, directory: &str, name: &str) -> Self {
        let path = match (file, name) {
            ("", "") => String::new(),
            ("", _) => format!("{}/{}", directory.trim_end_matches('/'), name.trim_start_matches('/')),
            _ => file.to_owned(),
        };
        Self { kind, path }
    }

    /// Whether the path is known before a run: it uses no variables except `Internal.*Directory`.
    pub fn is_static(&self) -> bool {
        crate::variables::list_variable_names(&self.path)
            .iter()
            .all(|name| name.starts_with("Internal.") && name.ends_with("Directory"))
    }

    /// Whether the path is relative to the calling file's directory, and therefore the same on every machine.
    pub fn is_relative_to_caller(&self) -> bool {
        self.is_static() && (self.path.starts_with("${Internal.") || self.path.starts_with("%%Internal."))
    }

    /// Whether it is a path in a repository, which cannot be resolved without that repository.
    pub fn is_in_repository(&self) -> bool {
        !self.is_relative_to_caller() && self.get_file_name() != self.path
    }

    /// The file that Kettle looks for when it has no repository.
    pub fn get_file_name(&self) -> String {
        let has_extension = self.path.is_empty() || self.path.to_ascii_lowercase().ends_with(self.get_extension());
        [self.path.as_str(), if has_extension { "" } else { self.get_extension() }].concat()
    }

    /// Resolves the reference from the file `caller` to one of `files`. Both are relative to the directory `root`.
    pub fn find_in_files<'f>(
        &self,
        files: &'f [String],
        root: &str,
        caller: &str,
        variables: &Variables,
    ) -> Option<&'f String> {
        let name = variables.substitute(&self.path).replace('\\', "/").replace("%25", "%");
        let name = name.strip_prefix("file:").unwrap_or(&name);
        let is_absolute = name.starts_with('/') || name.get(1..2) == Some(":");
        let path = if is_absolute { name.to_owned() } else { format!("{root}/{caller}/../{name}") };
        let path = split_path_segments(&path);
        let root = split_path_segments(root);
        // A path in a file repository is relative to `root`.
        let relative_path = path.strip_prefix(&root[..]).unwrap_or(&path).join("/");
        files.iter().find(|file| [relative_path.clone(), relative_path.clone() + self.get_extension()].contains(file))
    }

    pub fn get_extension(&self) -> &'static str {
        if self.kind == Kind::Job { ".kjb" } else { ".ktr" }
    }
}

/// The segments of `path`, without `.` and with `..` resolved where a segment precedes it.
pub(crate) fn split_path_segments(path: &str) -> Vec<&str> {
    let mut segments = Vec::new();
    for segment in path.split(['/', '\\']) {
        match segment {
            "" | "." => {}
            ".." if segments.last().is_some_and(|last| *last != "..") => _ = segments.pop(),
            _ => segments.push(segment),
        }
    }
    segments
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::variables::Origin;

    #[test]
    fn resolves_absolute_relative_and_repository_paths() {
        let files = ["load.ktr", "steps/load.ktr"].map(String::from);
        let mut variables = Variables::new();
        variables.set("HERE", "file:///project/jobs", Origin::Internal);
        let find = |path| {
            Callee::new(Kind::Transformation, path, "", "").find_in_files(&files, "/project", "jobs/a.kjb", &variables)
        };
        for path in ["${HERE}/../steps/load.ktr", "..\\steps\\load", "/steps/load", "/project/steps/load.ktr"] {
            assert_eq!(find(path), Some(&files[1]), "{path}");
        }
        assert_eq!(["load.ktr", "${UNSET}/load.ktr", ""].map(find), [None; 3]);
    }
}
