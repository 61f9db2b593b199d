//! Selects messages. An IMAP server evaluates the criteria itself; for POP3 and mbox they are evaluated here.

use std::ops::{Range, RangeInclusive};

use samovar_formats::received_mail::ParsedMessage;
use samovar_io::network::mailbox::{ImapSession, MessageFlags, SearchKey, StoredMessage};
use samovar_runtime::ExecutionContext;
use samovar_shared::steps::common::mailbox::{DateCondition, FlagFilter, MailProtocol, MessageFilters};
use samovar_shared::value::LocalTime;

use crate::prelude::*;

const DATE_MASK: &str = "yyyy-MM-dd HH:mm:ss";

#[derive(Clone, Copy, PartialEq)]
pub enum TextPart {
    Sender,
    Recipient,
    Subject,
    Body,
}

/// A case-insensitive substring match.
struct TextCriterion {
    part: TextPart,
    text: String,
    is_negated: bool,
}

/// A flag's IMAP search key, and the function that reads the flag.
type Flag = (&'static str, fn(MessageFlags) -> bool);

pub struct MessageFilter {
    /// The message numbers to consider.
    pub numbers: RangeInclusive<u32>,
    texts: Vec<TextCriterion>,
    /// The flag, and whether it must be set.
    flag: Option<(Flag, bool)>,
    /// A period in milliseconds since 1970, and whether the received time must be inside it.
    period: Option<(Range<i64>, bool)>,
}

impl MessageFilter {
    pub fn new(settings: &MessageFilters, protocol: MailProtocol, cx: &ExecutionContext) -> StepResult<Self> {
        let mut filter = Self { numbers: 1..=u32::MAX, texts: Vec::new(), flag: None, period: None };
        filter.add_text(TextPart::Sender, cx.substitute(&settings.sender), settings.negates_sender);
        filter.add_text(TextPart::Subject, cx.substitute(&settings.subject), settings.negates_subject);
        if protocol != MailProtocol::Pop3 {
            filter.flag = resolve_flag(settings.flag);
            filter.period = resolve_period(settings, cx)?.map(|period| (period, !settings.negates_date));
        } else if settings.date_condition != DateCondition::Any {
            cx.logger().notice("\"Received date\" has no effect: POP3 does not report when a message was received");
        }
        Ok(filter)
    }

    /// An empty `text` has no effect.
    pub fn add_text(&mut self, part: TextPart, text: String, is_negated: bool) {
        self.texts.extend((!text.is_empty()).then_some(TextCriterion { part, text, is_negated }));
    }

    pub(super) fn needs_body(&self) -> bool {
        self.texts.iter().any(|criterion| criterion.part == TextPart::Body)
    }

    /// Returns the sorted UIDs of the matching messages in the selected mailbox.
    pub(super) async fn search_imap(&self, session: &mut ImapSession) -> StepResult<Vec<u32>> {
        let mut keys = Vec::new();
        for criterion in &self.texts {
            let name = match criterion.part {
                TextPart::Sender => "FROM",
                TextPart::Recipient => "TO",
                TextPart::Subject => "SUBJECT",
                TextPart::Body => "BODY",
            };
            keys.push(SearchKey { name, argument: Some(&criterion.text), is_negated: criterion.is_negated });
        }
        keys.extend(self.flag.map(|((name, _), is_set)| SearchKey { name, argument: None, is_negated: !is_set }));
        let mut uids = session.search_messages(&self.numbers, &keys).await?;
        if let Some((period, is_inside)) = &self.period
            && !uids.is_empty()
        {
            let period_uids = session.find_received_in(period).await?;
            uids.retain(|uid| period_uids.contains(uid) == *is_inside);
        }
        Ok(uids)
    }

    pub(super) fn is_match(&self, message: &StoredMessage) -> bool {
        let matches_period = |(period, is_inside): &(Range<i64>, bool)| {
            message.received_time.is_some_and(|time| period.contains(&time) == *is_inside)
        };
        let matches_texts = || {
            let parsed = ParsedMessage::parse(&message.content);
            self.texts.iter().all(|criterion| {
                parsed.as_ref().is_ok_and(|parsed| criterion.is_contained_in(parsed)) != criterion.is_negated
            })
        };
        self.numbers.contains(&message.number)
            && self.flag.is_none_or(|((_, read_flag), is_set)| read_flag(message.flags) == is_set)
            && self.period.as_ref().is_none_or(matches_period)
            && (self.texts.is_empty() || matches_texts())
    }
}

impl TextCriterion {
    fn is_contained_in(&self, message: &ParsedMessage) -> bool {
        let needle = self.text.to_lowercase();
        let contains_text = |text: &str| text.to_lowercase().contains(&needle);
        match self.part {
            TextPart::Sender => message.format_senders().as_deref().is_some_and(contains_text),
            TextPart::Recipient => message.format_to_addresses().as_deref().is_some_and(contains_text),
            TextPart::Subject => message.get_subject().is_some_and(contains_text),
            TextPart::Body => message.iter_texts().any(|text| contains_text(&text)),
        }
    }
}

fn resolve_flag(filter: FlagFilter) -> Option<(Flag, bool)> {
    use FlagFilter::*;
    let flag: Flag = match filter {
        All => return None,
        New | Old => ("RECENT", |flags| flags.is_recent),
        Read | Unread => ("SEEN", |flags| flags.is_seen),
        Flagged | NotFlagged => ("FLAGGED", |flags| flags.is_flagged),
        Draft | NotDraft => ("DRAFT", |flags| flags.is_draft),
        Answered | NotAnswered => ("ANSWERED", |flags| flags.is_answered),
    };
    Some((flag, matches!(filter, New | Read | Flagged | Draft | Answered)))
}

fn resolve_period(settings: &MessageFilters, cx: &ExecutionContext) -> StepResult<Option<Range<i64>>> {
    let format_settings = cx.format_settings();
    let format = TextFormat::new(&Field::new("", ValueType::Date).with_mask(DATE_MASK), format_settings);
    let parse_time = |label: &str, setting: &str| {
        let text = cx.substitute(setting);
        match format.parse_date(text.trim()) {
            Ok(Some(time)) => Ok(time),
            _ => fail!(InvalidSetting, "\"{label}\" is {text:?}, which is not a time in the format {DATE_MASK}"),
        }
    };
    let parse_first_time = || parse_time("Date", &settings.first_date);
    Ok(Some(match settings.date_condition {
        DateCondition::Any => return Ok(None),
        DateCondition::Before => i64::MIN..parse_first_time()?,
        DateCondition::After => parse_first_time()?..i64::MAX,
        DateCondition::Between => parse_first_time()?..parse_time("End date", &settings.end_date)?,
        DateCondition::SameDay => {
            let time = format_settings.to_local_time(parse_first_time()?);
            let start = format_settings.to_instant(&LocalTime { hour: 0, minute: 0, second: 0, milli: 0, ..time });
            start..format_settings.to_instant(&LocalTime { hour: 23, minute: 59, second: 59, milli: 999, ..time }) + 1
        }
    }))
}
