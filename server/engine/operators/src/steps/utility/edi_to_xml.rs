use samovar_formats::edifact::convert_to_xml;
use samovar_shared::steps::utility::edi_to_xml::EdiToXml;

use crate::common::columns::find_string_column_index;
use crate::prelude::*;

impl Operator for EdiToXml {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let Some(input) = cx.peek_input_fields().await? else { return Ok(()) };
        let field_name = cx.substitute(&self.edi_field);
        let column_index = find_string_column_index(&input, &field_name)?;
        let fields = cx.build_output_fields(self, &input);
        cx.map(move |batch, rejects| {
            let convert = |(row_index, message): (usize, Value)| {
                let reject = |cause| {
                    let failure = Failure::new(ErrorCode::MalformedInput, cause);
                    rejects.add(row_index, RowError::new("MALFORMED_EDI", failure).with_fields(&field_name));
                };
                convert_to_xml(message.as_str().unwrap_or_default()).map_err(reject).ok()
            };
            let documents = Values::String(batch.column(column_index).iter().enumerate().map(convert).collect());
            let mut columns = batch.columns().to_vec();
            if fields.len() > columns.len() {
                columns.push(documents.into());
            } else {
                columns[column_index] = documents.into();
            }
            Ok(Batch::new(fields.clone(), columns, batch.len()))
        })
        .await
    }
}
