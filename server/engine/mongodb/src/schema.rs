//! Proposes fields from a sample of documents. Entry point: [`infer_fields`].

use mongodb::bson::Bson;
use samovar_core::error::StepResult;
use samovar_shared::value::ValueType;

use crate::collection::Cursor;
use crate::rows::convert_from_bson;

const SAMPLE_DOCUMENT_COUNT: usize = 100;
const MAX_FIELD_COUNT: usize = 1000;

pub struct InferredField {
    pub name: String,
    pub path: String,
    pub kind: ValueType,
}

/// Returns a field for each scalar in the first documents, and the number of those documents. An array is represented
/// by its first element.
pub async fn infer_fields(mut cursor: Cursor) -> StepResult<(Vec<InferredField>, usize)> {
    let mut fields = Vec::new();
    let mut document_count = 0;
    while document_count < SAMPLE_DOCUMENT_COUNT
        && let Some(document) = cursor.read_document().await?
    {
        collect_fields(&Bson::Document(document), "", "$", &mut fields);
        document_count += 1;
    }
    fields.iter_mut().for_each(|field| field.kind = field.kind.or(ValueType::String));
    Ok((fields, document_count))
}

fn collect_fields(value: &Bson, name: &str, path: &str, fields: &mut Vec<InferredField>) {
    match value {
        Bson::Document(document) => {
            for (key, member) in document {
                let member_name = if name.is_empty() { key.clone() } else { format!("{name}_{key}") };
                collect_fields(member, &member_name, &format!("{path}.{key}"), fields);
            }
        }
        Bson::Array(elements) => {
            if let Some(element) = elements.first() {
                collect_fields(element, name, &format!("{path}[0]"), fields);
            }
        }
        scalar => {
            let kind = convert_from_bson(scalar).kind();
            if let Some(field) = fields.iter_mut().find(|field| field.path == path) {
                field.kind = merge_types(field.kind, kind);
            } else if fields.len() < MAX_FIELD_COUNT {
                fields.push(InferredField { name: name.to_owned(), path: path.to_owned(), kind });
            }
        }
    }
}

fn merge_types(left: ValueType, right: ValueType) -> ValueType {
    use ValueType::{BigNumber, Integer, Number};
    match (left, right) {
        (ValueType::None, kind) | (kind, ValueType::None) => kind,
        _ if left == right => left,
        (Integer | Number, Integer | Number) => Number,
        (Integer | Number | BigNumber, Integer | Number | BigNumber) => BigNumber,
        _ => ValueType::String,
    }
}
