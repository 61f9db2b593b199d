//! Quoted identifiers and DDL, for a dialect and the options of one connection.

use super::{Feature, Qualification, SqlDialect, Template};
use crate::sql::{TokenKind, is_word_character, scan};
use crate::value::Field;

/// The settings of a connection that affect SQL, with variables expanded.
#[derive(Clone, Debug, Default)]
pub struct DialectOptions {
    pub supports_booleans: bool,
    pub supports_timestamps: bool,
    pub quotes_all: bool,
    pub forces_lower_case: bool,
    pub forces_upper_case: bool,
    pub preserves_reserved_case: bool,
    /// SQL Server's `database..table`.
    pub uses_double_dot: bool,
    /// Oracle's NUMBER(38) is a BigNumber, not an Integer.
    pub is_number_38_strict: bool,
    pub preferred_schema: String,
    pub data_tablespace: String,
    pub index_tablespace: String,
}

/// The unquoted names of a new table's key columns.
#[derive(Clone, Copy, Debug, Default)]
pub struct KeyColumns<'a> {
    pub technical: Option<&'a str>,
    pub primary: Option<&'a str>,
    pub is_auto_increment: bool,
}

/// A `table` or `sequence` argument is a result of [`Self::qualify_name`]. Statements have no terminator.
#[derive(Clone, Debug)]
pub struct SqlGenerator {
    pub dialect: &'static SqlDialect,
    pub options: DialectOptions,
}

impl SqlGenerator {
    /// `DatabaseMeta.quoteField`. An already quoted `name` is not quoted again; any other text yields one identifier.
    pub fn quote_identifier(&self, name: &str) -> String {
        let mut name = match (self.options.forces_lower_case, self.options.forces_upper_case) {
            (true, _) => name.to_lowercase(),
            (_, true) => name.to_uppercase(),
            _ => name.to_owned(),
        };
        let is_reserved = self.dialect.has_feature(Feature::QuoteReservedWords) && self.dialect.is_reserved(&name);
        if is_reserved && !self.options.preserves_reserved_case {
            let is_upper_case = self.dialect.has_feature(Feature::UpperCaseIdentifiers);
            name = if is_upper_case { name.to_uppercase() } else { name.to_lowercase() };
        }
        let is_plain = name.chars().all(|c| is_word_character(c) || c == '#');
        if is_plain && !is_reserved && !self.options.quotes_all { name } else { self.ensure_quoted(&name) }
    }

    fn ensure_quoted(&self, name: &str) -> String {
        let quote = self.dialect.identifier_quote;
        let is_name_token = |(index, (kind, text)): (usize, (TokenKind, &str))| match kind {
            _ if index % 2 == 1 => text == ".",
            TokenKind::Quoted => text.starts_with(quote) && text.matches(quote).count() % 2 == 0,
            _ => kind == TokenKind::Word,
        };
        if name.contains(quote) && scan(name, self.dialect.syntax).enumerate().all(is_name_token) {
            return name.to_owned();
        }
        format!("{quote}{}{quote}", name.replace(quote, &format!("{quote}{quote}")))
    }

    /// Qualifies a table or sequence `name` with `schema`, or with the preferred schema if that is empty.
    pub fn qualify_name(&self, schema: &str, name: &str) -> String {
        let schema = if schema.is_empty() { &self.options.preferred_schema } else { schema };
        let name = self.quote_identifier(name);
        if schema.is_empty() {
            return name;
        }
        let schema = self.quote_identifier(schema);
        let uses_double_dot = self.options.uses_double_dot && self.dialect.has_feature(Feature::DoubleDotSeparator);
        match self.dialect.qualification {
            Qualification::Plain if uses_double_dot => format!("{schema}..{name}"),
            Qualification::Plain => format!("{schema}.{name}"),
            Qualification::Quoted => format!("{}.{}", self.ensure_quoted(&schema), self.ensure_quoted(&name)),
            Qualification::TableOnly => name,
        }
    }

    pub fn build_create_table(&self, table: &str, fields: &[Field], keys: KeyColumns) -> String {
        let format_column =
            |field: &Field| format!("{} {}", self.quote_identifier(&field.name), self.format_column_type(field, keys));
        let mut definitions: Vec<String> = fields.iter().map(format_column).collect();
        if self.dialect.has_feature(Feature::PrimaryKeyClause) {
            let key = keys.technical.or(keys.primary);
            definitions.extend(key.map(|key| format!("PRIMARY KEY ({})", self.quote_identifier(key))));
        }
        let tablespace = self.format_tablespace_clause(&self.options.data_tablespace);
        format!("CREATE TABLE {table}\n(\n  {}\n){tablespace}", definitions.join("\n, "))
    }

    /// None if the database has no indexes.
    pub fn build_create_index(&self, table: &str, name: &str, columns: &[&str], is_unique: bool) -> Option<String> {
        let columns: Vec<String> = columns.iter().map(|column| self.quote_identifier(column)).collect();
        let uniqueness = if is_unique { "UNIQUE " } else { "" };
        let name = self.quote_identifier(name);
        let tablespace = self.format_tablespace_clause(&self.options.index_tablespace);
        let statement = format!("CREATE {uniqueness}INDEX {name} ON {table}({}){tablespace}", columns.join(", "));
        self.dialect.has_feature(Feature::Indexes).then_some(statement)
    }

    fn format_tablespace_clause(&self, tablespace: &str) -> String {
        if tablespace.is_empty() || !self.dialect.has_feature(Feature::Tablespaces) {
            return String::new();
        }
        format!("\nTABLESPACE {}", self.quote_identifier(tablespace))
    }

    /// None if the database cannot add a column.
    pub fn build_add_column(&self, table: &str, field: &Field, keys: KeyColumns) -> Option<String> {
        self.expand_column_template(self.dialect.add_column, table, field, keys)
    }

    /// Returns the statements that give a column the type of `field`. On DB2 they discard the column's values.
    pub fn build_modify_column(&self, table: &str, field: &Field, keys: KeyColumns) -> Option<String> {
        self.expand_column_template(self.dialect.modify_column, table, field, keys)
    }

    fn expand_column_template(
        &self,
        template: Template,
        table: &str,
        field: &Field,
        keys: KeyColumns,
    ) -> Option<String> {
        // With the suffix, the name fits Oracle's limit of 30 characters.
        let temporary_name: String = field.name.chars().take(26).chain("_KTL".chars()).collect();
        template.expand(&[
            ("table", table),
            ("column", &self.quote_identifier(&field.name)),
            ("temporary_column", &self.quote_identifier(&temporary_name)),
            ("type", &self.format_column_type(field, keys)),
        ])
    }

    /// None if the database has no sequences.
    pub fn build_create_sequence(
        &self,
        sequence: &str,
        start: i64,
        increment: i64,
        maximum: Option<i64>,
    ) -> Option<String> {
        let maximum_clause = match maximum {
            Some(maximum) => format!("MAXVALUE {maximum}"),
            None if self.dialect.has_feature(Feature::UnboundedSequences) => self.dialect.no_maximum_clause.to_owned(),
            None => String::new(),
        };
        let statement =
            format!("CREATE SEQUENCE {sequence}\nSTART WITH {start}\nINCREMENT BY {increment}\n{maximum_clause}");
        self.dialect.has_feature(Feature::Sequences).then(|| statement.trim_end().to_owned())
    }
}
