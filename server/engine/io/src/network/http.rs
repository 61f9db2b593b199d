//! The HTTP client. A preview sends only GET requests.

use std::error::Error;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use parking_lot::Mutex;
use reqwest::cookie::{CookieStore, Jar};
use reqwest::header::{
    AUTHORIZATION, CONTENT_ENCODING, CONTENT_LENGTH, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue, WWW_AUTHENTICATE,
};
use reqwest::redirect::Policy;
use reqwest::{Client, Proxy, StatusCode};
pub use reqwest::{Method, Url};
use samovar_core::error::{ErrorContext, StepError, StepResult, fail};
use samovar_shared::error::ErrorCode;

use super::Network;
use super::inflate::Inflater;
use super::trust_store::TrustStore;

/// The maximum decompressed body size that [`HttpResponse::read_body`] accepts.
pub const MAX_BODY_BYTES: usize = 1 << 30;
const MAX_REDIRECTS: usize = 50;
const MAX_RESPONSE_HEADERS: usize = 1000;
/// As in Apache's DefaultHttpRequestRetryHandler.
const MAX_RETRIES: u32 = 3;

/// A user name and a password.
pub type Credentials = (String, String);

#[derive(Default)]
pub struct HttpOptions {
    pub connect_timeout: Option<Duration>,
    /// The timeout for each read from the socket.
    pub read_timeout: Option<Duration>,
    pub credentials: Option<Credentials>,
    /// A host and a port. As in Java, the proxy environment variables are ignored.
    pub proxy: Option<(String, u16)>,
    pub proxy_credentials: Option<Credentials>,
    /// Replaces the system trust store.
    pub trust_store: Option<Arc<TrustStore>>,
}

pub struct HttpRequest {
    pub method: Method,
    pub url: Url,
    pub headers: Vec<(String, String)>,
    pub body: Option<Vec<u8>>,
}

impl HttpRequest {
    pub fn new(method: Method, url_text: &str) -> StepResult<Self> {
        // The URL is omitted from messages, since URLs often contain API keys.
        let url = match Url::parse(url_text) {
            Ok(url) if matches!(url.scheme(), "http" | "https") => url,
            _ if url_text.is_empty() => fail!(InvalidSetting, "the URL is empty"),
            Err(cause) if url_text.contains("://") && url_text.contains('@') => {
                fail!(InvalidSetting, "the URL cannot be parsed: {cause}; percent-encode /, ? and # in its password")
            }
            Err(cause) if url_text.contains("://") => fail!(InvalidSetting, "the URL cannot be parsed: {cause}"),
            _ => fail!(InvalidSetting, "the URL does not start with http:// or https://"),
        };
        Ok(Self { method, url, headers: Vec::new(), body: None })
    }

    pub fn get_header(&self, name: &str) -> Option<&str> {
        self.headers
            .iter()
            .find(|(header_name, _)| header_name.eq_ignore_ascii_case(name))
            .map(|(_, value)| value.as_str())
    }

    /// Returns the method and URL for messages, without credentials and parameters, which may be secret.
    pub fn describe(&self) -> String {
        let path = self.url.path().split(';').next().unwrap_or_default();
        format!("{} {}{path}", self.method, self.url.origin().ascii_serialization())
    }
}

/// Keeps connections open between requests. Certificates are checked against the system's store.
pub struct HttpClient {
    network: Network,
    options: HttpOptions,
    /// Indexed by `is_safe_method`: the client for other methods, then the one for GET and HEAD.
    clients: [OnceLock<StepResult<Client>>; 2],
    cookies: Arc<RequestCookies>,
}

/// The cookies of one request and its redirects. Kettle creates a client, and so a cookie store, for each row.
#[derive(Default)]
struct RequestCookies(Mutex<Jar>);

impl CookieStore for RequestCookies {
    fn set_cookies(&self, cookie_headers: &mut dyn Iterator<Item = &HeaderValue>, url: &Url) {
        self.0.lock().set_cookies(cookie_headers, url);
    }

    fn cookies(&self, url: &Url) -> Option<HeaderValue> {
        self.0.lock().cookies(url)
    }
}

/// The scope of a retry policy that applies to every host.
struct AnyHost;

impl PartialEq<&str> for AnyHost {
    fn eq(&self, _: &&str) -> bool {
        true
    }
}

impl HttpClient {
    pub fn new(network: &Network, options: HttpOptions) -> Self {
        for (_, password) in options.credentials.iter().chain(&options.proxy_credentials) {
            network.logger.register_secret(password);
        }
        Self { network: network.clone(), options, clients: Default::default(), cookies: Arc::default() }
    }

    /// Returns the response for any status code. Dropping the future cancels the request.
    pub async fn send(&self, request: HttpRequest) -> StepResult<HttpResponse> {
        self.network.require_allowed_method(&request.method)?;
        let description = request.describe();
        let is_safe_method = matches!(request.method, Method::GET | Method::HEAD);
        let client =
            self.clients[usize::from(is_safe_method)].get_or_init(|| self.build_client(is_safe_method)).clone()?;
        let credentials = self.options.credentials.as_ref().filter(|_| request.get_header("Authorization").is_none());
        let mut builder = client.request(request.method, request.url).headers(build_header_map(request.headers)?);
        if let Some((user, password)) = credentials {
            builder = builder.basic_auth(user, Some(password));
        }
        if let Some(body) = request.body {
            if body.is_empty() {
                builder = builder.headers(HeaderMap::from_iter([(CONTENT_LENGTH, HeaderValue::from(0))]));
            }
            builder = builder.body(body);
        }
        let request = builder.build().map_err(convert_request_error).with_context(|| &description)?;
        let repeated_request = credentials.and_then(|_| request.try_clone());
        *self.cookies.0.lock() = Jar::default();
        let mut response =
            client.execute(request).await.map_err(convert_request_error).with_context(|| &description)?;
        if let Some(request) = repeated_request
            .zip(credentials)
            .and_then(|(request, credentials)| add_digest_authorization(request, credentials, &response))
        {
            response = client.execute(request).await.map_err(convert_request_error).with_context(|| &description)?;
        }
        let is_deflated = response
            .headers()
            .get(CONTENT_ENCODING)
            .is_some_and(|name| name.as_bytes().eq_ignore_ascii_case(b"deflate"));
        if is_deflated {
            response.headers_mut().remove(CONTENT_ENCODING);
            response.headers_mut().remove(CONTENT_LENGTH);
        }
        Ok(HttpResponse { response, description, inflater: is_deflated.then(Inflater::default) })
    }

    fn build_client(&self, is_safe_method: bool) -> StepResult<Client> {
        // As in Apache's client, a method other than GET and HEAD follows only 303 See Other.
        let redirect_policy = Policy::custom(move |attempt| match attempt.status() {
            _ if attempt.previous().len() > MAX_REDIRECTS => attempt.error("it redirects too many times"),
            status if is_safe_method || status == StatusCode::SEE_OTHER || attempt.previous().len() > 1 => {
                attempt.follow()
            }
            _ => attempt.stop(),
        });
        // A server may close a kept-alive connection at any time. Only a request without a body is sent again.
        let retry_policy =
            reqwest::retry::for_host(AnyHost).no_budget().max_retries_per_request(MAX_RETRIES).classify_fn(|attempt| {
                let is_idempotent =
                    matches!(*attempt.method(), Method::GET | Method::HEAD | Method::DELETE | Method::OPTIONS);
                let error = attempt.error().and_then(|error| error.downcast_ref::<reqwest::Error>());
                let is_disconnected = error.is_some_and(|error| !error.is_connect() && !error.is_timeout());
                if is_idempotent && is_disconnected { attempt.retryable() } else { attempt.success() }
            });
        let mut builder = Client::builder()
            .retry(retry_policy)
            .cookie_provider(self.cookies.clone())
            .http1_allow_obsolete_multiline_headers_in_responses(true)
            .http1_allow_spaces_after_header_name_in_responses(true)
            .http1_ignore_invalid_headers_in_responses(true)
            .http1_max_headers(MAX_RESPONSE_HEADERS)
            .tls_backend_preconfigured(build_tls_config(self.options.trust_store.clone())?)
            .redirect(redirect_policy)
            .referer(false);
        builder =
            builder.http1_title_case_headers().no_proxy().user_agent(concat!("Samovar/", env!("CARGO_PKG_VERSION")));
        if let Some(timeout) = self.options.connect_timeout {
            builder = builder.connect_timeout(timeout);
        }
        if let Some(timeout) = self.options.read_timeout {
            builder = builder.read_timeout(timeout);
        }
        if let Some((host, port)) = &self.options.proxy {
            let proxy = Proxy::all(format!("http://{host}:{port}"))
                .map_err(convert_request_error)
                .with_context(|| "the proxy")?;
            builder = builder.proxy(match &self.options.proxy_credentials {
                Some((user, password)) => proxy.basic_auth(user, password),
                None => proxy,
            });
        }
        builder.build().map_err(convert_request_error)
    }
}

/// Responds to a Digest challenge from the origin that `request` names. `None` if `response` has none.
fn add_digest_authorization(
    mut request: reqwest::Request,
    (user, password): &Credentials,
    response: &reqwest::Response,
) -> Option<reqwest::Request> {
    let url = response.url();
    let is_same_request = url == request.url() || request.body().is_none() && url.origin() == request.url().origin();
    if response.status() != StatusCode::UNAUTHORIZED || !is_same_request {
        return None;
    }
    let headers = response.headers().get_all(WWW_AUTHENTICATE).iter().filter_map(|header| header.to_str().ok());
    let mut challenges = headers.filter_map(|header| http_auth::parse_challenges(header).ok()).flatten();
    let mut client = challenges.find_map(|challenge| http_auth::DigestClient::try_from(&challenge).ok())?;
    let parameters = http_auth::PasswordParams {
        username: user,
        password,
        uri: &url.query().map_or_else(|| url.path().to_owned(), |query| format!("{}?{query}", url.path())),
        method: request.method().as_str(),
        body: Some(request.body().and_then(reqwest::Body::as_bytes).unwrap_or_default()),
    };
    let authorization = client.respond(&parameters).ok()?.parse().ok()?;
    request.headers_mut().insert(AUTHORIZATION, authorization);
    *request.url_mut() = url.clone();
    Some(request)
}

pub fn create_crypto_provider() -> Arc<rustls::crypto::CryptoProvider> {
    Arc::new(rustls::crypto::aws_lc_rs::default_provider())
}

pub(crate) fn build_tls_config(trust_store: Option<Arc<TrustStore>>) -> StepResult<rustls::ClientConfig> {
    let builder = rustls::ClientConfig::builder_with_provider(create_crypto_provider());
    let builder = builder.with_safe_default_protocol_versions().map_err(StepError::new)?;
    if let Some(store) = trust_store {
        return Ok(builder.dangerous().with_custom_certificate_verifier(store).with_no_client_auth());
    }
    let mut roots = rustls::RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    Ok(builder.with_root_certificates(roots).with_no_client_auth())
}

fn build_header_map(headers: Vec<(String, String)>) -> StepResult<HeaderMap> {
    let mut map = HeaderMap::new();
    for (name, value) in headers {
        let Ok(key) = HeaderName::try_from(&name) else { fail!("{name:?} cannot be the name of a header") };
        let Ok(value) = HeaderValue::from_bytes(value.as_bytes()) else {
            fail!("the value of the header {name} holds a line break or another control character");
        };
        map.append(key, value);
    }
    Ok(map)
}

fn convert_request_error(error: reqwest::Error) -> StepError {
    if error.is_timeout() {
        return StepError::from_code(ErrorCode::Timeout, "the server did not respond within the timeout");
    }
    let error = error.without_url();
    let root_cause =
        std::iter::successors(Some(&error as &dyn Error), |error| (*error).source()).last().unwrap_or(&error);
    StepError::from_code(
        ErrorCode::Connection,
        format!("{}{root_cause}", if error.is_connect() { "cannot connect: " } else { "" }),
    )
}

/// A response whose body has not been read yet.
pub struct HttpResponse {
    response: reqwest::Response,
    description: String,
    inflater: Option<Inflater>,
}

impl HttpResponse {
    pub fn status(&self) -> u16 {
        self.response.status().as_u16()
    }

    /// Fails unless the status is 2xx.
    pub fn require_success(self) -> StepResult<Self> {
        if !self.response.status().is_success() {
            fail!(Request, "{}: the server responded with {}", self.description, self.response.status());
        }
        Ok(self)
    }

    pub fn headers(&self) -> &HeaderMap {
        self.response.headers()
    }

    /// Returns the charset from the Content-Type header.
    pub fn get_charset(&self) -> Option<&str> {
        parse_charset(self.headers().get(CONTENT_TYPE)?.to_str().ok()?)
    }

    /// Returns the next chunk of the body. No size limit applies.
    pub async fn read_chunk(&mut self) -> StepResult<Option<Vec<u8>>> {
        loop {
            let inflated =
                self.inflater.as_mut().map(Inflater::read_chunk).transpose().with_context(|| &self.description)?;
            if let Some(chunk) = inflated.flatten() {
                return Ok(Some(chunk));
            }
            match (
                self.response.chunk().await.map_err(convert_request_error).with_context(|| &self.description)?,
                &mut self.inflater,
            ) {
                (chunk, None) => return Ok(chunk.map(Vec::from)),
                (Some(chunk), Some(inflater)) => inflater.push(&chunk),
                (None, Some(inflater)) => {
                    return inflater.require_complete().with_context(|| &self.description).map(|()| None);
                }
            }
        }
    }

    pub async fn read_body(&mut self) -> StepResult<Vec<u8>> {
        let mut body = Vec::new();
        while let Some(chunk) = self.read_chunk().await? {
            if body.len() + chunk.len() > MAX_BODY_BYTES {
                fail!(
                    ResourceLimit,
                    "{}: the response is larger than the limit of {} GB",
                    self.description,
                    MAX_BODY_BYTES >> 30
                );
            }
            body.extend_from_slice(&chunk);
        }
        Ok(body)
    }
}

/// The `charset` parameter of a content type.
pub fn parse_charset(content_type: &str) -> Option<&str> {
    let mut parameters = content_type.split(';').filter_map(|parameter| parameter.split_once('='));
    let (_, name) = parameters.find(|(key, _)| key.trim().eq_ignore_ascii_case("charset"))?;
    Some(name.trim().trim_matches('"'))
}
