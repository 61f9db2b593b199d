//! The objects that a catalog lists.

#[derive(Clone, Copy, PartialEq)]
pub enum ObjectKind<'a> {
    Catalog,
    Schema,
    Table,
    View,
    /// Also a function. Its name is qualified as Kettle lists it.
    Procedure,
    Synonym,
    /// In the order of the key.
    PrimaryKeyColumn {
        table: &'a str,
    },
}

pub struct DatabaseObject {
    /// Empty if the object belongs to no schema.
    pub schema: String,
    pub name: String,
}
