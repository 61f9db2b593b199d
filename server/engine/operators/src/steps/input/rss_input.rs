use samovar_core::error::StepError;
use samovar_formats::feed::{FeedItem, parse_feed};
use samovar_io::network::http::{HttpClient, HttpOptions, HttpRequest, Method};
use samovar_runtime::Counter;
use samovar_shared::steps::input::rss_input::{ItemPart, RssField, RssInput};

use super::file_rows::{FileRows, get_field_text};
use crate::prelude::*;

/// The format of a publication date in a String field without a mask: Java's short date and time.
const SHORT_DATE_TIME_MASK: &str = "M/d/yy h:mm a";

impl Operator for RssInput {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let day_format =
            TextFormat::new(&Field::new("", ValueType::Date).with_mask("yyyy-MM-dd"), cx.format_settings());
        let start_time = day_format.parse_date(&cx.substitute(&self.read_from)).with_context(|| "Read from")?;
        let Some(mut rows) = FileRows::start(cx, self, (!self.url_in_field).then(Vec::new)).await? else {
            return Ok(());
        };
        let result = read_feeds(self, cx, &mut rows, start_time).await;
        rows.finish(cx, result).await
    }
}

async fn read_feeds(step: &RssInput, cx: &mut StepContext, rows: &mut FileRows, start_time: Option<i64>) -> StepResult {
    let client = HttpClient::new(cx.io().network(), HttpOptions::default());
    let added_count = step.fields.len() + usize::from(step.add_url) + usize::from(step.add_row_number);
    let fields = &rows.fields[rows.fields.len() - added_count..][..step.fields.len()];
    let formats: Vec<_> = fields.iter().map(|field| TextFormat::new(field, cx.format_settings())).collect();
    let mut configured_urls = step.urls.iter();
    let mut previous_values = Vec::new();
    let mut row_number = 0;
    loop {
        let url = match configured_urls.next().filter(|_| !step.url_in_field) {
            Some(url) => cx.substitute(url),
            None if step.url_in_field && rows.next_row(cx).await? => get_field_text(cx, &rows.row, &step.source_field)?,
            None => return Ok(()),
        };
        let items = match fetch_items(cx, &client, &url).await {
            Err(StepError::Failed(cause)) => {
                rows.reject_row(cx, RowError::new(get_error_code(&cause), cause).with_fields(&url)).await?;
                continue;
            }
            result => result?,
        };
        let is_selected = |item: &FeedItem| start_time.is_none() || item.published > start_time;
        for (item_index, item) in items.iter().enumerate().filter(|(_, item)| is_selected(item)) {
            let values = step.fields.iter().zip(&formats).enumerate().map(|(index, (settings, format))| {
                convert_part(item, settings, format, previous_values.get(index))
                    .map_err(|cause| Box::new(cause.in_field(&format.field().name)))
            });
            match values.collect::<Result<Vec<_>, _>>() {
                Ok(values) => previous_values = values,
                Err(cause) => {
                    let cause = cause.with_context(format_args!("{url}, item {}", item_index + 1));
                    rows.reject_row(cx, RowError::new("UnknownError", cause).with_fields(&url)).await?;
                    continue;
                }
            }
            row_number += 1;
            let mut values = previous_values.clone();
            values.extend(step.add_url.then(|| Value::from(url.clone())));
            values.extend(step.add_row_number.then_some(Value::Integer(row_number)));
            cx.add_to_counter(Counter::Input, 1);
            rows.push(cx, &values).await?;
            if row_number == step.limit {
                return Ok(());
            }
        }
    }
}

async fn fetch_items(cx: &mut StepContext, client: &HttpClient, url: &str) -> StepResult<Vec<FeedItem>> {
    let is_http =
        url.split_once("://").is_some_and(|(scheme, _)| matches!(&*scheme.to_ascii_lowercase(), "http" | "https"));
    let bytes = if is_http {
        let fetch_body =
            async { client.send(HttpRequest::new(Method::GET, url)?).await?.require_success()?.read_body().await };
        cx.stop_token().run_until_cancelled(fetch_body).await.ok_or(StepError::Stopped)??
    } else {
        let (files, path) = (cx.files().clone(), cx.files().resolve_url(url)?);
        cx.run_blocking(move || files.read(&path)).await?
    };
    cx.run_blocking(move || parse_feed(&bytes)).await.in_file(url)
}

/// Returns Kettle's code for the error hop.
fn get_error_code(cause: &Failure) -> &'static str {
    match cause.code {
        ErrorCode::MalformedInput => "BadRSSFormat",
        ErrorCode::FileNotFound => "FileNotFound",
        ErrorCode::InvalidSetting | ErrorCode::InvalidValue | ErrorCode::Unsupported => "BadURL",
        _ => "TransferError",
    }
}

fn convert_part(
    item: &FeedItem,
    settings: &RssField,
    format: &TextFormat,
    previous_value: Option<&Value<'static>>,
) -> Result<Value<'static>, ValueError> {
    let field = format.field();
    let text = match (settings.column, item.published) {
        (ItemPart::PublicationDate, Some(time)) => {
            let mask = if field.mask.is_empty() { SHORT_DATE_TIME_MASK } else { &field.mask };
            let date_format =
                TextFormat::new(&Field::new("", ValueType::Date).with_mask(mask), format.format_settings());
            return date_format.convert(Value::Date(time), field.kind);
        }
        (ItemPart::PublicationDate, None) => None,
        (ItemPart::Title, _) => item.title.clone(),
        (ItemPart::Link, _) => item.link.clone(),
        (ItemPart::DescriptionText, _) => item.get_description_text(),
        (ItemPart::DescriptionHtml, _) => item.description.clone(),
        (ItemPart::Comments, _) => item.comments_url.clone(),
        (ItemPart::Guid, _) => item.guid.clone(),
    };
    match (text.as_deref().map(|text| settings.spec.trim.apply(text)), previous_value) {
        (None | Some(""), Some(previous_value)) if settings.repeat => Ok(previous_value.clone()),
        (None, _) => Ok(Value::Null),
        (Some(text), _) => format.parse(text).map(Value::into_owned),
    }
}
