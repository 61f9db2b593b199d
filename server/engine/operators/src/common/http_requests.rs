//! Runs the steps that send one HTTP request per row, sequentially and in row order.

use std::time::{Duration, Instant};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use samovar_core::error::StepError;
use samovar_formats::json::{write_key, write_list, write_string};
use samovar_formats::text::{TextColumn, decode_strictly};
use samovar_io::network::http::{HttpClient, HttpOptions, HttpRequest, HttpResponse, Method};
use samovar_shared::password;
use samovar_shared::steps::StepLogic;
use samovar_shared::steps::common::formats::{HttpAccessSettings, Parameter, ResponseFields, Timeouts, UrlSettings};
use samovar_shared::value::Charset;

use crate::prelude::*;

const DEFAULT_PROXY_PORT: u16 = 8080;
const UNAUTHORIZED: u16 = 401;
/// The characters that Java's `URLEncoder` escapes.
const FORM_ESCAPES: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'*');

pub fn build_http_options(cx: &StepContext, access: &HttpAccessSettings, timeouts: Option<&Timeouts>) -> HttpOptions {
    let parse_timeout =
        |text: &str| cx.substitute(text).trim().parse().ok().filter(|millis| *millis > 0).map(Duration::from_millis);
    let substitute_non_blank = |text: &str| Some(cx.substitute(text)).filter(|text| !text.trim().is_empty());
    let port = cx.substitute(&access.proxy_port).trim().parse().unwrap_or(DEFAULT_PROXY_PORT);
    HttpOptions {
        connect_timeout: timeouts.and_then(|timeouts| parse_timeout(&timeouts.connect)),
        read_timeout: timeouts.and_then(|timeouts| parse_timeout(&timeouts.read)),
        credentials: substitute_non_blank(&access.user_name)
            .map(|name| (name, password::resolve(&access.password, cx.variables()))),
        proxy: substitute_non_blank(&access.proxy_host).map(|host| (host, port)),
        ..HttpOptions::default()
    }
}

/// A setting whose text is fixed, or comes from a field.
pub enum TextSource {
    Fixed(String),
    Field(Box<TextColumn>),
}

impl TextSource {
    pub fn new(cx: &StepContext, input: &Fields, fixed_text: &str, field: Option<&str>) -> StepResult<Self> {
        Ok(match field {
            Some(name) => {
                Self::Field(Box::new(TextColumn::from_name(input, &cx.substitute(name), cx.format_settings())?))
            }
            None => Self::Fixed(cx.substitute(fixed_text)),
        })
    }

    pub fn from_url_settings(cx: &StepContext, input: &Fields, from_url_settings: &UrlSettings) -> StepResult<Self> {
        Self::new(
            cx,
            input,
            &from_url_settings.url,
            from_url_settings.url_in_field.then_some(&from_url_settings.url_field),
        )
    }

    pub fn get_text(&self, row: &Batch) -> String {
        match self {
            Self::Fixed(text) => text.clone(),
            Self::Field(column) => column.get_text(row, 0).unwrap_or_default(),
        }
    }
}

/// Request parameters or headers whose values come from fields. Null is sent as an empty string.
pub struct FieldParameters(Vec<(String, TextColumn)>);

impl FieldParameters {
    /// Each of `pairs` is a parameter name and the name of the field that supplies its value.
    pub fn new<'a>(
        cx: &StepContext,
        input: &Fields,
        pairs: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> StepResult<Self> {
        let bind = |(name, field)| {
            Ok((cx.substitute(name), TextColumn::from_name(input, &cx.substitute(field), cx.format_settings())?))
        };
        pairs.into_iter().map(bind).collect::<StepResult<_>>().map(Self)
    }

    pub fn from_parameters<'a>(
        cx: &StepContext,
        input: &Fields,
        parameters: impl IntoIterator<Item = &'a Parameter>,
    ) -> StepResult<Self> {
        Self::new(cx, input, parameters.into_iter().map(|parameter| (&*parameter.name, &*parameter.field)))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn get_values(&self, row: &Batch) -> Vec<(String, String)> {
        self.0.iter().map(|(name, column)| (name.clone(), column.get_text(row, 0).unwrap_or_default())).collect()
    }

    /// Returns each parameter as `name=value`, form-URL-encoded in `charset`.
    pub fn encode_form_pairs(&self, row: &Batch, charset: Charset) -> Vec<String> {
        let escape = |text: &str| percent_encode(&charset.encode(text), FORM_ESCAPES).to_string().replace("%20", "+");
        self.get_values(row).iter().map(|(name, value)| format!("{}={}", escape(name), escape(value))).collect()
    }

    pub fn add_to_query(&self, row: &Batch, request: &mut HttpRequest) {
        if !self.is_empty() {
            request.url.query_pairs_mut().extend_pairs(self.get_values(row));
        }
    }
}

pub struct RequestRunner<'a> {
    pub step: &'a dyn StepLogic,
    pub response_fields: &'a ResponseFields,
    pub options: HttpOptions,
    /// Kettle's error code for a rejected row.
    pub error_code: &'static str,
    pub rejects_unauthorized: bool,
    /// The encoding of a response that declares no charset.
    pub default_charset: Option<Charset>,
}

impl RequestRunner<'_> {
    /// `build_request` creates the request for a single-row batch.
    pub async fn run(
        mut self,
        cx: &mut StepContext,
        input: &Fields,
        build_request: impl Fn(&Batch) -> StepResult<HttpRequest> + Sync,
    ) -> StepResult {
        let client = HttpClient::new(cx.io().network(), std::mem::take(&mut self.options));
        let output_fields = cx.build_output_fields(self.step, input);
        let response_fields = Arc::new(Fields::from(output_fields[input.len()..].to_vec()));
        let output_flags = self.response_fields.resolve_names(cx.variables()).map(|name| !name.is_empty());
        while let Some(batch) = cx.next().await? {
            for row in batch.chunks(1) {
                let result = match build_request(&row) {
                    Ok(request) => {
                        cx.io().network().require_allowed_method(&request.method)?;
                        let response_future = self.send_request(&client, request, output_flags);
                        cx.stop_token().run_until_cancelled(response_future).await.ok_or(StepError::Stopped)?
                    }
                    Err(cause) => Err(cause),
                };
                let mut values = BatchBuilder::new(response_fields.clone());
                let mut rejects = Rejects::default();
                let result = result.with_default_code(ErrorCode::Request);
                values.push(
                    result.map_err(|cause| rejects.add(0, RowError::new(self.error_code, cause))).unwrap_or_default(),
                )?;
                let output = row.extend(&output_fields, values.finish().columns().iter().cloned());
                cx.emit_processed(ProcessedBatch::new(row, output, rejects)).await?;
            }
        }
        Ok(())
    }

    async fn send_request(
        &self,
        client: &HttpClient,
        request: HttpRequest,
        output_flags: [bool; 4],
    ) -> StepResult<Vec<Value<'static>>> {
        let start_time = Instant::now();
        let description = request.describe();
        let has_body = request.method != Method::HEAD;
        let mut response = client.send(request).await?;
        let status = response.status();
        let duration_millis = start_time.elapsed().as_millis() as i64;
        if self.rejects_unauthorized && status == UNAUTHORIZED {
            fail!(
                Request,
                "{description}: the server responded with 401 Unauthorized; check the user name and password"
            );
        }
        let body = if has_body { response.read_body().await? } else { Vec::new() };
        let body = if output_flags[0] {
            self.decode_body(body, &response).with_context(|| format!("{description}: the response"))?
        } else {
            String::new()
        };
        let values =
            [body.into(), i64::from(status).into(), duration_millis.into(), format_headers_json(&response).into()];
        Ok(values.into_iter().zip(output_flags).filter(|(_, is_enabled)| *is_enabled).map(|(value, _)| value).collect())
    }

    /// If neither the response nor the step specifies a charset, a body that is not valid UTF-8 is decoded as Latin-1,
    /// the former HTTP default that Kettle uses.
    fn decode_body(&self, body: Vec<u8>, response: &HttpResponse) -> StepResult<String> {
        match response.get_charset().map(Charset::from_name).transpose()?.or(self.default_charset) {
            Some(charset) => decode_strictly(body, charset),
            None => Ok(String::from_utf8(body)
                .unwrap_or_else(|error| Charset::ByteRange(0xff).decode(error.as_bytes()).into())),
        }
    }
}

/// A repeated header becomes an array. Header names arrive in lower case and are restored to title case.
fn format_headers_json(response: &HttpResponse) -> String {
    let headers = response.headers();
    let mut json = String::new();
    write_list(['{', '}'], headers.keys(), &mut json, |name, out| {
        let capitalize = |word: &str| word.split_at_checked(1).map(|(first, rest)| first.to_ascii_uppercase() + rest);
        write_key(&name.as_str().split_inclusive('-').filter_map(capitalize).collect::<String>(), out);
        let values: Vec<_> =
            headers.get_all(name).iter().map(|value| String::from_utf8_lossy(value.as_bytes())).collect();
        match &values[..] {
            [value] => write_string(value, out),
            _ => write_list(['[', ']'], &values, out, |value, out| write_string(value, out)),
        }
    });
    json
}
