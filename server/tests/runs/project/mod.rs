//! The project file, and `samovar migrate`.

mod migrate;
mod project_file;
mod renames;

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::job_file::Kjb;
use crate::kettle::{Ktr, get_log};

/// A project in a temporary directory. Its `KETTLE_HOME` is empty.
struct Project(tempfile::TempDir);

impl Project {
    fn new(files: &[(&str, &str)]) -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, content)| project.write(name, content));
        project
    }

    fn resolve_path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.resolve_path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }

    fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&std::fs::read(self.resolve_path(name)).unwrap()).into_owned()
    }

    /// Returns the exit code of `samovar <arguments>`, and its standard output followed by its log.
    fn run_with(&self, arguments: &str, variables: &[(&str, &str)]) -> (i32, String) {
        let output = Command::new(env!("CARGO_BIN_EXE_samovar"))
            .args(arguments.split(' '))
            .current_dir(self.0.path())
            .env("KETTLE_HOME", self.resolve_path("home"))
            .env_remove("SAMOVAR_CLASSPATH")
            .envs(variables.iter().copied())
            .output()
            .unwrap();
        (output.status.code().unwrap(), String::from_utf8_lossy(&output.stdout).into_owned() + &get_log(&output))
    }

    #[track_caller]
    fn assert_output(&self, arguments: &str, expected_code: i32, expected_text: &str) -> String {
        let (code, output) = self.run_with(arguments, &[]);
        assert!(code == expected_code && output.contains(expected_text), "{arguments}: exit code {code}\n{output}");
        output
    }
}

fn get_conformance_directory() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../e2e/conformance/cases")
}

fn build_call(path: &str) -> String {
    Kjb::new()
        .entry("call", "TRANS", &format!("<filename>{path}</filename>"))
        .unconditional_hops(&["START", "call"])
        .to_xml()
}

fn build_csv_input(path: &str) -> Ktr {
    let fields = "<fields><field><name>name</name><type>String</type></field></fields>";
    Ktr::new().step(
        "read",
        "CsvInput",
        &format!("<filename>{path}</filename><separator>,</separator><header>Y</header>{fields}"),
    )
}

/// Copies the column `name` of the CSV file `source` to the UTF-8 file `target`.
fn build_copy(source: &str, target: &str) -> String {
    let settings =
        format!("<file><name>{target}</name></file><encoding>UTF-8</encoding><format>UNIX</format><header>N</header>");
    build_csv_input(source).step("write", "TextFileOutput", &settings).hops(&["read", "write"]).to_xml()
}

fn build_sqlite_connection(database: &str) -> String {
    format!("<connection><name>db</name><type>SQLITE</type><database>{database}</database></connection>")
}

fn build_sql_step(sql: &str) -> Ktr {
    Ktr::new().step("sql", "ExecSQL", &format!("<connection>db</connection><sql>{sql}</sql>"))
}
