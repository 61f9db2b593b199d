//! Infers the sort order of a step's output from the step graph.

use samovar_shared::document::Document;
use samovar_shared::names::is_same_name;
use samovar_shared::settings::Settings;
use samovar_shared::steps::transform::sort_rows::SortRows;

/// Step types that preserve the row order, values and sort options of their single input.
const ORDER_PRESERVING_STEPS: [&str; 4] = ["Dummy", "Constant", "Sequence", "WriteToLog"];

/// Returns the fields by which the output of `step_name` is guaranteed to be sorted, each by its own sort options.
pub fn infer_sort_order(document: &Document, step_name: &str) -> Vec<String> {
    let mut index = document.find_step_index(step_name);
    // A runnable graph is acyclic, so this traversal terminates.
    while let Some(step) = index.map(|index| &document.steps()[index]).filter(|step| step.copies() == "1") {
        if step.type_id.eq_ignore_ascii_case("SortRows") {
            let keys = SortRows::from_element(&step.element).keys;
            let is_full_sort = keys.iter().all(|key| !key.presorted);
            return keys.iter().filter(|_| is_full_sort).map(|key| key.field.to_string()).collect();
        }
        let mut hops = document.hops().iter().filter(|hop| hop.enabled && hop.to_step == index);
        let preserves_order = ORDER_PRESERVING_STEPS.iter().any(|id| id.eq_ignore_ascii_case(&step.type_id));
        // Rejected rows can arrive without an explicit hop.
        let is_error_target =
            document.error_handling().iter().any(|handling| is_same_name(&handling.target, &step.name));
        index = hops
            .next()
            .filter(|_| preserves_order && !is_error_target && hops.next().is_none())
            .and_then(|hop| hop.from_step);
    }
    Vec::new()
}
