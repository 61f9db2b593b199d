use samovar_formats::text::TextColumn;
use samovar_io::network::http::{HttpRequest, Method};
use samovar_shared::steps::lookup::http_post::HttpPost;

use crate::common::http_requests::{FieldParameters, RequestRunner, TextSource, build_http_options};
use crate::prelude::*;

impl Operator for HttpPost {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        cx.io().network().require_allowed_method(&Method::POST)?;
        let Some(input) = cx.peek_input_fields().await? else { return Ok(()) };
        let url = TextSource::from_url_settings(cx, &input, &self.endpoint)?;
        let list_arguments = |is_header| {
            self.arguments
                .iter()
                .filter(move |argument| argument.header == is_header)
                .map(|argument| &argument.parameter)
        };
        let headers = FieldParameters::from_parameters(cx, &input, list_arguments(true))?;
        let form = if self.query.is_empty() {
            FieldParameters::from_parameters(cx, &input, list_arguments(false))?
        } else {
            FieldParameters::from_parameters(cx, &input, &self.query)?
        };
        let body = TextColumn::from_optional_name(&input, &cx.substitute(&self.body_field), cx.format_settings())?;
        let encoding = cx.substitute(&self.encoding);
        let file_access = cx.files().clone();
        let charset = cx.resolve_charset(&self.encoding)?;
        // Kettle omits "charset=", and servers may depend on that.
        let content_type = if encoding.is_empty() { "text/xml".to_owned() } else { format!("text/xml; {encoding}") };
        let build_request = |row: &Batch| {
            let mut request =
                HttpRequest { headers: headers.get_values(row), ..HttpRequest::new(Method::POST, &url.get_text(row))? };
            if request.get_header("Content-Type").is_none() {
                request.headers.push(("Content-Type".to_owned(), content_type.clone()));
            }
            request.body = Some(match body.as_ref().map(|body| body.get_text(row, 0)) {
                Some(None) => fail!(InvalidValue, "the request body field is null"),
                Some(Some(name)) if self.post_file => file_access.read(&file_access.resolve_url(&name)?)?,
                Some(Some(text)) => charset.encode(&text).into_owned(),
                None => form.encode_form_pairs(row, charset).join("&").into_bytes(),
            });
            Ok(request)
        };
        let options = build_http_options(cx, &self.access, Some(&self.timeouts));
        let runner = RequestRunner {
            step: self,
            response_fields: &self.response,
            options,
            error_code: "HTTPPOST001",
            rejects_unauthorized: true,
            default_charset: None,
        };
        runner.run(cx, &input, build_request).await
    }
}
