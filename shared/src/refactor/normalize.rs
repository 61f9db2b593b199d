//! Converts a file to a canonical form, so that two Spoon saves of the same content have identical bytes.

use crate::diff::{Diff, is_blank};
use crate::document::{Document, ERROR_HANDLING_PATH, Edit, EditError};
use crate::names::fold_name;
use crate::xml::{Element, Layout};

/// Returns `document` with its steps, connections and parameters sorted by name, its hops sorted by source step, no
/// record of the last save, plain entities, two-space indentation and LF line ends. Its logic is unchanged.
pub fn normalize_document(document: &Document) -> Result<Document, EditError> {
    let kind = document.kind();
    let layout = Layout::default();
    let mut root = document.root().clone();
    root.normalize_text(&|leaf| {
        if is_blank(leaf) && leaf.get_text().contains('\n') { String::new() } else { leaf.get_text().into() }
    });
    for (path, tag) in [
        (kind.step_path(), "name"),
        ("connection", "name"),
        (kind.parameter_path(), "name"),
        (ERROR_HANDLING_PATH, "source_step"),
    ] {
        root.sort_rows(path, &|row| fold_name(&row.get_string(tag)));
    }
    for tag in ["modified_date", "modified_user", "key_for_session_key"] {
        root.set(&crate::xml::join_path(kind.info_path(), tag), "", &layout);
    }
    let (prolog, trailer) = document.tree().get_prolog_and_trailer();
    let prolog = prolog.replace("\r\n", "\n");
    let trailer = trailer.trim_end().replace("\r\n", "\n");
    let build_document =
        |root: &Element| document.apply(&Edit::ReplaceSource(format!("{prolog}{}{trailer}\n", root.to_indented_xml())));
    let with_original_hops = build_document(&root)?;
    // The sort is stable, so outgoing hops keep their order. A cartesian join also depends on the order of its incoming
    // hops.
    root.sort_rows(kind.hop_path(), &|hop| fold_name(&hop.get_string("from")));
    let with_sorted_hops = build_document(&root)?;
    Ok(if Diff::from_versions(&with_original_hops, &with_sorted_hops).is_logic_unchanged() {
        with_sorted_hops
    } else {
        with_original_hops
    })
}
