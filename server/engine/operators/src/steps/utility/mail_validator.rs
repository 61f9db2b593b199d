use samovar_formats::text::TextColumn;
use samovar_shared::steps::utility::mail_validator::MailValidator;

use crate::common::mail_address::{create_probe, find_address_error, find_syntax_error};
use crate::prelude::*;

impl Operator for MailValidator {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        if cx.substitute(&self.result_field).is_empty() {
            fail!(InvalidSetting, "Result field is empty");
        }
        if self.is_result_text && (self.valid_text.is_empty() || self.invalid_text.is_empty()) {
            fail!(InvalidSetting, "\"Result is a string\" needs both a valid text and an invalid text");
        }
        let probe = create_probe(&self.smtp, cx)?;
        let Some(input) = cx.peek_input_fields().await? else { return Ok(()) };
        let addresses = TextColumn::from_name(&input, &self.email_field, cx.format_settings())?;
        let layout = ResultLayout {
            fields: cx.build_output_fields(self, &input),
            texts: self.is_result_text.then(|| [cx.substitute(&self.valid_text), cx.substitute(&self.invalid_text)]),
        };
        let Some(probe) = probe else {
            let validate_batch = move |batch: &Batch, _: &mut Rejects| {
                let find_error = |row| find_syntax_error(&addresses.get_text(batch, row).unwrap_or_default());
                Ok(layout.append_results(batch, (0..batch.len()).map(find_error).collect()))
            };
            return cx.map(validate_batch).await;
        };
        // Kettle reads the field's name from the setting for the server's name.
        let server_field: &str = if self.server_field.is_empty() { &self.smtp.server } else { &self.server_field };
        let servers = self
            .server_in_field
            .then(|| TextColumn::from_name(&input, server_field, cx.format_settings()))
            .transpose()?;
        while let Some(batch) = cx.next().await? {
            for row in batch.chunks(1) {
                let server = match &servers {
                    Some(servers) => servers.get_text(&row, 0).unwrap_or_default(),
                    None => cx.substitute(&self.smtp.server),
                };
                let address = addresses.get_text(&row, 0).unwrap_or_default();
                let error = find_address_error(&address, Some(&probe), &server).await?;
                cx.emit(layout.append_results(&row, vec![error])).await?;
            }
        }
        Ok(())
    }
}

struct ResultLayout {
    fields: Arc<Fields>,
    /// The results for a valid and an invalid address, if the result is not a Boolean.
    texts: Option<[String; 2]>,
}

impl ResultLayout {
    fn append_results(&self, batch: &Batch, errors: Vec<Option<String>>) -> Batch {
        let results = match &self.texts {
            Some(texts) => {
                Values::String(errors.iter().map(|error| Some(&texts[usize::from(error.is_some())])).collect())
            }
            None => Values::Boolean(errors.iter().map(|error| Some(error.is_none())).collect()),
        };
        let columns = [results, Values::String(errors.into_iter().collect())].map(Column::from);
        batch.extend(&self.fields, columns.into_iter().take(self.fields.len() - batch.fields().len()))
    }
}
