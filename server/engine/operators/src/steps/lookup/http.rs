use samovar_io::network::http::{HttpRequest, Method};
use samovar_shared::steps::lookup::http::Http;
use samovar_shared::value::Charset;

use crate::common::http_requests::{FieldParameters, RequestRunner, TextSource, build_http_options};
use crate::prelude::*;

impl Operator for Http {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let Some(input) = cx.peek_input_fields().await? else { return Ok(()) };
        let url = TextSource::from_url_settings(cx, &input, &self.endpoint)?;
        let parameters = FieldParameters::from_parameters(cx, &input, &self.parameters)?;
        let headers = FieldParameters::from_parameters(cx, &input, &self.headers)?;
        let runner = RequestRunner {
            step: self,
            response_fields: &self.response,
            options: build_http_options(cx, &self.access, Some(&self.timeouts)),
            error_code: "HTTP001",
            rejects_unauthorized: true,
            default_charset: (!self.encoding.is_empty())
                .then(|| Charset::from_name(&cx.substitute(&self.encoding)))
                .transpose()?,
        };
        let build_request = |row: &Batch| {
            let mut request = HttpRequest::new(Method::GET, &url.get_text(row))?;
            parameters.add_to_query(row, &mut request);
            Ok(HttpRequest { headers: headers.get_values(row), ..request })
        };
        runner.run(cx, &input, build_request).await
    }
}
