use samovar_core::error::StepError;
use samovar_formats::text::TextColumn;
use samovar_io::network::http::{HttpRequest, Method, parse_charset};
use samovar_io::network::trust_store::TrustStore;
use samovar_shared::password;
use samovar_shared::settings::Choice;
use samovar_shared::steps::lookup::rest::{Rest, RestParameter, allows_body, allows_parameters};
use samovar_shared::value::Charset;

use crate::common::http_requests::{FieldParameters, RequestRunner, TextSource, build_http_options};
use crate::prelude::*;

impl Operator for Rest {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let Some(input) = cx.peek_input_fields().await? else { return Ok(()) };
        let url = TextSource::from_url_settings(cx, &input, &self.endpoint)?;
        let method = TextSource::new(cx, &input, &self.method, self.method_in_field.then_some(&self.method_field))?;
        let bind_parameters = |parameters: &[RestParameter], is_sent: bool| {
            FieldParameters::new(
                cx,
                &input,
                parameters.iter().filter(|_| is_sent).map(|parameter| (&*parameter.name, &*parameter.field)),
            )
        };
        let fixed_method = cx.substitute(&self.method);
        let should_send_parameters = allows_parameters(&fixed_method);
        let query = bind_parameters(&self.parameters, should_send_parameters)?;
        let matrix = bind_parameters(&self.matrix_parameters, should_send_parameters)?;
        let headers = bind_parameters(&self.headers, true)?;
        let body_field = if self.method_in_field || allows_body(&fixed_method) {
            cx.substitute(&self.body_field)
        } else {
            String::new()
        };
        let body = TextColumn::from_optional_name(&input, &body_field, cx.format_settings())?;
        let build_request = |row: &Batch| {
            let mut request = HttpRequest {
                headers: headers.get_values(row),
                ..HttpRequest::new(parse_method(&method.get_text(row))?, &url.get_text(row))?
            };
            for parameter in matrix.encode_form_pairs(row, Charset::UTF_8) {
                request.url.set_path(&format!("{};{}", request.url.path(), parameter.replace('+', "%20")));
            }
            query.add_to_query(row, &mut request);
            if allows_body(request.method.as_str()) {
                if request.get_header("Content-Type").is_none() {
                    request.headers.push(("Content-Type".to_owned(), self.media_type.label().to_owned()));
                }
                let charset =
                    Charset::from_name(request.get_header("Content-Type").and_then(parse_charset).unwrap_or_default())?;
                let text = body.as_ref().and_then(|body| body.get_text(row, 0)).unwrap_or_default();
                request.body = Some(charset.encode(&text).into_owned());
            }
            Ok(request)
        };
        let mut options = build_http_options(cx, &self.access, None);
        // With a proxy, the credentials authenticate to the proxy (Rest.setConfig).
        options.proxy_credentials = options.credentials.take_if(|_| options.proxy.is_some());
        let trust_store = cx.substitute(&self.trust_store);
        if !trust_store.is_empty() {
            let password = password::resolve(&self.trust_store_password, cx.variables());
            cx.logger().register_secret(&password);
            let path = cx.files().resolve_url(&trust_store)?;
            let store = TrustStore::parse(&cx.files().read(&path)?, &password)
                .with_context(|| format!("the trust store {path}"))?;
            options.trust_store = Some(Arc::new(store));
        }
        let runner = RequestRunner {
            step: self,
            response_fields: &self.response,
            options,
            error_code: "Rest001",
            rejects_unauthorized: false,
            default_charset: None,
        };
        runner.run(cx, &input, build_request).await
    }
}

fn parse_method(name: &str) -> StepResult<Method> {
    let supported_methods =
        [Method::GET, Method::POST, Method::PUT, Method::PATCH, Method::DELETE, Method::HEAD, Method::OPTIONS];
    let create_error = || StepError::new(format!("{name:?} is not GET, POST, PUT, PATCH, DELETE, HEAD or OPTIONS"));
    supported_methods.into_iter().find(|method| method == name).ok_or_else(create_error)
}
