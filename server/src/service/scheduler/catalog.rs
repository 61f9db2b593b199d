//! The schedules that are in effect, which follow the project file. Entry point: [`Catalog::reload`].
//!
//! Invariant: an invalid table, or an invalid file, leaves its last valid version in effect.

use std::path::Path;
use std::sync::Arc;

use samovar_shared::project_settings::PROJECT_FILE_NAME;

use crate::service::project_file::{Definitions, ProjectFile, ScheduleSet, TableProblem, find_project_path, read_text};

#[derive(Clone, Default)]
pub struct Catalog {
    pub set: Arc<ScheduleSet>,
    /// The last valid version of the project file. `None` if there has been none, and then no schedule is known.
    pub project: Option<Arc<ProjectFile>>,
    /// Why the version on disk cannot be used.
    pub file_error: Option<String>,
    /// The version on disk, valid or not.
    text: Option<Arc<str>>,
}

impl Catalog {
    /// Reads the project file of `workspace_root`, and parses it if it has changed.
    pub fn reload(&mut self, workspace_root: &Path) {
        let existing_path = find_project_path(workspace_root);
        let text = existing_path.as_deref().map_or_else(|| Ok(String::new()), read_text);
        let path = existing_path.unwrap_or_else(|| workspace_root.join(PROJECT_FILE_NAME));
        if path != self.set.path {
            let set = ScheduleSet { path: path.clone(), ..ScheduleSet::default() };
            *self = Self { set: Arc::new(set), ..Self::default() };
        }
        if text.as_ref().is_ok_and(|text| self.text.as_deref() == Some(text.as_str())) {
            return;
        }
        self.text = text.as_deref().ok().map(Arc::from);
        let text = text.map_err(|error| error.context(format!("cannot read {}", path.display())));
        match text.and_then(|text| ProjectFile::parse(path, &text)) {
            Ok(project) => {
                let mut set = project.read_schedules();
                restore_last_valid(&mut set.schedules, &self.set.schedules);
                restore_last_valid(&mut set.alert_targets, &self.set.alert_targets);
                exclude_foreign_schedules(&mut set, workspace_root);
                self.set = Arc::new(set);
                self.project = Some(Arc::new(project));
                self.file_error = None;
            }
            Err(error) => self.file_error = Some(samovar_shared::secrets::redact_text(&format!("{error:#}"))),
        }
    }

    /// Returns the errors of the file and of its tables, each with its line.
    pub fn list_errors(&self) -> Vec<String> {
        let problems = self.set.problems.iter().map(TableProblem::describe_with_line);
        self.file_error.clone().into_iter().chain(problems).collect()
    }
}

fn restore_last_valid<T>(definitions: &mut Definitions<T>, previous_definitions: &Definitions<T>) {
    for (name, definition) in definitions.iter_mut().filter(|(_, definition)| definition.is_none()) {
        *definition = previous_definitions.get(name).cloned().flatten();
    }
}

/// A server on a subdirectory of the project runs only the files in that directory.
fn exclude_foreign_schedules(set: &mut ScheduleSet, workspace_root: &Path) {
    let schedules = set.iter_valid_schedules();
    let foreign_schedules =
        schedules.filter(|(_, schedule)| !set.resolve_file(&schedule.settings).starts_with(workspace_root));
    let names: Vec<String> = foreign_schedules.map(|(name, _)| name.clone()).collect();
    set.schedules.extend(names.into_iter().map(|name| (name, None)));
}
