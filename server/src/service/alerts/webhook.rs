//! The request of each kind of webhook, and the meaning of its response. Entry point: [`Webhook::post_alert`].
//!
//! Invariant: text from users goes only into members that the service shows literally, or loses the characters that
//! could start a mention or a tag.

use anyhow::{Result, anyhow, bail, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use hmac::{Hmac, KeyInit, Mac};
use jiff::Timestamp;
use samovar_api::alerts::AlertKind;
use samovar_core::log::truncate_text;
use samovar_io::network::Network;
use samovar_io::network::http::{HttpClient, HttpOptions, HttpRequest, Method, Url};
use serde_json::{Value, json};
use sha2::Sha256;

use super::Alert;

const MAX_RESPONSE_BYTES: usize = 64 << 10;
/// The limit of a WeCom text, which is the lowest of the services.
const MAX_CHAT_TEXT_BYTES: usize = 2048;
/// Leaves space for the line break before the link, and for the note that `truncate_text` appends.
const TRUNCATION_NOTE_BYTES: usize = 40;
/// A shorter part of a URL, such as `v2`, is not a credential.
const MIN_SECRET_PART_BYTES: usize = 5;
const LINK_LABEL: &str = "Open in Samovar";

pub struct Webhook {
    pub kind: AlertKind,
    pub url: String,
    pub signing_secret: Option<String>,
    pub proxy: Option<(String, u16)>,
}

impl Webhook {
    /// Returns the parts of the URL that an error or a response could repeat.
    pub fn list_url_parts(&self) -> Vec<String> {
        let normalized_url = Url::parse(self.url.trim()).map(String::from).unwrap_or_default();
        let parts = [self.url.as_str(), normalized_url.as_str()].map(|url| url.split(['/', '?', '&', '=', ':', '@']));
        let parts = parts.into_iter().flat_map(|parts| parts.skip(1));
        parts.filter(|part| part.len() >= MIN_SECRET_PART_BYTES).map(str::to_owned).collect()
    }

    /// `id` identifies the delivery, so that a receiver can detect a repeated one.
    pub async fn post_alert(&self, network: &Network, id: i64, alert: &Alert, link: &str) -> Result<()> {
        let request = self.build_request(build_payload(self.kind, id, alert, link), Timestamp::now())?;
        // The client starts its errors with the URL's origin and path.
        let url_prefix = format!("{}: ", request.describe());
        let client = HttpClient::new(network, HttpOptions { proxy: self.proxy.clone(), ..HttpOptions::default() });
        let remove_url = |error: samovar_core::error::StepError| anyhow!(error.to_string().replace(&url_prefix, ""));
        let mut response = client.send(request).await.map_err(remove_url)?;
        let mut body = Vec::new();
        while body.len() < MAX_RESPONSE_BYTES
            && let Some(chunk) = response.read_chunk().await.map_err(remove_url)?
        {
            body.extend(chunk);
        }
        check_response(self.kind, response.status(), &String::from_utf8_lossy(&body))
    }

    fn build_request(&self, mut payload: Value, now: Timestamp) -> Result<HttpRequest> {
        let mut request = HttpRequest::new(Method::POST, self.url.trim())?;
        request.headers.push(("Content-Type".into(), "application/json; charset=utf-8".into()));
        match (self.kind, &self.signing_secret) {
            (_, None) => {}
            (AlertKind::DingTalk, Some(secret)) => {
                let timestamp = now.as_millisecond().to_string();
                let signature = BASE64_STANDARD.encode(compute_hmac(secret, &format!("{timestamp}\n{secret}"))?);
                request.url.query_pairs_mut().append_pair("timestamp", &timestamp).append_pair("sign", &signature);
            }
            // Feishu uses as the key what DingTalk uses as the message, and signs an empty message.
            (AlertKind::Feishu, Some(secret)) => {
                let timestamp = now.as_second().to_string();
                payload["sign"] = BASE64_STANDARD.encode(compute_hmac(&format!("{timestamp}\n{secret}"), "")?).into();
                payload["timestamp"] = timestamp.into();
            }
            (_, Some(secret)) => {
                let signature = hex::encode(compute_hmac(secret, &payload.to_string())?);
                request.headers.push(("X-Samovar-Signature".into(), format!("sha256={signature}")));
            }
        }
        request.body = Some(payload.to_string().into_bytes());
        Ok(request)
    }
}

fn compute_hmac(key: &str, message: &str) -> Result<Vec<u8>> {
    let mac =
        Hmac::<Sha256>::new_from_slice(key.as_bytes()).map_err(|_| anyhow!("signing_secret is not a valid key"))?;
    Ok(mac.chain_update(message).finalize().into_bytes().to_vec())
}

fn build_payload(kind: AlertKind, id: i64, alert: &Alert, link: &str) -> Value {
    let title = alert.format_title();
    let lines = alert.format_lines();
    // These services have no escapes for `<@user>`, `<at>` and `@all`, so the characters become their full-width forms.
    let format_chat_text = || lines.join("\n").replace('<', "＜").replace('@', "＠");
    match kind {
        AlertKind::Slack => json!({
            "text": title,
            "blocks": [
                { "type": "header", "text": { "type": "plain_text", "text": title } },
                { "type": "section", "text": { "type": "plain_text", "text": lines.join("\n"), "emoji": false } },
                { "type": "section", "text": { "type": "mrkdwn", "text": format!("<{link}|{LINK_LABEL}>") } },
            ],
        }),
        AlertKind::Teams => {
            // Unlike a TextBlock or a FactSet, a TextRun does not interpret Markdown.
            let build_paragraph = |text: &str, weight: &str| {
                let text_run = json!({ "type": "TextRun", "text": text, "weight": weight });
                json!({ "type": "RichTextBlock", "inlines": [text_run] })
            };
            let paragraphs = lines.iter().map(|line| build_paragraph(line, "Default"));
            let body: Vec<Value> = [build_paragraph(&title, "Bolder")].into_iter().chain(paragraphs).collect();
            let card = json!({
                "$schema": "http://adaptivecards.io/schemas/adaptive-card.json",
                "type": "AdaptiveCard",
                "version": "1.2",
                "body": body,
                "actions": [{ "type": "Action.OpenUrl", "title": LINK_LABEL, "url": link }],
            });
            let attachment = json!({ "contentType": "application/vnd.microsoft.card.adaptive", "content": card });
            json!({ "type": "message", "attachments": [attachment] })
        }
        AlertKind::DingTalk | AlertKind::WeCom => {
            let max_bytes = MAX_CHAT_TEXT_BYTES.saturating_sub(link.len() + TRUNCATION_NOTE_BYTES);
            let text = truncate_text(&format!("{title}\n{}", format_chat_text()), max_bytes);
            json!({ "msgtype": "text", "text": { "content": format!("{text}\n{link}") } })
        }
        AlertKind::Feishu => {
            let content = json!([
                [{ "tag": "text", "text": format_chat_text() }],
                [{ "tag": "a", "text": LINK_LABEL, "href": link }],
            ]);
            json!({ "msg_type": "post", "content": { "post": { "zh_cn": { "title": title, "content": content } } } })
        }
        AlertKind::Webhook | AlertKind::Mail => {
            let format_time = |time| Timestamp::from_millisecond(time).ok().map(|time| time.to_string());
            json!({
                "version": 1,
                "id": id,
                "event": alert.event,
                "time": format_time(alert.creation_time),
                "title": title,
                "schedule": alert.schedule,
                "file": alert.file,
                "environment": alert.environment,
                "scheduled_time": alert.scheduled_time.as_ref().and_then(|time| format_time(time.time)),
                "run_id": alert.run_id,
                "attempt_count": alert.attempt_count,
                "step": alert.step,
                "message": alert.message,
                "url": link,
            })
        }
    }
}

/// Most of the services report an error in the body of a response with status 200.
fn check_response(kind: AlertKind, status: u16, body: &str) -> Result<()> {
    let error_keys = match kind {
        AlertKind::DingTalk | AlertKind::WeCom => Some(("errcode", "errmsg")),
        AlertKind::Feishu => Some(("code", "msg")),
        _ => None,
    };
    let json: Value = serde_json::from_str(body).unwrap_or_default();
    let service_result = error_keys.and_then(|(code, message)| Some((json[code].as_i64()?, json[message].as_str())));
    if let Some((code, message)) = service_result.filter(|(code, _)| *code != 0) {
        bail!("the service responded with error {code}: {}", message.unwrap_or_default());
    }
    if !(200..300).contains(&status) {
        // Slack's body is a code such as `channel_is_archived`. Any other body may be a whole page.
        let is_code = !body.is_empty() && body.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_');
        bail!("the server responded with status {status}{}", if is_code { format!(": {body}") } else { String::new() });
    }
    ensure!(error_keys.is_none() || service_result.is_some(), "the response has no result code; check the URL");
    match body.split_once("returned HTTP error ").filter(|_| kind == AlertKind::Teams) {
        Some((_, rest)) => bail!("Teams responded with error {}", rest.get(..3).unwrap_or_default()),
        None => Ok(()),
    }
}
