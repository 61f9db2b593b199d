use crate::steps::prelude::*;

/// Outputs a row for each table, view or other object of a database.
#[derive(Clone, Debug, Step)]
#[step(id = "GetTableNames", name = "Get table names", name_zh = "获取表名", family = Input, icon = LuTableProperties)]
#[step(input = Optional, error_hop)]
pub struct GetTableNames {
    /// The database connection.
    #[setting(required)]
    pub connection: ConnectionName,
    /// The schema whose tables, views and synonyms are listed. If empty, all schemas, or on MySQL the current database.
    #[setting(xml = "schemaname", when = "!schema_in_field")]
    pub schema: SchemaName,
    /// Read the schema from a field of each input row.
    #[setting(xml = "dynamicSchema", label = "Get schema from field")]
    pub schema_in_field: bool,
    /// The field that contains the schema.
    #[setting(xml = "schemaNameField", legacy = "schenameNameField", when = "schema_in_field", required)]
    pub schema_field: InputField,
    /// List the catalogs.
    #[setting(section = "Objects", xml = "includeCatalog")]
    pub include_catalogs: bool,
    /// List the schemas.
    #[setting(xml = "includeSchema")]
    pub include_schemas: bool,
    /// List the tables.
    #[setting(xml = "includeTable", new = true)]
    pub include_tables: bool,
    /// List the views.
    #[setting(xml = "includeView", new = true)]
    pub include_views: bool,
    /// List the procedures and functions, whatever their schema.
    #[setting(xml = "includeProcedure", new = true)]
    pub include_procedures: bool,
    /// List the synonyms.
    #[setting(xml = "includeSynonym", new = true)]
    pub include_synonyms: bool,
    /// Qualify the name of a table, view or synonym with its schema.
    #[setting(xml = "addSchemaInOutput", label = "Add schema in object name")]
    pub qualifies_names: bool,
    /// The output field for the object's name. A table's name is quoted if SQL requires it.
    #[setting(section = "Fields", xml = "tablenamefieldname", new = "tablename", variables, required)]
    pub object_name_field: NewField,
    /// The output field for the object's type, such as `TABLE`.
    #[setting(xml = "objecttypefieldname", new = "type", variables)]
    pub object_type_field: NewField,
    /// The output field that indicates a system object.
    #[setting(xml = "issystemobjectfieldname", new = "is system", variables)]
    pub is_system_field: NewField,
    /// The output field for a table's CREATE TABLE statement.
    #[setting(xml = "sqlcreationfieldname", label = "Creation SQL field", variables)]
    pub ddl_field: NewField,
}

impl GetTableNames {
    /// Returns the fields for the name, type, system flag and DDL. An empty name means that the value is not output.
    pub fn build_object_fields(&self, variables: &Variables) -> [Field; 4] {
        let build_text_field =
            |name: &NewField| Field::new(name.resolve(variables), ValueType::String).with_size(500, -1);
        [
            build_text_field(&self.object_name_field),
            build_text_field(&self.object_type_field),
            Field::new(self.is_system_field.resolve(variables), ValueType::Boolean),
            build_text_field(&self.ddl_field),
        ]
    }
}

impl StepLogic for GetTableNames {
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        if !self.schema_in_field {
            cx.clear_fields(row);
        }
        row.extend(self.build_object_fields(cx.variables).into_iter().filter(|field| !field.name.is_empty()));
    }
}
