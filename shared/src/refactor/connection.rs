//! Changes a connection's name, server, database or credentials.

use super::Rewrite;
use crate::document::{Document, Edit, Target};
use crate::names::is_same_connection;
use crate::password;
use crate::preview::resources::{ResourceKind, classify_tag};
use crate::registry::get_step_type;
use crate::settings::SemanticType;
use crate::variables::Variables;
use crate::xml::{Element, Tree};

/// What to change. `None` leaves a setting as it is.
#[derive(Clone, Default)]
pub struct ConnectionChanges {
    pub host: Option<String>,
    pub port: Option<String>,
    pub database: Option<String>,
    pub user: Option<String>,
    /// In plain text. It is stored in Kettle's encoding.
    pub password: Option<String>,
    /// Kettle's id, such as `POSTGRESQL`.
    pub database_type: Option<String>,
}

/// Changes each connection of this name. `variables` may hold the key that passwords are encoded with.
pub fn update_connection(
    document: &Document,
    name: &str,
    changes: &ConnectionChanges,
    variables: &Variables,
) -> Rewrite {
    let connections = document.connections().enumerate().filter(|(_, connection)| has_name(connection, name));
    let edits = connections.flat_map(|(index, connection)| {
        let values = list_new_values(connection, changes, variables).into_iter();
        values.map(move |(path, value)| Edit::Set { target: Target::Connection(index), path, value })
    });
    Rewrite { edits: edits.collect(), warnings: Vec::new() }
}

/// As [`update_connection`], in the `tree` of a `shared.xml`.
pub fn update_shared_connection(tree: &mut Tree, name: &str, changes: &ConnectionChanges, variables: &Variables) {
    let layout = tree.layout().clone();
    for index in 0..tree.root.children().len() {
        let connection = &tree.root.children()[index];
        if connection.has_name("connection") && has_name(connection, name) {
            for (path, value) in list_new_values(connection, changes, variables) {
                tree.root.edit_child(index, &mut |connection| _ = connection.set(&path, &value, &layout));
            }
        }
    }
}

fn has_name(connection: &Element, name: &str) -> bool {
    is_same_connection(&connection.get_string("name"), name)
}

/// Returns the path and the new text of each tag of `connection` that `changes` affect.
fn list_new_values(connection: &Element, changes: &ConnectionChanges, variables: &Variables) -> Vec<(String, String)> {
    let new_password = changes
        .password
        .as_ref()
        .filter(|new| password::decode(&connection.get_string("password"), variables) != **new);
    let encoded_password = new_password.map(|new| password::encode(new, variables));
    let tags = [
        ("server", &changes.host),
        ("port", &changes.port),
        ("database", &changes.database),
        ("username", &changes.user),
        ("password", &encoded_password),
        ("type", &changes.database_type),
    ];
    // Kettle also stores the port as an attribute, which takes precedence.
    let attributes = connection
        .find_all("attributes/attribute")
        .enumerate()
        .filter(|(_, attribute)| attribute.get_string("code") == crate::connection::PORT);
    let ports =
        attributes.map(|(row_index, _)| (format!("attributes/attribute[{row_index}]/attribute"), &changes.port));
    let values = tags.into_iter().map(|(tag, value)| (tag.to_owned(), value)).chain(ports);
    values.filter_map(|(path, value)| Some((path, value.clone()?))).collect()
}

/// Renames the connection `old_name` in its definition, in the steps that use it and in the log tables.
pub fn rename_connection(document: &Document, old_name: &str, new_name: &str) -> Rewrite {
    let mut rewrite = Rewrite::default();
    let is_reference = |leaf: &Element| {
        let text = leaf.get_text();
        is_same_connection(&text, old_name) && classify_tag(leaf.name(), &text) == Some(ResourceKind::Database)
    };
    document.root().visit_leaves(&is_reference, &mut |path, _| {
        rewrite.edits.push(Edit::Set { target: Target::Root, path: path.to_owned(), value: new_name.to_owned() });
    });
    for (index, step) in document.steps().iter().enumerate() {
        let Some(step_type) = get_step_type(document, index) else { continue };
        step_type.create_scope(&step.element).walk(&mut |setting_ref| {
            if setting_ref.setting.get_semantic_type() == Some(SemanticType::Connection)
                && is_same_connection(&setting_ref.get_text(), old_name)
            {
                rewrite.edits.push(setting_ref.set(index, new_name));
            }
        });
    }
    let is_used = !rewrite.edits.is_empty();
    let mut is_defined = false;
    let mut has_conflict = false;
    for (index, connection) in document.connections().enumerate() {
        let name = connection.get_string("name");
        if is_same_connection(&name, old_name) {
            is_defined = true;
            let value = new_name.to_owned();
            rewrite.edits.push(Edit::Set { target: Target::Connection(index), path: "name".into(), value });
        } else {
            has_conflict |= is_same_connection(&name, new_name);
        }
    }
    if has_conflict && (is_used || is_defined) {
        rewrite.warnings.push(format!("another connection is already named \"{new_name}\""));
    } else if is_used && !is_defined {
        rewrite
            .warnings
            .push(format!("\"{old_name}\" is defined outside the file, and that definition is not renamed"));
    }
    rewrite
}
