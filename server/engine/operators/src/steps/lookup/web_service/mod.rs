//! The operator of Web services lookup, a SOAP 1.1 client. Each step copy sends one request at a time.

mod request;
mod response;
mod wsdl;
mod xsd_values;

use samovar_core::error::StepError;
use samovar_io::network::http::{HttpClient, Method};
use samovar_io::network::socket::DEFAULT_TIMEOUT;
use samovar_runtime::ExecutionContext;
use samovar_shared::steps::lookup::web_service::WebServiceLookup;
use samovar_shared::value::Charset;

use self::request::RequestBuilder;
use self::response::ResponseParser;
use crate::common::http_requests::build_http_options;
use crate::common::network::run_until_stopped;
use crate::prelude::*;

impl Operator for WebServiceLookup {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        cx.io().network().require_allowed_method(&Method::POST)?;
        let mut options = build_http_options(cx, &self.access, None);
        options.connect_timeout = Some(DEFAULT_TIMEOUT);
        options.read_timeout = Some(DEFAULT_TIMEOUT);
        let client = HttpClient::new(cx.io().network(), options);
        let Some(input) = cx.peek_input_fields_or_empty_row().await? else { return Ok(()) };
        let documents = wsdl::load_documents(cx.substitute(&self.url).trim(), &client, cx).await;
        let binding = documents.and_then(|documents| wsdl::find_binding(&documents, &self.operation));
        let mut call = ServiceCall {
            client,
            request_builder: RequestBuilder::new(self, binding.with_context(|| "the WSDL document")?, &input, cx)?,
            response_parser: ResponseParser::new(self, cx.format_settings()),
            fields: cx.build_output_fields(self, &input),
            passed_field_count: if self.passes_input { input.len() } else { 0 },
        };
        let mut last_row = None;
        while let Some(batch) = cx.next().await? {
            for row in batch.chunks(1) {
                let mut result = call.request_builder.add_row(&row).map(|()| Vec::new());
                if result.is_ok() && call.request_builder.row_count as i64 >= self.rows_per_call {
                    result = call.send_request(cx).await;
                }
                call.emit_rows(row.clone(), result, cx).await?;
                last_row = Some(row);
            }
        }
        if let Some(row) = last_row.filter(|_| call.request_builder.row_count > 0) {
            let rows = call.send_request(cx).await?;
            let output = call.build_output(&row, rows)?;
            if !output.is_empty() {
                cx.emit(output).await?;
            }
        }
        Ok(())
    }
}

struct ServiceCall<'a> {
    client: HttpClient,
    request_builder: RequestBuilder,
    response_parser: ResponseParser<'a>,
    fields: Arc<Fields>,
    /// The number of input fields at the start of `fields`.
    passed_field_count: usize,
}

impl ServiceCall<'_> {
    /// Returns the result fields of each row of the response.
    async fn send_request(&mut self, cx: &ExecutionContext) -> StepResult<Vec<Vec<Value<'static>>>> {
        let request = self.request_builder.take_request()?;
        let description = request.describe();
        let mut response = run_until_stopped(cx, self.client.send(request)).await?;
        let content = run_until_stopped(cx, response.read_body()).await?;
        let charset = response.get_charset().map(Charset::from_name).transpose().with_context(|| &description)?;
        self.response_parser.parse_rows(response.status(), content, charset).with_context(|| description)
    }

    fn build_output(&self, input_row: &Batch, rows: Vec<Vec<Value<'static>>>) -> StepResult<Batch> {
        let mut output = BatchBuilder::new(self.fields.clone());
        for values in &rows {
            output.push(
                input_row.iter_row(0).take(self.passed_field_count).chain(values.iter().map(Value::as_borrowed)),
            )?;
        }
        Ok(output.finish())
    }

    /// An error is reported as that of `input_row`, so that the message has its row number.
    async fn emit_rows(
        &self,
        input_row: Batch,
        result: StepResult<Vec<Vec<Value<'static>>>>,
        cx: &mut StepContext,
    ) -> StepResult {
        let mut rejects = Rejects::default();
        let rows = match result {
            Err(StepError::Failed(cause)) => {
                rejects.add(0, RowError::fatal(*cause));
                Vec::new()
            }
            result => result?,
        };
        let output = self.build_output(&input_row, rows)?;
        let input_indexes = vec![0; output.len()];
        cx.emit_processed(ProcessedBatch::new(input_row, BatchOutput::with_input_rows(output, input_indexes), rejects))
            .await
    }
}
