use std::io::Write;

use samovar_formats::text::{append_extension, format_current_time};
use samovar_io::OutputFile;
use samovar_io::network::http::{HttpClient, HttpOptions, HttpRequest, HttpResponse, Method};
use samovar_shared::entries::file_management::http::Http;
use samovar_shared::password;
use samovar_shared::steps::output::files_to_result::FileKind;

use crate::entries::arguments::format_field;
use crate::entries::file_action::{Wildcards, resolve_url};
use crate::entries::prelude::*;

impl Action for Http {
    async fn run(&self, cx: &mut EntryContext) -> StepResult<bool> {
        let argument_rows: Vec<[String; 3]> = if self.per_row {
            cx.result.iter_rows().map(|row| read_row_arguments(self, &row, cx)).collect::<StepResult<_>>()?
        } else {
            vec![[self.url.to_string(), self.upload.to_string(), self.target.to_string()]]
        };
        for arguments in &argument_rows {
            let path = cx
                .stop_token()
                .run_until_cancelled(download_file(self, arguments, cx))
                .await
                .ok_or(StepError::Stopped)??;
            if self.add_to_result {
                cx.add_result_file(&path, FileKind::General);
            }
        }
        Ok(!argument_rows.is_empty())
    }
}

/// Returns the URL, the upload file and the target file from `row`.
fn read_row_arguments(entry: &Http, row: &Batch, cx: &ExecutionContext) -> StepResult<[String; 3]> {
    let get_field_text = |field: &str, default_field: &str| {
        format_field(Some(row), if field.is_empty() { default_field } else { field }, cx)
    };
    let has_upload = !entry.upload_field.is_empty() || row.fields().find("UPLOAD").is_some();
    let upload = if has_upload { get_field_text(&entry.upload_field, "UPLOAD")? } else { String::new() };
    Ok([get_field_text(&entry.url_field, "URL")?, upload, get_field_text(&entry.target_field, "DESTINATION")?])
}

async fn download_file(
    entry: &Http,
    [url, upload, target]: &[String; 3],
    cx: &ExecutionContext,
) -> StepResult<FileUrl> {
    let mut target = target.clone();
    if entry.add_date_and_time {
        target =
            append_extension(target + &format_current_time(cx.format_settings(), None, true, true)?, &entry.extension);
    }
    let path = resolve_url(cx, &target)?;
    let request = build_request(entry, url, upload, cx)?;
    // Opened first, so that no request is sent if its response cannot be saved.
    let mut file = cx.files().write(&path, entry.append)?;
    let description = request.describe();
    let response = HttpClient::new(cx.io().network(), build_http_options(entry, &request, cx)?)
        .send(request)
        .await?
        .require_success()?;
    if response.status() != 200 {
        fail!(Request, "{description}: the server responded with {}, not 200", response.status());
    }
    let save_result = save_response(response, &mut file).await;
    file.close_if_ok(save_result).map(|()| path)
}

async fn save_response(mut response: HttpResponse, file: &mut OutputFile) -> StepResult {
    while let Some(chunk) = response.read_chunk().await? {
        file.write_all(chunk.as_ref())?;
    }
    Ok(())
}

fn build_request(entry: &Http, url: &str, upload: &str, cx: &ExecutionContext) -> StepResult<HttpRequest> {
    let is_post = !cx.substitute(upload).is_empty();
    let mut request = HttpRequest::new(if is_post { Method::POST } else { Method::GET }, &cx.substitute(url))?;
    let headers = entry.headers.iter().filter(|header| !header.value.is_empty());
    request.headers.extend(headers.map(|header| (cx.substitute(&header.name), cx.substitute(&header.value))));
    if is_post {
        request.body = Some(cx.files().read(&resolve_url(cx, upload)?)?);
        if request.get_header("Content-Type").is_none() {
            request.headers.push(("Content-Type".to_owned(), "application/x-www-form-urlencoded".to_owned()));
        }
    }
    Ok(request)
}

fn build_http_options(entry: &Http, request: &HttpRequest, cx: &ExecutionContext) -> StepResult<HttpOptions> {
    let user = cx.substitute(&entry.user);
    let host = cx.substitute(&entry.proxy_host);
    let credentials = (!user.is_empty()).then(|| (user, password::resolve(&entry.password, cx.variables())));
    let mut options = HttpOptions { credentials, ..HttpOptions::default() };
    if !host.is_empty()
        && Wildcards::new(cx, "", &entry.non_proxy_hosts)?.is_match(request.url.host_str().unwrap_or_default())
    {
        let port = cx.substitute(&entry.proxy_port);
        let Ok(port) = port.trim().parse() else {
            fail!(InvalidSetting, "the proxy's port {port:?} is not a port number")
        };
        options.proxy = Some((host, port));
    }
    Ok(options)
}
