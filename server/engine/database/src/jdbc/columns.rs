//! The columns and rows of a JDBC result set.

use std::sync::Arc;

use samovar_core::batch::Batch;
use samovar_jvm::jdbc::{Accessor, ColumnDescription, RowLayout};
use samovar_shared::dialect::{Feature, ResultColumn, SqlGenerator, jdbc_type};
use samovar_shared::value::{Field, ValueType};

use crate::driver::{Cell, ColumnMetadata, QueryEvent, Row, SqlType};

/// The scale that Oracle reports for a NUMBER that has none.
const UNSPECIFIED_SCALE: i32 = -127;

pub struct ResultColumns {
    pub metadata: Arc<[ColumnMetadata]>,
    pub layout: RowLayout,
}

impl ResultColumns {
    pub fn new(descriptions: &[ColumnDescription], generator: &SqlGenerator) -> Self {
        let fields: Vec<_> = descriptions.iter().map(|description| build_field(description, generator)).collect();
        let columns = || descriptions.iter().zip(&fields);
        let metadata = columns().map(|(description, field)| ColumnMetadata {
            jdbc_field: Some(field.clone()),
            ..ColumnMetadata::new(&field.name, classify_column(description, field), field.length, field.precision)
        });
        let getters = columns().map(|(description, field)| select_getter(description, field, generator)).collect();
        Self { metadata: metadata.collect(), layout: RowLayout { fields: Arc::new(fields.into()), getters } }
    }
}

fn build_field(description: &ColumnDescription, generator: &SqlGenerator) -> Field {
    // Kettle reads the label only on MySQL. Other drivers report an alias as the name, if at all.
    let uses_label = generator.dialect.has_feature(Feature::MySqlResultTypes) || description.name.is_empty();
    let name = if uses_label { &description.label } else { &description.name };
    if description.type_name == "inet" {
        return Field::new(name, ValueType::InternetAddress);
    }
    let ColumnDescription { sql_type, precision, scale, display_size, is_signed, .. } = *description;
    generator.map_result_column(ResultColumn { name, sql_type, precision, scale, display_size, is_signed })
}

/// Returns the type in which the server compares the column's values.
fn classify_column(description: &ColumnDescription, field: &Field) -> SqlType {
    use jdbc_type::*;
    match description.sql_type {
        TINYINT | SMALLINT | INTEGER | BIGINT => SqlType::Integer,
        DECIMAL | NUMERIC if description.scale >= 0 || description.scale == UNSPECIFIED_SCALE => SqlType::Decimal,
        REAL | FLOAT | DOUBLE => SqlType::Float,
        CHAR | VARCHAR | NVARCHAR if description.type_name != "uniqueidentifier" => SqlType::Text,
        BOOLEAN | BIT => SqlType::Boolean,
        DATE => SqlType::Date,
        TIME => SqlType::Time,
        TIMESTAMP => SqlType::Timestamp,
        _ if field.kind == ValueType::Binary => SqlType::Binary,
        _ => SqlType::Other,
    }
}

/// `ValueMetaBase.getValueFromResultSet`.
fn select_getter(description: &ColumnDescription, field: &Field, generator: &SqlGenerator) -> Accessor {
    let has_feature = |feature| generator.dialect.has_feature(feature);
    match field.kind {
        ValueType::Binary if description.sql_type == jdbc_type::BLOB && has_feature(Feature::GetBlob) => Accessor::Blob,
        ValueType::Date if field.precision != 1 && has_feature(Feature::TimestampToDate) => Accessor::Timestamp,
        ValueType::Date if description.sql_type == jdbc_type::TIME => Accessor::Time,
        ValueType::Date => Accessor::Date,
        kind => Accessor::from_value_type(kind),
    }
}

/// Fetched rows, which the events of a result share.
pub struct FetchedRows {
    pub batch: Batch,
    pub metadata: Arc<[ColumnMetadata]>,
}

impl FetchedRows {
    pub fn create_event(self: &Arc<Self>, row_index: usize) -> QueryEvent {
        QueryEvent::Row(Box::new(FetchedRow { rows: self.clone(), row_index }))
    }
}

struct FetchedRow {
    rows: Arc<FetchedRows>,
    row_index: usize,
}

impl Row for FetchedRow {
    fn get_column_count(&self) -> usize {
        self.rows.batch.columns().len()
    }

    #[inline]
    fn get_cell(&self, column_index: usize) -> Cell<'_> {
        Cell::Decoded(self.rows.batch.column(column_index), self.row_index)
    }

    fn get_column_metadata(&self) -> Vec<ColumnMetadata> {
        self.rows.metadata.to_vec()
    }
}
