//! Finds the library classes that Java source imports or names.

use std::ops::Range;

use super::tokens::Tokens;

/// Packages that may be part of the JRE, whose content is unknown until it starts.
const RUNTIME_PACKAGES: [&str; 8] =
    ["java.", "javax.", "jdk.", "sun.", "com.sun.", "org.w3c.", "org.xml.", "org.ietf."];

pub struct LibraryImport {
    /// The qualified name of the top-level class.
    pub class_name: String,
    /// The byte range of the declaration.
    pub range: Range<usize>,
    pub is_used: bool,
}

/// Ignores wildcard imports, static imports and those of the JRE.
pub fn list_library_imports(source: &str) -> Vec<LibraryImport> {
    parse_imports(source).0
}

/// Returns the import declarations of `source` and the rest of it. Unused library imports are left out, so that they
/// need no jar. Line numbers do not change.
pub fn split_imports(source: &str) -> (String, &str) {
    let (imports, end_offset) = parse_imports(source);
    let mut declarations = source[..end_offset].to_owned();
    for import in imports.into_iter().rev().filter(|import| !import.is_used) {
        let line_breaks: String = source[import.range.clone()].matches(['\r', '\n']).collect();
        declarations.replace_range(import.range, &line_breaks);
    }
    (declarations, &source[end_offset..])
}

/// Also returns the offset after the last import of any kind.
fn parse_imports(source: &str) -> (Vec<LibraryImport>, usize) {
    let tokens = Tokens::new(source);
    let mut imports = Vec::new();
    let mut start = 0;
    let mut end_offset = 0;
    while tokens.get_text(start) == "import"
        && let Some(end) = (start..tokens.len()).find(|index| tokens.get_text(*index) == ";")
    {
        end_offset = tokens[end].offset + 1;
        let segments: Vec<&str> =
            (start + 1..end).map(|index| tokens.get_text(index)).filter(|text| *text != ".").collect();
        let class_index = segments.iter().position(|segment| segment.starts_with(char::is_uppercase));
        if let (Some(class_index @ 1..), [first, .., last]) = (class_index, segments.as_slice())
            && *first != "static"
            && !last.ends_with('*')
        {
            imports.push(LibraryImport {
                class_name: segments[..=class_index].join("."),
                range: tokens[start].offset..end_offset,
                is_used: (end..tokens.len())
                    .any(|index| tokens.get_text(index) == *last && tokens.get_previous_text(index) != "."),
            });
        }
        start = end + 1;
    }
    imports.retain(|import| !is_runtime_class(&import.class_name));
    (imports, end_offset)
}

pub fn is_runtime_class(class_name: &str) -> bool {
    RUNTIME_PACKAGES.iter().any(|package| class_name.starts_with(package))
}

/// Lists the library classes that `source` names with a package of at least two segments.
pub fn list_qualified_classes(source: &str) -> Vec<String> {
    let tokens = Tokens::new(source);
    let parse_class_name = |start: usize| {
        let mut segments = vec![tokens.get_text(start)];
        let mut index = start;
        while !tokens.get_text(index).starts_with(char::is_uppercase) {
            if tokens.get_text(index + 1) != "." {
                return None;
            }
            index += 2;
            segments.push(tokens.get_text(index));
        }
        (segments.len() > 2).then(|| segments.join("."))
    };
    let class_names = (0..tokens.len()).filter(|index| tokens.is_identifier(*index)).filter_map(parse_class_name);
    class_names.filter(|class_name| !is_runtime_class(class_name)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const SOURCE: &str = "import java.util.List;\nimport a.b.*;\n// import a.Commented;\nimport a.Unused;\n\
                          import a.Outer.Inner;\nInner field = new Inner(\"Unused\");";

    #[test]
    fn lists_named_library_classes_and_whether_they_are_used() {
        let imports: Vec<_> =
            list_library_imports(SOURCE).into_iter().map(|import| (import.class_name, import.is_used)).collect();
        assert_eq!(imports, [("a.Unused".to_owned(), false), ("a.Outer".to_owned(), true)]);
    }

    #[test]
    fn removes_an_unused_import_and_keeps_its_line() {
        let (imports, members) = split_imports(SOURCE);
        assert!(members.starts_with("\nInner field"));
        assert_eq!(imports + members, SOURCE.replace("import a.Unused;", ""));
    }
}
