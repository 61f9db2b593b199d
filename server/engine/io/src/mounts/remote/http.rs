//! Read-only files at `http://` and `https://` URLs. There are no directories.

use std::convert::Infallible;
use std::io;
use std::time::SystemTime;

use reqwest::header::{ACCEPT_RANGES, CONTENT_LENGTH, CONTENT_RANGE, ETAG, HeaderName, LAST_MODIFIED};
use samovar_core::error::StepResult;
use samovar_shared::support::Protocol;

use super::session::{Download, DownloadInfo, MountRequest, Session, create_not_found_error};
use crate::file_system::FileMetadata;
use crate::network::Network;
use crate::network::http::{Credentials, HttpClient, HttpOptions, HttpRequest, HttpResponse, Method};
use crate::network::socket::Endpoint;

#[derive(Clone)]
pub struct HttpConfig {
    network: Network,
    origin: String,
    query: String,
    credentials: Option<Credentials>,
    proxy: Option<(String, u16)>,
}

pub struct HttpFiles {
    client: HttpClient,
    config: HttpConfig,
}

impl HttpFiles {
    async fn send_request(&self, method: Method, path: &str, offset: u64) -> io::Result<HttpResponse> {
        let HttpConfig { origin, query, .. } = &self.config;
        let mut request = HttpRequest::new(method, &format!("{origin}{path}{query}")).map_err(io::Error::other)?;
        // Sizes and offsets must refer to the file, not to a compressed form of it.
        request.headers.push(("Accept-Encoding".into(), "identity".into()));
        request.headers.extend((offset > 0).then(|| ("Range".into(), format!("bytes={offset}-"))));
        let response = self.client.send(request).await.map_err(io::Error::other)?;
        match response.status() {
            404 | 410 => Err(create_not_found_error()),
            _ => response.require_success().map_err(io::Error::other),
        }
    }
}

fn get_header(response: &HttpResponse, name: HeaderName) -> Option<&str> {
    response.headers().get(name)?.to_str().ok()
}

fn get_content_length(response: &HttpResponse) -> Option<u64> {
    get_header(response, CONTENT_LENGTH)?.parse().ok()
}

impl Session for HttpFiles {
    type Config = HttpConfig;
    type Download = HttpResponse;
    type Upload = Infallible;
    const IS_WRITABLE: bool = false;
    const HAS_LITERAL_PATHS: bool = true;
    const OPTION_NAMES: &[&str] = &["proxyHost", "proxyPort"];

    fn read_config(request: &MountRequest) -> StepResult<HttpConfig> {
        let address = request.address;
        let proxy_port = request.get_option("proxyPort").unwrap_or_default();
        let proxy = request.get_option("proxyHost").map(|host| Endpoint::new(&host, &proxy_port, 80)).transpose()?;
        let scheme = if address.protocol == Protocol::Https { "https" } else { "http" };
        Ok(HttpConfig {
            network: request.network.clone(),
            origin: format!("{scheme}://{}", address.endpoint),
            query: address.query.clone(),
            credentials: (!address.user.is_empty()).then(|| address.get_login()),
            proxy: proxy.map(|Endpoint { host, port }| (host, port)),
        })
    }

    async fn connect(config: &HttpConfig) -> StepResult<Self> {
        let HttpConfig { credentials, proxy, .. } = config.clone();
        let client = HttpClient::new(&config.network, HttpOptions { credentials, proxy, ..HttpOptions::default() });
        Ok(Self { client, config: config.clone() })
    }

    /// Falls back to GET, since some servers and signed URLs reject HEAD.
    async fn get_metadata(&mut self, path: &str) -> io::Result<FileMetadata> {
        let response = match self.send_request(Method::HEAD, path, 0).await {
            Ok(response) => response,
            Err(_) => self.send_request(Method::GET, path, 0).await?,
        };
        let parse_time = |text| jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(text).ok();
        let modified =
            get_header(&response, LAST_MODIFIED).and_then(parse_time).and_then(|time| SystemTime::try_from(time).ok());
        // A server that generates the content may answer HEAD with a length of 0.
        let size = get_content_length(&response).filter(|size| *size > 0 || modified.is_some());
        Ok(FileMetadata { is_size_exact: size.is_some(), ..FileMetadata::new_file(size.unwrap_or(1), modified) })
    }

    async fn start_download(&mut self, path: &str, offset: u64) -> io::Result<(HttpResponse, DownloadInfo)> {
        let response = self.send_request(Method::GET, path, offset).await?;
        let expected_range = format!("bytes {offset}-");
        if offset > 0 && !get_header(&response, CONTENT_RANGE).is_some_and(|range| range.starts_with(&expected_range)) {
            return Err(io::Error::other("the server advertises range requests, but has ignored one"));
        }
        let size = get_content_length(&response).map(|length| length + offset);
        let info = DownloadInfo {
            size,
            supports_offsets: size.is_some() && get_header(&response, ACCEPT_RANGES) == Some("bytes"),
            version: get_header(&response, ETAG).or(get_header(&response, LAST_MODIFIED)).map(str::to_owned),
        };
        Ok((response, info))
    }
}

impl Download for HttpResponse {
    async fn read_into(&mut self, buffer: &mut Vec<u8>) -> io::Result<usize> {
        while let Some(chunk) = self.read_chunk().await.map_err(io::Error::other)? {
            if !chunk.is_empty() {
                buffer.extend_from_slice(&chunk);
                return Ok(chunk.len());
            }
        }
        Ok(0)
    }
}
