//! Updates the references to a step when it is renamed or removed.

use super::editor::{EditResult, Editor};
use crate::document::{ERROR_HANDLING_PATH, EditError, ErrorHandling, Kind, Target};
use crate::names::is_same_name;
use crate::settings::SemanticType;
use crate::xml::{Element, normalize_path};

/// Tags that hold the name of a step in step types that are not declared, besides those with "step" in their name.
const STEP_TAGS: [&str; 9] =
    ["send_true_to", "send_false_to", "from", "lookup", "main", "reference", "compare", "head_name", "tail_name"];

/// Returns the paths of the settings in `step` that hold a step name for which `is_match` is true.
pub(crate) fn find_step_references(step: &Element, is_match: &dyn Fn(&str) -> bool) -> Vec<String> {
    let mut paths = Vec::new();
    if let Some(step_type) = crate::steps::find_step_type(&step.get_string("type")) {
        step_type.create_scope(step).walk(&mut |setting_ref| {
            let is_step_reference = matches!(
                setting_ref.setting.get_semantic_type(),
                Some(SemanticType::SourceStep | SemanticType::TargetStep | SemanticType::StepName)
            );
            if is_step_reference && is_match(&setting_ref.get_text()) {
                paths.push(setting_ref.get_path());
            }
        });
        return paths;
    }
    step.visit_leaves(&|leaf| is_match(&leaf.get_text()), &mut |path, leaf| {
        if is_step_reference(&normalize_path(path).to_ascii_lowercase(), leaf) {
            paths.push(path.to_owned());
        }
    });
    paths
}

fn is_step_reference(path: &str, leaf: &Element) -> bool {
    let tag = leaf.name().to_ascii_lowercase();
    // These name a step of another file.
    let is_external = path.starts_with("mappings/input") && tag == "output_step"
        || path.starts_with("mappings/output") && tag == "input_step";
    let is_list_item = path.starts_with("steps/step") && tag == "name";
    STEP_TAGS.contains(&path) || is_list_item || tag.contains("step") && !tag.contains("field") && !is_external
}

impl Editor<'_> {
    pub(super) fn rename_step(&mut self, index: usize, name: &str) -> EditResult {
        let document = self.original;
        let old_name = &self.get_step(index)?.name;
        if name == old_name {
            return Ok(());
        }
        if name.is_empty() {
            return Err(EditError::EmptyName);
        }
        if !is_same_name(name, old_name) && document.steps().iter().any(|step| is_same_name(&step.name, name)) {
            return Err(EditError::DuplicateName(name.into()));
        }
        let is_job = document.kind() == Kind::Job;
        // `Job.execute` looks up its first entry by this name.
        if is_job
            && is_same_name(old_name, "START")
            && !is_same_name(name, old_name)
            && self.get_step(index)?.element.get_flag("start", false)
        {
            return Err(EditError::StartRenamed);
        }
        self.set_value(Target::Step(index), "name", name)?;
        if !is_job && document.find_step_index(old_name) != Some(index) {
            // Another step has the same name, and the references resolve to that one.
            return Ok(());
        }
        for (other_index, step) in document.steps().iter().enumerate() {
            if !is_job {
                self.update_references(other_index, old_name, name)?;
            } else if is_same_name(&step.name, old_name) && step.nr != document.steps()[index].nr {
                self.set_value(Target::Step(other_index), "name", name)?;
            }
        }
        for (row_index, hop) in document.hops().iter().enumerate() {
            for (tag, _) in [("from", &hop.from), ("to", &hop.to)]
                .into_iter()
                .filter(|(_, endpoint)| is_same_name(endpoint, old_name))
            {
                self.set_value(Target::Hop(row_index), tag, name)?;
            }
        }
        for (path, tag) in [
            (ERROR_HANDLING_PATH, "source_step"),
            (ERROR_HANDLING_PATH, "target_step"),
            ("info/log/trans-log-table/field", "subject"),
        ] {
            for (row_index, _) in document
                .root()
                .find_all(path)
                .enumerate()
                .filter(|(_, row)| is_same_name(&row.get_string(tag), old_name))
            {
                self.set_value(Target::Root, &format!("{path}[{row_index}]/{tag}"), name)?;
            }
        }
        Ok(())
    }

    /// Replaces `old_name` with `new_name` in the settings of the step at `step_index`.
    fn update_references(&mut self, step_index: usize, old_name: &str, new_name: &str) -> EditResult {
        if self.original.kind() == Kind::Job || old_name.is_empty() {
            return Ok(());
        }
        find_step_references(&self.get_step(step_index)?.element, &|name| is_same_name(name, old_name))
            .iter()
            .try_for_each(|path| self.set_value(Target::Step(step_index), path, new_name))
    }

    pub(super) fn remove_steps(&mut self, indexes: &[usize]) -> EditResult {
        let document = self.original;
        let mut removed_flags = vec![false; document.steps().len()];
        for &index in indexes {
            self.get_step(index)?;
            removed_flags[index] = true;
        }
        let is_removed = |step: Option<usize>| step.is_some_and(|step| removed_flags[step]);
        for (index, step) in document
            .steps()
            .iter()
            .enumerate()
            .filter(|(index, _)| !removed_flags[*index] && document.kind() != Kind::Job)
        {
            for path in find_step_references(&step.element, &|name| is_removed(document.find_step_index(name))) {
                self.set_value(Target::Step(index), &path, "")?;
            }
        }
        self.remove_error_handling(&|error_handling| {
            [&error_handling.source, &error_handling.target]
                .iter()
                .any(|name| is_removed(document.find_step_index(name)))
        });
        for (index, _) in document
            .hops()
            .iter()
            .enumerate()
            .rev()
            .filter(|(_, hop)| is_removed(hop.from_step) || is_removed(hop.to_step))
        {
            self.remove_element(Target::Hop(index), "")?;
        }
        (0..removed_flags.len())
            .rev()
            .filter(|&index| removed_flags[index])
            .try_for_each(|index| self.remove_element(Target::Step(index), ""))
    }

    pub(super) fn remove_hop(&mut self, index: usize) -> EditResult {
        self.remove_element(Target::Hop(index), "")?;
        let hops = self.original.hops();
        let hop = &hops[index];
        if let Some((from, to)) = hop.get_endpoints()
            && hops.iter().filter(|other| other.get_endpoints() == hop.get_endpoints()).count() == 1
        {
            self.update_references(from, &hop.to, "")?;
            self.update_references(to, &hop.from, "")?;
            self.remove_error_handling(&|error_handling| {
                is_same_name(&error_handling.source, &hop.from) && is_same_name(&error_handling.target, &hop.to)
            });
        }
        Ok(())
    }

    pub(super) fn remove_error_handling(&mut self, should_remove: &dyn Fn(&ErrorHandling) -> bool) {
        for (index, _) in self
            .original
            .error_handling()
            .iter()
            .enumerate()
            .rev()
            .filter(|(_, error_handling)| should_remove(error_handling))
        {
            self.root.remove(&format!("{ERROR_HANDLING_PATH}[{index}]"));
        }
    }
}
