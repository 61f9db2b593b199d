//! `samovar edit`: applies one change to many files. Either every file is changed, or none.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, bail, ensure};
use samovar_io::environment::build_document_variables;
use samovar_shared::api::index::{ProjectRename, RenameKind};
use samovar_shared::check::Analysis;
use samovar_shared::diff::escape_control_characters;
use samovar_shared::document::{Document, Edit, Point};
use samovar_shared::refactor::{self, ConnectionChanges, ProjectFile, RenameScope, Rewrite};

use super::environment_option::EnvironmentOption;
use super::{format_count, inputs};
use crate::service::bulk_edit::{FileChange, FileMove, PlannedChange, commit_changes};
use crate::service::documents;
use crate::service::project_file::ConnectionEditor;
use crate::service::settings_renames::SettingsRenamer;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    change: Change,
}

#[derive(clap::Subcommand)]
enum Change {
    /// Move a step on the canvas
    #[command(allow_negative_numbers = true)]
    Move {
        /// The name of the step or job entry
        step: String,
        /// The new horizontal coordinate
        x: i32,
        /// The new vertical coordinate
        y: i32,
        #[command(flatten)]
        files: FileOptions,
    },
    /// Change the settings of a database connection, in the definition that a run uses
    Connection {
        /// The name of the connection
        name: String,
        #[command(flatten)]
        settings: ConnectionSettings,
        #[command(flatten)]
        environment: EnvironmentOption,
        #[command(flatten)]
        files: FileOptions,
    },
    /// Rename a step or a job entry, with every reference to it
    RenameStep {
        /// The current name
        old: String,
        /// The new name
        new: String,
        #[command(flatten)]
        files: FileOptions,
    },
    /// Rename a field where it is created and wherever it is used
    RenameField {
        /// The current name
        old: String,
        /// The new name
        new: String,
        /// Only the field that this step creates
        #[arg(long)]
        step: Option<String>,
        #[command(flatten)]
        files: FileOptions,
    },
    /// Rename a table, in settings and in SQL
    RenameTable {
        /// The table, or SCHEMA.TABLE for only the references that name the schema
        old: String,
        /// The new name
        new: String,
        /// Only in steps that use this connection
        #[arg(long, value_name = "NAME")]
        connection: Option<String>,
        #[command(flatten)]
        files: FileOptions,
    },
    /// Rename a variable or parameter where it is used, declared, set and passed
    RenameVariable {
        /// The current name, without ${}
        old: String,
        /// The new name
        new: String,
        #[command(flatten)]
        files: FileOptions,
    },
    /// Rename a database connection, with every reference to it
    RenameConnection {
        /// The current name
        old: String,
        /// The new name
        new: String,
        #[command(flatten)]
        files: FileOptions,
    },
    /// Rename or move a .ktr or .kjb file, and update its callers and its own relative paths
    RenameFile {
        /// The current path
        old: PathBuf,
        /// The new path
        new: PathBuf,
        #[command(flatten)]
        files: FileOptions,
    },
    /// Normalize element order and formatting, so that saving the files from Spoon changes few lines
    Normalize {
        #[command(flatten)]
        files: FileOptions,
    },
}

#[derive(clap::Args)]
struct FileOptions {
    /// Files, or directories to search for .ktr and .kjb files
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    /// Show the changes, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Write the files even if a rename leaves references to update manually
    #[arg(long)]
    partial: bool,
}

#[derive(clap::Args)]
#[group(required = true, multiple = true)]
struct ConnectionSettings {
    /// The host name
    #[arg(long, alias = "server")]
    host: Option<String>,
    /// The port number
    #[arg(long)]
    port: Option<String>,
    /// The database name
    #[arg(long)]
    database: Option<String>,
    /// The user name
    #[arg(long, alias = "username")]
    user: Option<String>,
    /// A variable such as '${DB_PASSWORD}', or a password to store as Kettle does
    #[arg(long)]
    password: Option<String>,
    /// Read the password from standard input, which keeps it out of the shell's history
    #[arg(long, conflicts_with = "password")]
    password_stdin: bool,
    /// Kettle's id of the database, such as POSTGRESQL
    #[arg(long = "type", value_name = "TYPE")]
    database_type: Option<String>,
}

/// Computes the rewrite for one file, or `None` if the file does not contain the command's target.
type Planner<'a> = dyn Fn(&Path, &Document) -> anyhow::Result<Option<Rewrite>> + Sync + 'a;

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let to_rewrite = |edit| Rewrite { edits: vec![edit], warnings: Vec::new() };
    let filter_non_empty = |rewrite: Rewrite| (rewrite != Rewrite::default()).then_some(rewrite);
    match args.change {
        Change::Move { step, x, y, files } => {
            files.apply_change(&format!("a step named \"{step}\""), &|_, document| {
                Ok(find_step_index(document, &step).map(|step| to_rewrite(Edit::Move { step, to: Point { x, y } })))
            })
        }
        Change::RenameStep { old, new, files } => {
            let paths = inputs::find_files(&files.paths)?;
            let has_step =
                |path: &Path| documents::open_document(path).is_ok_and(|document| document.find_step(&old).is_some());
            let callees = paths.iter().zip(inputs::map_parallel(&paths, has_step)).filter(|(_, has_step)| *has_step);
            let callee_paths: Vec<String> = callees.map(|(path, _)| format_path_from_root(path)).collect();
            files.apply_change(&format!("a step named \"{old}\""), &|path, document| {
                let mut rewrite = Rewrite::default();
                let file = ProjectFile { document, root: "", path: &format_path_from_root(path) };
                callee_paths.iter().for_each(|callee| rewrite.append(file.rename_called_step(callee, &old, &new)));
                rewrite
                    .edits
                    .extend(find_step_index(document, &old).map(|step| Edit::Rename { step, name: new.clone() }));
                Ok(filter_non_empty(rewrite))
            })
        }
        Change::Connection { name, settings, environment, files } => {
            let changes = settings.into_changes()?;
            let editor = ConnectionEditor::new(&name, &changes);
            let exit_code = files.apply_change(&format!("a connection named \"{name}\""), &|path, document| {
                let path = documents::to_absolute_path(path);
                editor.plan_change(
                    document,
                    &build_document_variables(&environment.load_variables(&path)?, document, Some(&path), &[]),
                )
            })?;
            for (path, bytes) in editor.into_settings_files() {
                if !files.dry_run {
                    samovar_io::replace_file(&path, &bytes)
                        .with_context(|| format!("cannot write {}", path.display()))?;
                }
                let verb = if files.dry_run { "Would change" } else { "Changed" };
                super::print_text(&format!("{verb} {}, whose definition takes precedence.\n", path.display()))?;
            }
            Ok(exit_code)
        }
        Change::RenameField { old, new, step, files } => {
            ensure!(!old.is_empty() && !new.is_empty(), "field names must not be empty");
            let is_project = files.paths.len() > 1 || files.paths.iter().any(|path| path.is_dir());
            files.apply_change(&format!("a field named \"{old}\""), &|_, document| {
                let scope = match &step {
                    Some(step) => find_step_index(document, step).map(RenameScope::Step),
                    None => Some(if is_project { RenameScope::Project } else { RenameScope::File }),
                };
                let rewrite =
                    scope.map(|scope| refactor::rename_field(&Analysis::from_document(document), scope, &old, &new));
                Ok(rewrite.and_then(filter_non_empty))
            })
        }
        Change::RenameTable { old, new, connection, files } => {
            let subject = format!("a table named \"{old}\"");
            files.apply_rename(
                &subject,
                ProjectRename { kind: RenameKind::Table, from: old, to: new, connection },
                None,
            )
        }
        Change::RenameVariable { old, new, files } => {
            let subject = format!("a variable named \"{old}\"");
            files.apply_rename(
                &subject,
                ProjectRename { kind: RenameKind::Variable, from: old, to: new, connection: None },
                None,
            )
        }
        Change::RenameConnection { old, new, files } => {
            let subject = format!("a connection named \"{old}\"");
            files.apply_rename(
                &subject,
                ProjectRename { kind: RenameKind::Connection, from: old, to: new, connection: None },
                None,
            )
        }
        Change::RenameFile { old, new, mut files } => {
            files.paths.push(old.clone());
            let [from, to] = [&old, &new].map(|path| format_path_from_root(path));
            let rename = ProjectRename { kind: RenameKind::File, from, to, connection: None };
            let [from, to] = [&old, &new].map(|path| path.to_string_lossy());
            let file_move = FileMove { source_path: old.clone(), target_path: new.clone(), from: &from, to: &to };
            file_move.validate()?;
            files.apply_rename(&format!("the path {from}"), rename, Some(&file_move))
        }
        Change::Normalize { files } => files.apply_change("anything to normalize", &|_, document| {
            Ok(Some(to_rewrite(Edit::ReplaceSource(refactor::normalize_document(document)?.to_text()))))
        }),
    }
}

/// Formats `path` as a [`ProjectFile`] path relative to the file system root.
fn format_path_from_root(path: &Path) -> String {
    documents::to_absolute_path(path).to_string_lossy().replace('\\', "/").trim_start_matches('/').to_owned()
}

/// Returns the index of the step named exactly `name`, or else of the step that Kettle's name lookup matches.
fn find_step_index(document: &Document, name: &str) -> Option<usize> {
    document
        .steps()
        .iter()
        .rposition(|step| step.name == name && step.nr == 0)
        .or_else(|| document.find_step_index(name))
}

impl ConnectionSettings {
    fn into_changes(self) -> anyhow::Result<ConnectionChanges> {
        let Self { host, port, database, user, mut password, password_stdin, database_type } = self;
        if password_stdin {
            password = Some(std::io::stdin().lines().next().context("no password on standard input")??);
        }
        Ok(ConnectionChanges { host, port, database, user, password, database_type })
    }
}

fn plan_change(path: &Path, planner: &Planner<'_>) -> anyhow::Result<Option<PlannedChange>> {
    let bytes = documents::read_file(path).with_context(|| format!("cannot read {}", path.display()))?;
    let before = Document::parse(&bytes).with_context(|| format!("cannot open {}", path.display()))?;
    planner(path, &before)?.map(|rewrite| PlannedChange::new(path, bytes, &before, rewrite)).transpose()
}

impl FileOptions {
    fn apply_rename(
        &self,
        subject: &str,
        rename: ProjectRename,
        file_move: Option<&FileMove<'_>>,
    ) -> anyhow::Result<ExitCode> {
        rename.validate().map_err(anyhow::Error::msg)?;
        let renamer = SettingsRenamer::new(&rename, &self.paths);
        self.apply_change_and_move(subject, file_move, Some(&renamer), &|disk_path, document| {
            let path = format_path_from_root(disk_path);
            let file = ProjectFile { document, root: "", path: &path };
            let mut rewrite = rename.build_rewrite(file);
            let mapped_calls = renamer.plan_file(file, disk_path, &mut rewrite)?;
            rewrite.append(mapped_calls);
            Ok((rewrite != Rewrite::default() || file_move.is_some() && path == rename.from).then_some(rewrite))
        })
    }

    fn apply_change(&self, subject: &str, planner: &Planner<'_>) -> anyhow::Result<ExitCode> {
        self.apply_change_and_move(subject, None, None, planner)
    }

    /// Applies `planner` to every file. Fails if no file contains the target, which `subject` describes for the error
    /// message. The changes that `planner` adds to `renamer` are applied with the others.
    fn apply_change_and_move(
        &self,
        subject: &str,
        file_move: Option<&FileMove<'_>>,
        renamer: Option<&SettingsRenamer<'_>>,
        planner: &Planner<'_>,
    ) -> anyhow::Result<ExitCode> {
        let paths = inputs::find_files(&self.paths)?;
        let mut plans = Vec::new();
        let mut failure_count = 0;
        for (path, result) in paths.iter().zip(inputs::map_parallel(&paths, |path| plan_change(path, planner))) {
            match result {
                Ok(planned_change) => plans.extend(planned_change.map(|planned_change| (path, planned_change))),
                Err(error) => {
                    eprintln!("error: {}", escape_control_characters(&format!("{error:#}")));
                    failure_count += 1;
                }
            }
        }
        ensure!(failure_count == 0, "no file was changed");
        ensure!(!plans.is_empty(), "no file has {subject}");

        let warnings = plans.iter().flat_map(|(path, planned_change)| {
            planned_change.warnings.iter().map(move |warning| format!("{}: {warning}", path.display()))
        });
        let warning_count =
            warnings.inspect(|warning| eprintln!("warning: {}", escape_control_characters(warning))).count();
        if warning_count > 0 && !self.dry_run && !self.partial {
            bail!("no file was changed; add --partial to apply the other changes, then review these manually");
        }

        let settings_changes = renamer.map(SettingsRenamer::take_changes).unwrap_or_default();
        let changed_files: Vec<&FileChange> =
            plans.iter().filter_map(|(_, plan)| plan.change.as_ref()).chain(&settings_changes).collect();
        if !self.dry_run {
            commit_changes(&changed_files, file_move)?;
        }
        for FileChange { path, diff, .. } in &changed_files {
            super::print_text(&match self.dry_run {
                true => format!(
                    "{}\n{}\n",
                    console::style(path.display()).underlined(),
                    diff.to_text(console::colors_enabled())
                ),
                false => format!("changed {}\n", path.display()),
            })?;
        }
        if let Some(FileMove { from, to, .. }) = file_move {
            super::print_text(&format!("{} {from} to {to}.\n", if self.dry_run { "Would rename" } else { "Renamed" }))?;
        }
        let verb = if self.dry_run { "Would change" } else { "Changed" };
        let file_count = paths.len() + settings_changes.len();
        super::print_text(&format!("{verb} {} of {}.\n", changed_files.len(), format_count(file_count, "file")))?;
        Ok(ExitCode::SUCCESS)
    }
}
