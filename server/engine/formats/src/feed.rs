//! Parses RSS and Atom feeds. Entry point: [`parse_feed`].

use feed_rs::model::{Entry, LinkTarget};
use samovar_core::error::{StepResult, fail};

pub struct FeedItem {
    pub title: Option<String>,
    pub link: Option<String>,
    /// HTML: the summary, or else the content.
    pub description: Option<String>,
    pub comments_url: Option<String>,
    pub guid: Option<String>,
    /// Milliseconds since 1970: the time of publication, or else of the last update.
    pub published: Option<i64>,
}

impl FeedItem {
    fn from_entry(entry: Entry) -> Self {
        let mut links = entry.links.iter();
        let comments_link = links.clone().find(|link| matches!(link.target, Some(LinkTarget::Comments)));
        let main_link =
            links.find(|link| link.target.is_none() && link.rel.as_deref().is_none_or(|rel| rel == "alternate"));
        Self {
            title: entry.title.map(|title| title.content),
            link: main_link.map(|link| link.href.clone()),
            description: entry
                .summary
                .map(|summary| summary.content)
                .or(entry.content.and_then(|content| content.body)),
            comments_url: comments_link.map(|link| link.href.clone()),
            guid: Some(entry.id).filter(|id| !id.is_empty()),
            published: entry.published.or(entry.updated).map(|time| time.timestamp_millis()),
        }
    }

    pub fn get_description_text(&self) -> Option<String> {
        self.description.as_deref().map(|html| mail_parser::decoders::html::html_to_text(html).trim().to_owned())
    }
}

pub fn parse_feed(bytes: &[u8]) -> StepResult<Vec<FeedItem>> {
    // The default generator invents an id for an item that has none.
    let parser = feed_rs::parser::Builder::new().id_generator(|_, _, _| String::new()).build();
    match parser.parse(bytes) {
        Ok(feed) => Ok(feed.entries.into_iter().map(FeedItem::from_entry).collect()),
        Err(error) => fail!(MalformedInput, "not a valid RSS or Atom feed: {error}"),
    }
}
