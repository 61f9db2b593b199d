use crate::steps::common::mongodb::{MongoEndpoint, MongoOptions, parse_path};
use crate::steps::prelude::*;
use crate::variables::has_variable;

/// Reads the documents that a query or an aggregation pipeline returns, as JSON or as fields.
#[derive(Clone, Debug, Step)]
#[step(id = "MongoDbInput", name = "MongoDB input", family = Input, icon = LuLeaf, input = Optional)]
pub struct MongoDbInput {
    /// Host names, each with an optional port and separated by commas, or a `mongodb://` or `mongodb+srv://` URL.
    #[setting(xml = "hostname", new = "localhost")]
    pub hosts: Templated,
    /// The port of each host that has none. Default: 27017.
    #[setting(new = "27017", integer)]
    pub port: Templated,
    /// The database that contains the collection.
    #[setting(xml = "db_name", required)]
    pub database: Templated,
    /// The collection to read.
    #[setting(required)]
    pub collection: Templated,

    /// A filter such as `{status: "paid"}`, or the stages of a pipeline. Empty selects all documents.
    #[setting(section = "Query", xml = "json_query", language = "json", variables)]
    pub query: Code,
    /// The query is a list of aggregation stages, separated by commas.
    #[setting(xml = "query_is_pipeline", label = "Query is an aggregation pipeline")]
    pub is_pipeline: bool,
    /// The members to return, such as `{name: 1, _id: 0}`.
    #[setting(xml = "fields_name", when = "!is_pipeline")]
    pub projection: Templated,
    /// Run the query once for each input row, with the row's value for each `?{field}`. Input fields are not output.
    #[setting(xml = "execute_for_each_row", label = "Execute for each row")]
    pub for_each_row: bool,

    /// Output each document as JSON in one field. This also applies if no field is listed.
    #[setting(section = "Output", label = "Output a single JSON field", absent = true)]
    pub output_json: bool,
    /// The output field for the document.
    #[setting(xml = "json_field_name", label = "JSON field", new = "json")]
    pub json_field: NewField,
    /// The values to extract from each document.
    #[setting(xml = "mongo_fields/mongo_field", when = "!output_json")]
    pub fields: Vec<MongoInputField>,

    /// The user name. Empty means no authentication.
    #[setting(section = "Connection", xml = "auth_user")]
    pub user_name: Templated,
    /// The user's password.
    #[setting(xml = "auth_password")]
    pub password: Password,
    /// The database in which the user is defined. Default: the database that is read.
    #[setting(label = "Authentication database")]
    pub auth_database: Templated,
    pub options: MongoOptions,
    /// The tags of the members to read from, such as `{dc: "east"}`. Alternatives are separated by `#@#`.
    pub tag_sets: String,
}

#[derive(Clone, Debug, Settings)]
pub struct MongoInputField {
    /// The name of the field.
    #[setting(xml = "field_name", required)]
    pub name: NewField,
    /// The path of the value, such as `$.items[0].price`. With `[*]`, each element of the array becomes a row.
    #[setting(xml = "field_path", required)]
    pub path: Templated,
    /// The type to which the value is converted.
    #[setting(xml = "field_type", label = "Type", new = "String")]
    pub kind: ValueType,
    /// The possible values, which Kettle attaches to the field's metadata.
    #[setting(xml = "indexed_vals", tuning)]
    pub indexed_values: String,
}

impl MongoDbInput {
    pub fn get_endpoint(&self) -> MongoEndpoint<'_> {
        MongoEndpoint {
            hosts: &self.hosts,
            port: &self.port,
            database: &self.database,
            collection: &self.collection,
            auth_database: &self.auth_database,
            user_name: &self.user_name,
            password: &self.password,
            tag_sets: &self.tag_sets,
            options: &self.options,
        }
    }

    pub fn is_json_output(&self) -> bool {
        self.output_json || self.fields.is_empty()
    }
}

impl StepLogic for MongoDbInput {
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        cx.clear_fields(row);
        if self.is_json_output() {
            row.push(Field::new(&self.json_field, ValueType::String));
        } else {
            row.extend(self.fields.iter().map(|field| Field::new(&field.name, field.kind.or(ValueType::String))));
        }
    }

    fn check(&self, cx: &mut CheckContext<'_>) {
        if self.is_pipeline && self.query.trim().is_empty() {
            cx.report_error("missing-setting", "json_query", "the aggregation pipeline is empty");
        }
        for (index, field) in self.fields.iter().enumerate().filter(|_| !self.output_json) {
            if let Some(message) = parse_path(&field.path).err().filter(|_| !has_variable(&field.path)) {
                cx.report_error("unknown-value", &format!("mongo_fields/mongo_field[{index}]/field_path"), message);
            }
        }
    }
}
