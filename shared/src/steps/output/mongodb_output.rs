use crate::steps::common::mongodb::{MongoEndpoint, MongoOptions};
use crate::steps::prelude::*;

/// Inserts or updates a MongoDB document for each row, and forwards the rows.
#[derive(Clone, Debug, Step)]
#[step(id = "MongoDbOutput", name = "MongoDB output", family = Output, icon = LuLeaf, error_hop)]
pub struct MongoDbOutput {
    /// Host names, each with an optional port and separated by commas, or a `mongodb://` or `mongodb+srv://` URL.
    #[setting(xml = "mongo_host", new = "localhost")]
    pub hosts: Templated,
    /// The port of each host that has none. Default: 27017.
    #[setting(xml = "mongo_port", new = "27017", integer)]
    pub port: Templated,
    /// The database that contains the collection.
    #[setting(xml = "mongo_db", new = "db", required)]
    pub database: Templated,
    /// The collection to write. It is created if it does not exist.
    #[setting(xml = "mongo_collection", new = "collection", required)]
    pub collection: Templated,
    /// The fields to write, and their positions in the document.
    #[setting(xml = "mongo_fields/mongo_field")]
    pub fields: Vec<MongoOutputField>,

    /// Delete all documents when the first row arrives.
    #[setting(section = "Mode", label = "Truncate collection")]
    pub truncate: bool,
    /// Update the document that has the values of the match fields, instead of inserting.
    pub update: bool,
    /// Update, and insert a document if none matches.
    pub upsert: bool,
    /// Update all matching documents, not only the first. It requires a modifier update.
    #[setting(xml = "multi", label = "Multi-update")]
    pub update_all: bool,
    /// Apply each field's modifier operation, instead of replacing the document.
    #[setting(label = "Modifier update")]
    pub modifier_update: bool,
    /// The maximum number of documents in one request. Default: 100.
    #[setting(xml = "batch_insert_size", new = "100", integer)]
    pub batch_size: Templated,
    /// The indexes to create or drop after the last row.
    #[setting(xml = "mongo_indexes/mongo_index")]
    pub indexes: Vec<MongoIndex>,

    /// The number of members that must acknowledge a write, `majority`, or a custom name. Default: the server's.
    #[setting(section = "Durability")]
    pub write_concern: Templated,
    /// The milliseconds to wait for those acknowledgements. Empty means no limit.
    #[setting(xml = "w_timeout", integer)]
    pub write_timeout: Templated,
    /// Wait until each write is in the journal.
    pub journaled_writes: bool,
    /// The number of times to repeat a request that found no writable server.
    #[setting(xml = "write_retries", absent = "5", integer)]
    pub retry_count: Templated,
    /// The seconds to wait before each retry.
    #[setting(xml = "write_retry_delay", absent = "10", integer)]
    pub retry_delay: Templated,

    /// The user name. Empty means no authentication.
    #[setting(section = "Connection", xml = "mongo_user")]
    pub user_name: Templated,
    /// The user's password.
    #[setting(xml = "mongo_password")]
    pub password: Password,
    /// The database in which the user is defined. Default: the database that is written.
    #[setting(xml = "mongo_auth_database", label = "Authentication database")]
    pub auth_database: Templated,
    pub options: MongoOptions,
}

#[derive(Clone, Debug, Settings)]
pub struct MongoOutputField {
    /// The field to write.
    #[setting(xml = "incoming_field_name", variables, required)]
    pub field: InputField,
    /// The path in the document, such as `address.city` or `items[0]`.
    #[setting(xml = "mongo_doc_path")]
    pub path: Templated,
    /// Append the field's name to the path.
    #[setting(xml = "use_incoming_field_name_as_mongo_field_name", label = "Use field name", new = true)]
    pub append_name: bool,
    /// Write null for a null value, instead of omitting the member.
    #[setting(xml = "allow_null")]
    pub write_null: bool,
    /// The value is JSON text. With an empty path, it is the whole document or filter.
    #[setting(xml = "json_field", label = "JSON")]
    pub is_json: bool,
    /// An update selects documents by this field.
    #[setting(xml = "update_match_field", label = "Match field")]
    pub is_match: bool,
    /// The operator of a modifier update, such as `$set`, `$inc` or `$push`. `N/A` means none.
    #[setting(xml = "modifier_update_operation", label = "Modifier operation", new = "N/A")]
    pub operation: Templated,
    /// Whether the operation applies to a new document, an existing one, or both.
    #[setting(xml = "modifier_policy", label = "Modifier policy")]
    pub policy: ModifierPolicy,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Choice)]
pub enum ModifierPolicy {
    #[choice(code = "Insert&Update", label = "Insert and update")]
    Always,
    Insert,
    Update,
}

#[derive(Clone, Debug, Settings)]
pub struct MongoIndex {
    /// The indexed paths, each with an optional direction, such as `name,address.city:-1`.
    #[setting(xml = "path_to_fields", required)]
    pub keys: String,
    /// Drop the index instead of creating it.
    pub drop: bool,
    /// Reject documents with duplicate keys.
    pub unique: bool,
    /// Index only the documents that have the keys.
    pub sparse: bool,
}

impl MongoDbOutput {
    pub fn get_endpoint(&self) -> MongoEndpoint<'_> {
        MongoEndpoint {
            hosts: &self.hosts,
            port: &self.port,
            database: &self.database,
            collection: &self.collection,
            auth_database: &self.auth_database,
            user_name: &self.user_name,
            password: &self.password,
            tag_sets: "",
            options: &self.options,
        }
    }

    pub fn is_update(&self) -> bool {
        self.update || self.upsert || self.update_all
    }

    /// Returns why the field list cannot produce a write.
    pub fn find_field_list_error(&self) -> Option<&'static str> {
        let has_operation = |field: &MongoOutputField| !field.is_match && !matches!(field.operation.trim(), "" | "N/A");
        if self.fields.is_empty() {
            Some("no field is listed")
        } else if self.is_update() && !self.fields.iter().any(|field| field.is_match) {
            Some("an update needs a match field")
        } else if self.is_update() && self.modifier_update && !self.fields.iter().any(has_operation) {
            Some("a modifier update needs a field with a modifier operation")
        } else {
            None
        }
    }
}

impl StepLogic for MongoDbOutput {
    fn check(&self, cx: &mut CheckContext<'_>) {
        if let Some(message) = self.find_field_list_error() {
            cx.report_error("missing-setting", "mongo_fields/mongo_field", message);
        }
    }
}
