//! Serves the web UI's static files, which `build.rs` embeds in the binary.

use axum::http::{HeaderMap, HeaderValue, StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use include_dir::Dir;

use super::{ApiError, ApiResult};

#[cfg(feature = "page")]
static FILES: Dir = include_dir::include_dir!("$OUT_DIR/page");
#[cfg(not(feature = "page"))]
static FILES: Dir = Dir::new(
    "",
    &[include_dir::DirEntry::File(include_dir::File::new(
        "index.html",
        b"<!doctype html><title>Samovar</title>This copy of Samovar was built without its web UI.",
    ))],
);

fn get_file_name(path: &str) -> &str {
    match path.strip_prefix('/') {
        None | Some("") => "index.html",
        Some(name) => name,
    }
}

/// Returns whether the request `path` is one of the web UI's static files.
pub fn is_static_file(path: &str) -> bool {
    FILES.get_file(get_file_name(path)).is_some()
}

pub async fn serve_static_file(uri: Uri, request_headers: HeaderMap) -> ApiResult<Response> {
    let name = get_file_name(uri.path());
    let uncompressed_file =
        FILES.get_file(name).ok_or_else(|| ApiError::not_found("No resource exists at this URL."))?;
    let get_header =
        |name| request_headers.get(name).and_then(|value: &HeaderValue| value.to_str().ok()).unwrap_or_default();
    let compressed_file =
        FILES.get_file(format!("{name}.br")).filter(|_| get_header(header::ACCEPT_ENCODING).contains("br"));
    let file = compressed_file.unwrap_or(uncompressed_file);
    // An ETag lets the browser reuse its compiled WebAssembly across visits.
    let etag = format!("\"{}-{}\"", option_env!("PAGE_DIGEST").unwrap_or_default(), file.contents().len());
    let mut response = if get_header(header::IF_NONE_MATCH) == etag {
        StatusCode::NOT_MODIFIED.into_response()
    } else {
        file.contents().into_response()
    };
    let headers = response.headers_mut();
    headers.insert(
        header::CONTENT_TYPE,
        mime_guess::from_path(name).first_or_octet_stream().as_ref().parse().map_err(ApiError::internal)?,
    );
    headers.insert(header::ETAG, etag.parse().map_err(ApiError::internal)?);
    headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("no-cache"));
    headers.insert(header::VARY, HeaderValue::from_static("accept-encoding"));
    if compressed_file.is_some() {
        headers.insert(header::CONTENT_ENCODING, HeaderValue::from_static("br"));
    }
    Ok(response)
}
