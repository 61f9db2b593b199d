//! Previews every declared step and entry, with each of its flags and choices, and asserts that there are no side
//! effects.
//!
//! A step's settings are generated from their semantic types and names. Running the writers with writes enabled
//! verifies that these settings do cause a write. A new writer that fails there needs a rule in
//! [`Sandbox::generate_setting_text`].

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::sync::atomic::{AtomicIsize, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant, SystemTime};

use samovar_core::executor::get_runtime;
use samovar_runtime::{Preview, Run, RunRequest};
use samovar_shared::document::{Document, Edit, Kind, Point};
use samovar_shared::registry::get_step_type;
use samovar_shared::settings::{SemanticType, SettingKind, SettingRef};
use samovar_shared::steps;
use samovar_shared::steps::{Family, InputMode, StepType};
use samovar_shared::variables::{Origin, Variables};

use crate::job_file::Kjb;
use crate::kettle::Ktr;

/// Writers that are not of the Output family.
const OTHER_WRITERS: [&str; 16] = [
    "FTPS_PUT",
    "FTP_DELETE",
    "SSH",
    "TELNET",
    "ExecProcess",
    "ExecSQL",
    "ExecSQLRow",
    "HTTPPOST",
    "JobExecutor",
    "ProcessFiles",
    "ScriptValueMod",
    "TransExecutor",
    "JOB",
    "SHELL",
    "SQL",
    "TRANS",
];
/// These cannot write to an SQLite file. `database::previews` tests them on the database servers.
const SERVER_ONLY_WRITERS: [&str; 2] = ["PGBulkLoader", "MySQLBulkLoader"];
/// These write their output only to the run's memory.
const IN_MEMORY_WRITERS: [&str; 4] = ["FilesToResult", "RowsToResult", "SetVariable", "MappingOutput"];
/// A step that blocks or loops indefinitely is stopped after this time.
const RUN_TIMEOUT: Duration = Duration::from_millis(300);

pub fn list_step_types() -> impl Iterator<Item = &'static StepType> {
    steps::list_step_types().chain(samovar_shared::entries::list_entry_types())
}

fn list_settings(document: &Document) -> Vec<SettingRef> {
    let step_index = document.steps().len() - 1;
    let mut setting_refs = Vec::new();
    let scope = get_step_type(document, step_index).unwrap().create_scope(&document.steps()[step_index].element);
    scope.walk(&mut |setting_ref| setting_refs.extend((!setting_ref.is_in_condition()).then(|| setting_ref.clone())));
    setting_refs
}

/// Returns a document whose last step is a new one of `step_type`, with one row in each grid and values from
/// `generate_text`.
pub fn build_filled_document(step_type: &StepType, generate_text: &dyn Fn(&SettingRef) -> Option<String>) -> Document {
    let add_step = Edit::AddStep { xml: step_type.build_new_xml(), position: Point::default() };
    let mut document = Document::new(step_type.kind, "test").apply(&add_step).unwrap();
    let step_index = document.steps().len() - 1;
    let is_empty_grid =
        |setting_ref: &SettingRef| matches!(setting_ref.setting.kind, SettingKind::Grid(..)) && !setting_ref.is_on();
    while let Some(grid) = list_settings(&document).into_iter().find(is_empty_grid) {
        document = document.apply(&grid.insert_row(step_index, 0, &[])).unwrap();
    }
    let values = list_settings(&document).into_iter().filter(|setting_ref| setting_ref.setting.is_value());
    document
        .apply(&Edit::Batch(
            values.filter_map(|setting_ref| Some(setting_ref.set(step_index, &generate_text(&setting_ref)?))).collect(),
        ))
        .unwrap()
}

/// Returns the edits to test: no change, each other choice, each flag toggled, and all flags enabled.
fn list_variants(document: &Document) -> Vec<Edit> {
    let step_index = document.steps().len() - 1;
    let mut edits = vec![Edit::Batch(Vec::new())];
    let mut enable_all = Vec::new();
    for setting_ref in list_settings(document)
        .iter()
        .filter(|setting_ref| !setting_ref.get_path().contains('[') && !setting_ref.setting.unsupported)
    {
        match setting_ref.setting.kind {
            SettingKind::Flag { .. } => {
                edits.push(setting_ref.set_flag(step_index, !setting_ref.is_on()));
                enable_all.push(setting_ref.set_flag(step_index, true));
            }
            SettingKind::Choice(choices) => {
                edits.extend(choices.options.iter().map(|option| setting_ref.set(step_index, option.code)))
            }
            _ => {}
        }
    }
    edits.into_iter().chain([Edit::Batch(enable_all)]).collect()
}

/// The resources that a step's settings refer to: a directory, a database in it, and a port.
struct Sandbox {
    directory: Ktr,
    port: u16,
    /// The number of connections that were not an HTTP GET or HEAD.
    side_effect_count: Arc<AtomicIsize>,
}

impl Sandbox {
    fn new() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let side_effect_count = Arc::new(AtomicIsize::new(0));
        let sandbox = Self {
            directory: Ktr::new(),
            port: listener.local_addr().unwrap().port(),
            side_effect_count: side_effect_count.clone(),
        };
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                side_effect_count.fetch_add(1, Ordering::SeqCst);
                let head = BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
                if head
                    .collect::<Vec<_>>()
                    .first()
                    .is_some_and(|line| line.starts_with("GET ") || line.starts_with("HEAD "))
                {
                    side_effect_count.fetch_sub(1, Ordering::SeqCst);
                }
                _ = stream.write_all(b"HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 2\r\n\r\nok");
            }
        });
        sandbox.create_fixtures();
        sandbox
    }

    fn create_fixtures(&self) {
        let resolve_path = |name| self.directory.resolve_path(name);
        std::fs::create_dir_all(resolve_path("directory")).unwrap();
        std::fs::write(resolve_path("directory/file"), "text").unwrap();
        let mut archive = zip::ZipWriter::new(std::fs::File::create(resolve_path("old.zip")).unwrap());
        archive.start_file("inside", zip::write::SimpleFileOptions::default()).unwrap();
        archive.finish().unwrap();
        let called =
            Ktr::new().number_sequence("in", 1, "").step("write", "TextFileOutput", "<file><name>made</name></file>");
        std::fs::write(resolve_path("called.ktr"), called.hops(&["in", "write"]).to_xml()).unwrap();
        let called =
            Kjb::new().entry("make", "CREATE_FILE", "<filename>made</filename>").unconditional_hops(&["START", "make"]);
        std::fs::write(resolve_path("called.kjb"), called.to_xml()).unwrap();

        let mut columns: Vec<_> = self.build_input_row().into_iter().map(|(name, _)| name).collect();
        columns.extend(COLUMN_SETTING_NAMES.iter());
        columns.sort();
        columns.dedup();
        let script = format!(
            "create table t(\"{}\"); insert into t values ({}); create table changes(n); \
             create trigger noted after update on t begin insert into changes values (1); end",
            columns.join("\", \""),
            vec!["'old.zip'"; columns.len()].join(", ")
        );
        let url = format!("sqlite://{}?mode=rwc", resolve_path("db.sqlite").display());
        get_runtime().block_on(async {
            let pool = sqlx::SqlitePool::connect(&url).await.unwrap();
            sqlx::raw_sql(sqlx::AssertSqlSafe(script)).execute(&pool).await.unwrap();
            pool.close().await;
        });
    }

    /// Returns the input row. Each field's name is a substring of setting names, and its value is used for those
    /// settings.
    fn build_input_row(&self) -> [(&'static str, String); 11] {
        let loopback = "127.0.0.1".to_owned();
        [
            ("url", format!("http://{loopback}:{}/", self.port)),
            ("host", loopback.clone()),
            ("server", loopback),
            ("port", self.port.to_string()),
            ("command", "touch made".to_owned()),
            ("sql", "delete from t".to_owned()),
            ("target", "new".to_owned()),
            ("destination", "to@example.invalid".to_owned()),
            ("reply", "from@example.invalid".to_owned()),
            ("user", "etl".to_owned()),
            ("file", "old.zip".to_owned()),
        ]
    }

    /// Returns the value for `setting_ref`. `file` is used for a path setting that no other rule matches.
    fn generate_setting_text(&self, step_type: &StepType, setting_ref: &SettingRef, file: &str) -> Option<String> {
        let setting = setting_ref.setting;
        let setting_names = format!("{} {}", setting_ref.setting.name, setting_ref.setting.xml).to_lowercase();
        let name_contains = |parts: &[&str]| parts.iter().any(|part| setting_names.contains(part));
        // `port` takes precedence, as in `server_port`.
        let matching_field = self
            .build_input_row()
            .into_iter()
            .filter(|(name, _)| name_contains(&[name]))
            .min_by_key(|(name, _)| *name != "port");
        let get_callee_kind =
            || step_type.read(setting_ref.get_scope_element()?).get_callee().map(|callee| callee.kind);
        Some(match setting.get_semantic_type() {
            _ if setting.unsupported => return None,
            _ if setting.name == "schema_filename" => "new.avsc".into(),
            // An update happens only if a value differs from the table's.
            Some(SemanticType::InputField) if setting_ref.get_path().starts_with("lookup/value") => "target".into(),
            Some(SemanticType::InputField) => matching_field.map_or("file", |(name, _)| name).into(),
            Some(SemanticType::NewField) if !setting_ref.is_on() => format!("new_{}", setting.name),
            Some(SemanticType::Connection) => "db".into(),
            Some(SemanticType::Table) => "t".into(),
            Some(SemanticType::Column) => setting.name.into(),
            Some(SemanticType::FilePath) => match get_callee_kind().filter(|_| setting.xml == "filename") {
                Some(Kind::Job) => "called.kjb",
                Some(Kind::Transformation) => "called.ktr",
                None if setting.name == "source" => "old.zip",
                None if name_contains(&["destination", "directory", "move"]) => "directory",
                None => file,
            }
            .into(),
            Some(SemanticType::Code) => match setting.language {
                "sql" => "delete from t",
                "javascript" => "appendToFile('made', file); true",
                _ => "touch made",
            }
            .into(),
            _ if setting.name == "insert_code" => "old.zip".into(),
            _ if step_type.id() == "ScriptValueMod" && setting.name == "variable" => "file".into(),
            _ if step_type.id() == "ScriptValueMod" && setting.name == "kind" => "String".into(),
            // No host or port keeps its default, so that only this sandbox's port is ever contacted.
            Some(SemanticType::Plain)
                if name_contains(&["url", "host", "server", "port", "destination", "reply", "user"]) =>
            {
                matching_field?.1
            }
            None if matches!(setting.kind, SettingKind::Integer) && name_contains(&["port"]) => self.port.to_string(),
            _ => return None,
        })
    }

    /// Returns and resets `side_effect_count`, after the server has handled all earlier connections.
    fn take_side_effect_count(&self) -> isize {
        let mut stream = TcpStream::connect(("127.0.0.1", self.port)).unwrap();
        stream.set_read_timeout(Some(RUN_TIMEOUT * 100)).unwrap();
        stream.write_all(b"GET / HTTP/1.1\r\n\r\n").unwrap();
        BufReader::new(stream).read_line(&mut String::new()).expect("the preview left a connection open");
        self.side_effect_count.swap(0, Ordering::SeqCst)
    }

    fn take_snapshot(&self) -> (isize, BTreeMap<PathBuf, Option<(u64, SystemTime)>>) {
        let files = walkdir::WalkDir::new(self.directory.directory()).into_iter().flatten();
        let describe_file = |file: walkdir::DirEntry| {
            let metadata = file.metadata().ok().and_then(|metadata| Some((metadata.len(), metadata.modified().ok()?)));
            (file.into_path(), metadata)
        };
        // The job that wraps an entry is rewritten for each preview.
        let files = files.filter(|file| file.depth() > 0 && file.file_name() != "holder.kjb");
        (self.side_effect_count.load(Ordering::SeqCst), files.map(describe_file).collect())
    }

    /// Runs the last step of `document` on one row, and returns the logged errors. An entry is run through a Job
    /// executor.
    fn run_step(&self, document: &Document, is_preview: bool, should_continue: &dyn Fn(Duration) -> bool) -> String {
        let step = document.steps().last().unwrap();
        let row = self.build_input_row();
        let connection = "<connection><name>db</name><type>SQLITE</type><database>db.sqlite</database></connection>";
        let ktr = Ktr::new().section(connection).step("last", "Dummy", "");
        let ktr =
            ktr.grid("rows", &row.each_ref().map(|(name, _)| *name), &[&row.each_ref().map(|(_, value)| &**value)]);
        let name = samovar_shared::xml::escape_text(&step.name);
        let step_xml = step.element.to_xml();
        let (ktr, previewed_step) = if document.kind() == Kind::Job {
            let file_list = "<fields><field><name>old.zip</name></field></fields>";
            let job = Kjb::new().section(connection).entry("list", "ADD_RESULT_FILENAMES", file_list);
            let job = job.unconditional_hops(&["START", "list", &name]).to_xml();
            std::fs::write(
                self.directory.resolve_path("holder.kjb"),
                job.replace("</entries>", &(step_xml + "</entries>")),
            )
            .unwrap();
            (ktr.step("job", "JobExecutor", "<filename>holder.kjb</filename>").hops(&["rows", "job"]), "job")
        } else if steps::find_step_type(&step.type_id).unwrap().input == InputMode::None {
            (ktr.section(&step_xml).hops(&[&name, "last"]), &*step.name)
        } else {
            (ktr.section(&step_xml).hops(&["rows", &name]), &*step.name)
        };
        let mut variables = Variables::new();
        // Otherwise the developer's shared.xml could override the connection `db`.
        variables.set("KETTLE_SHARED_OBJECTS", self.directory.resolve_path("none").to_str().unwrap(), Origin::Supplied);
        let mut request =
            RunRequest::new(Document::parse(ktr.to_xml().as_bytes()).unwrap(), variables, &samovar_operators::REGISTRY);
        request.path = Some(self.directory.resolve_path("test.ktr"));
        request.max_sample_rows = 100;
        request.preview = is_preview.then(|| Preview { step: previewed_step.to_owned(), ..Preview::default() });
        let run = Run::start(request);
        let start_time = Instant::now();
        while get_runtime().block_on(async { tokio::time::timeout(RUN_TIMEOUT / 10, run.wait()).await }).is_err() {
            if !should_continue(start_time.elapsed()) {
                run.stop();
            }
        }
        let errors = run
            .get_log_lines_since(0)
            .into_iter()
            .filter(|line| line.level == samovar_shared::api::run::LogLevel::Error);
        errors.map(|line| line.text).collect()
    }

    fn build_documents(&self, step_type: &StepType) -> Vec<Document> {
        let mut documents = Vec::new();
        for file in ["old.zip", "new", "directory"] {
            let document = build_filled_document(step_type, &|setting_ref| {
                self.generate_setting_text(step_type, setting_ref, file)
            });
            let edits = if file == "directory" { vec![Edit::Batch(Vec::new())] } else { list_variants(&document) };
            documents.extend(edits.iter().map(|edit| document.apply(edit).unwrap()));
        }
        let mut seen = HashSet::new();
        documents.retain(|document| seen.insert(document.to_bytes()));
        documents
    }
}

/// The name of every setting that names a column.
static COLUMN_SETTING_NAMES: LazyLock<Vec<&str>> = LazyLock::new(|| {
    let settings = list_step_types()
        .flat_map(|step_type| list_settings(&build_filled_document(step_type, &|_| None)))
        .map(|setting_ref| setting_ref.setting);
    settings
        .filter(|setting| setting.get_semantic_type() == Some(SemanticType::Column))
        .map(|setting| setting.name)
        .collect()
});

#[test]
fn nothing_writes_in_read_only_mode() {
    let sandbox = Sandbox::new();
    let before = sandbox.take_snapshot();
    // A preview may connect to read mail. `network::mailbox` tests that it changes nothing on a real server.
    for step_type in list_step_types().filter(|step_type| step_type.id() != "MailInput") {
        for document in sandbox.build_documents(step_type) {
            sandbox.run_step(&document, true, &|elapsed| elapsed < RUN_TIMEOUT);
            // The timeout can stop an HTTP client between its connection and its request, so repeat with a longer one.
            if sandbox.take_side_effect_count() > 0 {
                sandbox.run_step(&document, true, &|elapsed| elapsed < RUN_TIMEOUT * 30);
                assert_eq!(sandbox.take_side_effect_count(), 0, "{step_type:?} connected:\n{}", document.to_text());
            }
            assert_eq!(sandbox.take_snapshot(), before, "{step_type:?} wrote in a preview:\n{}", document.to_text());
        }
    }
}

#[test]
fn every_writer_writes_with_the_same_settings_when_writes_are_enabled() {
    let is_writer =
        |step_type: &&StepType| step_type.family == Family::Output || OTHER_WRITERS.contains(&step_type.id());
    let mut non_writing_types = Vec::new();
    let is_testable_here =
        |step_type: &&StepType| !SERVER_ONLY_WRITERS.iter().chain(&IN_MEMORY_WRITERS).any(|id| *id == step_type.id());
    for step_type in list_step_types().filter(is_writer).filter(is_testable_here) {
        let sandbox = Sandbox::new();
        let before = sandbox.take_snapshot();
        let mut failures = BTreeSet::new();
        let causes_write = |document: &Document| {
            failures.insert(sandbox.run_step(document, false, &|elapsed| {
                sandbox.take_snapshot() == before && elapsed < RUN_TIMEOUT * 100
            }));
            sandbox.take_snapshot() != before
        };
        if !sandbox.build_documents(step_type).iter().any(causes_write) {
            non_writing_types.push((step_type, failures));
        }
    }
    assert!(non_writing_types.is_empty(), "{non_writing_types:#?}");
}
