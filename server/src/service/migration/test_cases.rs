//! The variables that `samovar test` supplies to the files of a test case.

use std::path::Path;

use samovar_shared::variables::{Origin, Variables};

/// Each setup script, and the prefix of the variables of the database that is created for it.
const DATABASE_SCRIPTS: [(&str, &str); 2] = [("postgres.sql", "PG"), ("mysql.sql", "MYSQL")];
/// Stand-ins for the settings of a database that exists only during the test.
const DATABASE_SETTINGS: [(&str, &str); 4] =
    [("HOST", "localhost"), ("PORT", "1"), ("DATABASE", "test"), ("USER", "test")];

/// Returns the directory of the test case that contains the file at `path`.
pub(super) fn find_case_directory(path: &Path) -> Option<&Path> {
    let has_file = |directory: &Path, name: &str| directory.join(name).is_file();
    path.ancestors().skip(1).find(|directory| {
        has_file(directory, "expected.json") && (has_file(directory, "case.ktr") || has_file(directory, "case.kjb"))
    })
}

pub(super) fn add_case_variables(path: &Path, mut variables: Variables) -> Variables {
    let path = crate::service::documents::to_absolute_path(path);
    let Some(directory) = find_case_directory(&path) else { return variables };
    variables.set("CASE", directory.to_string_lossy(), Origin::Properties);
    let settings_bytes = std::fs::read(directory.join("case.json")).unwrap_or_default();
    let settings: serde_json::Value = serde_json::from_slice(&settings_bytes).unwrap_or_default();
    for (key, origin) in [("variables", Origin::Properties), ("params", Origin::Project)] {
        for (name, value) in settings[key].as_object().into_iter().flatten() {
            variables.set(name, value.as_str().unwrap_or_default(), origin);
        }
    }
    for (_, prefix) in DATABASE_SCRIPTS.into_iter().filter(|(script, _)| directory.join(script).is_file()) {
        for (name, value) in DATABASE_SETTINGS {
            variables.set(format!("{prefix}_{name}"), value, Origin::Properties);
        }
    }
    variables
}
