//! Finds the JRE and the user's jars, without starting a JVM.
#![expect(clippy::disallowed_methods, reason = "it reads the installation, not files of a run")]

use std::collections::HashSet;
use std::env::consts::EXE_SUFFIX;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::BufReader;
use std::path::{Path, PathBuf};

use samovar_shared::variables::Variables;
use std::sync::LazyLock;
use std::time::SystemTime;

use parking_lot::Mutex;
use samovar_shared::steps::common::xslt::SAXON_CLASS;
use samovar_shared::steps::scripting::java_class::{JANINO_3_CLASS, JANINO_CLASS};
use samovar_shared::steps::scripting::requirements::RHINO_CLASS;

pub(crate) const SIDECAR_JAR: &[u8] = include_bytes!("../java/sidecar.jar");

/// In the order of Kettle's start scripts.
const JAVA_HOME_VARIABLES: [&str; 2] = ["PENTAHO_JAVA_HOME", "JAVA_HOME"];

/// The jars that Kettle ships for the packages that its users' code often names. The first matching prefix applies.
const KETTLE_JARS: [(&str, &str); 13] = [
    ("com.google.gson.", "gson.jar"),
    ("org.apache.commons.codec.", "commons-codec.jar"),
    ("org.apache.commons.httpclient.", "commons-httpclient.jar"),
    ("org.apache.commons.io.", "commons-io.jar"),
    ("org.apache.commons.lang.", "commons-lang.jar"),
    ("org.apache.commons.lang3.", "commons-lang3.jar"),
    ("org.apache.commons.vfs2.", "commons-vfs2.jar and commons-logging.jar"),
    ("org.eclipse.swt.", "swt.jar"),
    ("org.json.simple.", "json-simple.jar"),
    ("org.pentaho.di.ui.", "kettle-ui-swt.jar"),
    ("org.pentaho.di.core.", "kettle-core.jar"),
    ("org.pentaho.di.", "kettle-engine.jar"),
    ("org.pentaho.metastore.", "metastore.jar"),
];

/// A jar that the user supplies.
#[derive(Clone, Copy, Debug)]
pub struct Library<'a> {
    /// The qualified name of a class in the jar.
    pub class_name: &'a str,
    /// The jar's usual file name, or a description of it.
    pub jar: &'a str,
}

impl Library<'static> {
    pub const JANINO: Self = Self {
        class_name: JANINO_CLASS,
        jar: "janino.jar and commons-compiler.jar (both are in Kettle's lib directory)",
    };
    pub const RHINO: Self = Self { class_name: RHINO_CLASS, jar: "Rhino's js.jar (it is in Kettle's lib directory)" };
    pub const SAXON: Self =
        Self { class_name: SAXON_CLASS, jar: "Saxon-HE.jar, or the saxon.jar of Kettle's XML plugin," };
}

impl<'a> Library<'a> {
    pub fn from_class_name(class_name: &'a str) -> Self {
        let known_library = [Library::JANINO, Library::RHINO, Library::SAXON]
            .into_iter()
            .find(|library| library.class_name == class_name);
        let kettle_jar = KETTLE_JARS.iter().find(|(package, _)| class_name.starts_with(package));
        known_library.unwrap_or(Self { class_name, jar: kettle_jar.map_or("the jar that contains it", |(_, jar)| jar) })
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum MissingDependency {
    #[error(
        "no Java runtime is in PENTAHO_JAVA_HOME, JAVA_HOME or PATH. Install Java 8 or later, or set JAVA_HOME to its \
         directory"
    )]
    Runtime,
    #[error("{variable} is {}, which has no bin/java. Set it to the directory of a Java runtime, or unset it", directory.display())]
    InvalidHome { variable: &'static str, directory: PathBuf },
    #[error(
        "the class uses syntax that Janino 2 lacks, such as a for-each loop. Set JAVA_HOME to a JDK, or put Janino 3 \
         (it is in Kettle's lib directory) first in SAMOVAR_CLASSPATH"
    )]
    Compiler,
    #[error(
        "the Java class {class_name} is not on the class path. Add {jar} to SAMOVAR_CLASSPATH, which lists jars and \
         directories of jars{}",
        nonexistent_path.as_ref().map(|path| format!(". Its entry {} does not exist", path.display())).unwrap_or_default()
    )]
    Class { class_name: String, jar: String, nonexistent_path: Option<PathBuf> },
}

#[derive(Clone, Debug)]
pub struct JavaInstallation {
    /// The `java` executable.
    pub(crate) program: Result<PathBuf, MissingDependency>,
    /// Absolute paths of jars and directories.
    pub(crate) class_path: Vec<PathBuf>,
    /// The value of `SAMOVAR_JAVA_OPTIONS`.
    pub(crate) options: String,
}

impl JavaInstallation {
    /// Reads this process's environment, and the class path of the project that `variables` belong to. Their values have
    /// no effect, since a file can set those.
    pub fn discover(variables: &Variables) -> Self {
        let mut installation = Self::from_environment(&|name| std::env::var_os(name));
        installation.class_path.splice(..0, variables.project().class_path.iter().cloned().map(strip_wildcard));
        installation
    }

    pub fn from_environment(get_variable: &dyn Fn(&str) -> Option<OsString>) -> Self {
        let list_paths = |name| -> Vec<PathBuf> {
            let value = get_variable(name).unwrap_or_default();
            std::env::split_paths(&value).filter_map(|path| std::path::absolute(path).ok()).collect()
        };
        let find_program =
            |directory: PathBuf| Some(directory.join(format!("java{EXE_SUFFIX}"))).filter(|program| program.is_file());
        let find_home = |variable| Some((variable, std::path::absolute(get_variable(variable)?).ok()?));
        let program = match JAVA_HOME_VARIABLES.into_iter().find_map(find_home) {
            Some((variable, directory)) => {
                find_program(directory.join("bin")).ok_or(MissingDependency::InvalidHome { variable, directory })
            }
            None => list_paths("PATH").into_iter().find_map(find_program).ok_or(MissingDependency::Runtime),
        };
        Self {
            program,
            class_path: list_paths("SAMOVAR_CLASSPATH").into_iter().map(strip_wildcard).collect(),
            options: get_variable("SAMOVAR_JAVA_OPTIONS").unwrap_or_default().to_string_lossy().into_owned(),
        }
    }

    /// Checks that there is a JRE, and that each of `libraries` is on the class path.
    pub fn require(&self, libraries: &[Library]) -> Result<(), MissingDependency> {
        let program = self.program.as_ref().map_err(Clone::clone)?;
        // The JDK's compiler substitutes for Janino 3. If Janino is missing altogether, its own class is reported.
        let is_optional = |library: &Library| {
            library.class_name == JANINO_3_CLASS && (has_compiler(program) || !self.has_class(JANINO_CLASS))
        };
        match libraries.iter().find(|library| !self.has_class(library.class_name) && !is_optional(library)) {
            Some(library) if library.class_name == JANINO_3_CLASS => Err(MissingDependency::Compiler),
            Some(Library { class_name, jar }) => Err(MissingDependency::Class {
                class_name: (*class_name).to_owned(),
                jar: (*jar).to_owned(),
                nonexistent_path: self.class_path.iter().find(|path| !path.exists()).cloned(),
            }),
            None => Ok(()),
        }
    }

    /// Whether the sidecar or the user's class path has the class with the binary name `class_name`. The JRE's classes do not count.
    pub fn has_class(&self, class_name: &str) -> bool {
        let entry_name = format!("{}.class", class_name.replace('.', "/"));
        let sidecar = zip::ZipArchive::new(std::io::Cursor::new(SIDECAR_JAR));
        if sidecar.is_ok_and(|archive| archive.index_for_name(&entry_name).is_some())
            || self.class_path.iter().any(|directory| directory.join(&entry_name).is_file())
        {
            return true;
        }
        let mut jars: Vec<PathBuf> = self.class_path.iter().flat_map(|path| list_jars(path)).collect();
        // Kettle's lib directory has hundreds of jars, so those named after the class's package are read first.
        jars.sort_by_cached_key(|jar| {
            let file_name = jar.file_name().unwrap_or_default().to_string_lossy();
            std::cmp::Reverse(class_name.split('.').skip(1).filter(|segment| file_name.contains(segment)).count())
        });
        jars.iter().any(|jar| has_jar_entry(jar, &entry_name))
    }
}

fn strip_wildcard(mut path: PathBuf) -> PathBuf {
    if path.ends_with("*") {
        path.pop();
    }
    path
}

/// Whether the `java` executable at `program` belongs to a JDK. In Java 8, it may be in the JDK's `jre` directory.
fn has_compiler(program: &Path) -> bool {
    let program = fs::canonicalize(program).unwrap_or_else(|_| program.to_owned());
    program.ancestors().skip(2).take(2).any(|home| home.join(format!("bin/javac{EXE_SUFFIX}")).is_file())
}

fn list_jars(path: &Path) -> Vec<PathBuf> {
    let Ok(entries) = fs::read_dir(path) else { return vec![path.to_owned()] };
    let is_jar = |path: &PathBuf| path.extension().is_some_and(|extension| extension == "jar" || extension == "JAR");
    entries.flatten().map(|entry| entry.path()).filter(is_jar).collect()
}

fn has_jar_entry(jar: &Path, entry_name: &str) -> bool {
    /// `check` asks for the same class once per step, and a missing class would cost a scan of every jar each time.
    static ABSENT_ENTRIES: LazyLock<Mutex<HashSet<(PathBuf, SystemTime, String)>>> = LazyLock::new(Mutex::default);

    let Ok(modified_time) = jar.metadata().and_then(|metadata| metadata.modified()) else { return false };
    let key = (jar.to_owned(), modified_time, entry_name.to_owned());
    if ABSENT_ENTRIES.lock().contains(&key) {
        return false;
    }
    let Some(archive) = File::open(jar).ok().and_then(|file| zip::ZipArchive::new(BufReader::new(file)).ok()) else {
        return false;
    };
    let is_present = archive.index_for_name(entry_name).is_some();
    if !is_present {
        ABSENT_ENTRIES.lock().insert(key);
    }
    is_present
}
