//! The description of one database's SQL.

use super::column_types::ColumnRule;
use super::features::FeatureSet;
use super::{Feature, Template};
use crate::sql::Syntax;

/// Identifies a [`SqlDialect`]. Several database types may share one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DialectId {
    Db2,
    Derby,
    Firebird,
    Generic,
    Greenplum,
    H2,
    Hive,
    Hsqldb,
    Informix,
    MonetDb,
    MySql,
    Netezza,
    Oracle,
    Postgres,
    Redshift,
    Snowflake,
    Sqlite,
    /// Through jTDS.
    SqlServer,
    /// Through Microsoft's driver.
    SqlServerNative,
    Sybase,
    Teradata,
    Vertica,
}

/// How a schema and a table name are combined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Qualification {
    /// Each part is quoted only if it needs to be.
    Plain,
    /// Both parts are quoted, and so are case-sensitive.
    Quoted,
    /// The schema is ignored.
    TableOnly,
}

/// The arguments of a template are quoted names. A template may hold several statements, separated by `;` and a line
/// feed.
#[derive(Debug)]
pub struct SqlDialect {
    pub syntax: Syntax,
    pub identifier_quote: char,
    pub qualification: Qualification,
    pub max_varchar_length: i32,
    /// A longer String is truncated when it is bound.
    pub max_text_length: i32,
    /// The technical key of a dimension's unknown member if the database generates keys. Otherwise that key is 0.
    pub generated_unknown_key: i64,
    /// Takes `table`.
    pub truncate_table: Template,
    /// Takes `table`, which may not exist.
    pub drop_table: Template,
    /// Takes `table`. The lock lasts until the transaction ends.
    pub lock_table: Template,
    /// Takes `count`. It follows `SELECT … FROM table`.
    pub limit_clause: Template,
    /// Takes `table`. The result has the table's columns.
    pub describe_table: Template,
    /// Takes `table`, and fails if it does not exist.
    pub probe_table: Template,
    /// Takes `table` and `column`, and fails if either does not exist.
    pub probe_column: Template,
    /// Takes `sequence`.
    pub next_sequence_value: Template,
    /// Takes `sequence`.
    pub current_sequence_value: Template,
    /// Takes `table`, `key` and `version`. It applies if the database generates keys.
    pub insert_unknown_member: Template,
    /// Takes `table` and `column`.
    pub drop_column: Template,
    /// Takes `name`, the table's name as a literal. Each row is `identity`, `generated` or `default` and such a column, or
    /// `trigger` and an enabled insert trigger.
    pub list_load_properties: Template,
    /// Takes `table`. It lets the session insert into the identity column.
    pub allow_identity_insert: Template,
    pub(super) add_column: Template,
    pub(super) modify_column: Template,
    /// For an unqualified and for a qualified name. They take the literals `name`, `SCHEMA` and `SEQUENCE`, of which
    /// the last two are the name's parts in upper case.
    pub(super) find_sequence: [Template; 2],
    /// The clause of a sequence that has no maximum.
    pub(super) no_maximum_clause: &'static str,
    pub(super) string_literal_prefix: &'static str,
    pub(super) features: FeatureSet,
    /// Lists of words, separated by white space.
    pub(super) reserved_words: &'static [&'static str],
    /// The first rule that matches applies.
    pub(super) column_types: &'static [ColumnRule],
}

impl SqlDialect {
    pub fn has_feature(&self, feature: Feature) -> bool {
        self.features.contains(feature)
    }

    /// Whether Kettle quotes `word` as a reserved word.
    pub fn is_reserved(&self, word: &str) -> bool {
        let mut reserved_words = self.reserved_words.iter().flat_map(|words| words.split_ascii_whitespace());
        reserved_words.any(|reserved_word| reserved_word.eq_ignore_ascii_case(word))
    }

    /// Returns a literal that the server reads as exactly `text`. A date's literal is that of its formatted text.
    pub fn format_string_literal(&self, text: &str) -> String {
        let mut escaped = text.replace('\'', "''");
        if self.has_feature(Feature::BackslashEscapes) {
            escaped = escaped.replace('\\', "\\\\");
        }
        format!("{}'{escaped}'", self.string_literal_prefix)
    }

    /// Returns a query that has a row if the sequence `name`, which may be qualified, exists.
    pub fn build_sequence_exists_query(&self, name: &str) -> Option<String> {
        let upper_case_name = name.to_uppercase();
        let (schema, sequence) = upper_case_name.split_once('.').unwrap_or(("", &upper_case_name));
        let [name, schema_literal, sequence] =
            [name, schema, sequence].map(|text| format!("'{}'", text.replace('\'', "''")));
        let arguments = [("name", name.as_str()), ("SCHEMA", &schema_literal), ("SEQUENCE", &sequence)];
        self.find_sequence[usize::from(!schema.is_empty())].expand(&arguments)
    }
}
