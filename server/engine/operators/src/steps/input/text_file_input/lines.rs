//! Selects the data lines of a file: those that are not titles, headers or footers, and not filtered out.

use std::collections::VecDeque;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use memchr::memmem::Finder;
use samovar_formats::text::MalformedInput;
use samovar_formats::text::delimited::{
    COMMON_SEPARATORS, Dialect, EmptyLines, Records, check_column_count, find_separator_mismatch, may_be_title,
};
use samovar_shared::steps::input::text_file_input::{Layout, LineFilter, TextFileInput};
use samovar_shared::value::{count_utf16_units, equals_ignore_case, quote_text};

use super::columns::slice_utf16;
use crate::prelude::*;

pub struct Filters(Vec<Filter>);

struct Filter {
    setting: LineFilter,
    text: String,
    finder: Finder<'static>,
}

#[derive(PartialEq)]
enum FilterAction {
    Keep,
    Drop,
    Stop,
}

impl Filters {
    pub fn new(step: &TextFileInput, cx: &StepContext) -> StepResult<Self> {
        let settings =
            if step.has_old_filter.is_empty() { &step.filters } else { std::slice::from_ref(&step.old_filter) };
        let build_filter = |setting: &LineFilter| {
            let text = match setting
                .text
                .strip_prefix("Base64: ")
                .map(|encoded| encoded.split_whitespace().collect::<String>())
            {
                None => cx.substitute(&setting.text),
                Some(encoded) => {
                    match BASE64_STANDARD.decode(encoded).ok().and_then(|bytes| String::from_utf8(bytes).ok()) {
                        Some(text) => cx.substitute(&text),
                        None => fail!(
                            InvalidSetting,
                            "the filter {:?} is not UTF-8 text in Base64; type its text again",
                            setting.text
                        ),
                    }
                }
            };
            Ok(Filter { setting: setting.clone(), finder: Finder::new(&text).into_owned(), text })
        };
        settings.iter().map(build_filter).collect::<StepResult<_>>().map(Self)
    }

    fn evaluate(&self, line: &str) -> FilterAction {
        let is_match = |Filter { setting, text, finder }: &&Filter| match usize::try_from(setting.position) {
            _ if text.is_empty() => false,
            Ok(start) => equals_ignore_case(slice_utf16(line, start, count_utf16_units(text)), text),
            Err(_) => finder.find(line.as_bytes()).is_some(),
        };
        let mut include_filters = self.0.iter().filter(|filter| filter.setting.keep).peekable();
        match self.0.iter().filter(|filter| !filter.setting.keep).find(is_match) {
            Some(filter) if filter.setting.stop => FilterAction::Stop,
            None if include_filters.peek().is_none() || include_filters.any(|filter| is_match(&filter)) => {
                FilterAction::Keep
            }
            _ => FilterAction::Drop,
        }
    }
}

/// Consecutive rows of one file.
pub struct Block {
    pub records: Records,
    /// The line number on which each row starts, if rows were joined from wrapped lines.
    pub start_lines: Option<Vec<u64>>,
}

impl Block {
    /// Returns a function from a row index to the one-based line number on which the row starts.
    pub fn create_line_locator(&self) -> impl FnMut(usize) -> u64 {
        let mut get_line = self.records.create_line_locator();
        move |row| self.start_lines.as_ref().and_then(|lines| lines.get(row).copied()).unwrap_or_else(|| get_line(row))
    }
}

pub struct LineSelector<'a> {
    step: &'a TextFileInput,
    dialect: &'a Dialect,
    filters: &'a Filters,
    remaining_title_lines: usize,
    remaining_header_lines: usize,
    /// The last line of the header, until a row has been compared with it.
    header: Option<String>,
    /// The index of the next line within the page.
    page_line_index: usize,
    /// The most recent lines, buffered because they may be the footer.
    buffered_records: VecDeque<Records>,
    buffered_line_count: usize,
    /// An incomplete wrapped row: its text, its first line number, and its line count.
    partial_row: (String, u64, usize),
    /// Header and footer lines, which Kettle counts as input, since this was last cleared.
    pub skipped_line_count: usize,
    pub is_done: bool,
    /// A warning to log if the header suggests another column order. Columns are read by position regardless.
    pub header_warning: Option<String>,
    /// The malformed-input state of the latest records, for the rows that are joined from them.
    malformed: Option<MalformedInput>,
}

fn get_line_count(is_enabled: bool, configured_count: i32, min_count: i32) -> usize {
    if is_enabled { configured_count.max(min_count) as usize } else { 0 }
}

impl<'a> LineSelector<'a> {
    pub fn new(step: &'a TextFileInput, dialect: &'a Dialect, filters: &'a Filters) -> Self {
        let header_line_count = get_line_count(step.header, step.header_lines, 1);
        Self {
            step,
            dialect,
            filters,
            remaining_title_lines: get_line_count(step.paged, step.title_lines, 0),
            remaining_header_lines: header_line_count,
            header: None,
            page_line_index: header_line_count,
            buffered_records: VecDeque::new(),
            buffered_line_count: 0,
            partial_row: Default::default(),
            skipped_line_count: 0,
            is_done: false,
            header_warning: None,
            malformed: None,
        }
    }

    /// Returns the rows that are confirmed as data after `records`. `None` signals the end of the file.
    pub fn select_rows(&mut self, records: Option<Records>) -> StepResult<Vec<Block>> {
        self.is_done = records.is_none();
        if let Some(mut records) = records {
            self.malformed = records.malformed;
            if self.remaining_header_lines > 0 || self.step.paged || !self.filters.0.is_empty() {
                records.retain(|records, row| self.is_data(records.get_line(row)));
            }
            self.check_header(&records)?;
            self.buffered_line_count += records.len();
            self.buffered_records.push_back(records);
        }
        let footer_line_count = get_line_count(self.step.footer && !self.step.paged, self.step.footer_lines, 0);
        let mut data_records = Vec::new();
        while self.buffered_line_count > footer_line_count
            && let Some(mut records) = self.buffered_records.pop_front()
        {
            let rest = records.split_off(self.buffered_line_count - footer_line_count);
            if !rest.is_empty() {
                self.buffered_records.push_front(rest);
            }
            self.buffered_line_count -= records.len();
            data_records.extend((!records.is_empty()).then_some(records));
        }
        if self.get_wrap_count() > 0 {
            return self.join_wrapped_lines(&data_records).map(Vec::from_iter);
        }
        Ok(data_records.into_iter().map(|records| Block { records, start_lines: None }).collect())
    }

    /// Kettle counts only the first line of a file's footer.
    pub fn get_footer_input_count(&self) -> usize {
        self.buffered_line_count.min(1)
    }

    fn get_wrap_count(&self) -> usize {
        get_line_count(self.step.wrapped, self.step.wraps, 0)
    }

    fn is_data(&mut self, line: &str) -> bool {
        let step = self.step;
        if self.remaining_title_lines > 0 {
            self.remaining_title_lines -= 1;
            return false;
        }
        if self.is_done || line.is_empty() && step.skip_empty_lines {
            return false;
        }
        if self.remaining_header_lines > 0 {
            self.remaining_header_lines -= 1;
            self.skipped_line_count += 1;
            self.header = Some(line.to_owned());
            return false;
        }
        let action = self.filters.evaluate(line);
        self.is_done = action == FilterAction::Stop;
        if action != FilterAction::Keep || !step.paged {
            return action == FilterAction::Keep;
        }
        let header_line_count = get_line_count(step.header, step.header_lines, 1);
        let body = header_line_count
            ..header_line_count + get_line_count(true, step.rows_per_page, 1) * (self.get_wrap_count() + 1);
        let is_data = body.contains(&self.page_line_index);
        self.page_line_index =
            (self.page_line_index + 1) % (body.end + get_line_count(step.footer, step.footer_lines, 0));
        self.skipped_line_count += usize::from(!is_data);
        is_data
    }

    fn check_header(&mut self, records: &Records) -> StepResult {
        let is_split =
            self.step.layout == Layout::Separated && self.step.fields.len() > 1 && self.get_wrap_count() == 0;
        let Some(line) = self.header.take_if(|_| !records.is_empty()).filter(|_| is_split) else { return Ok(()) };
        let fields: Vec<&str> = self.step.fields.iter().map(|field| field.spec.name.as_ref()).collect();
        let find_field_index = |name: &str| fields.iter().position(|field| equals_ignore_case(field, name));
        // The header may be just a title here, so this fails only if it names fields, or the first row also lacks the
        // separator.
        let matched_indexes =
            line.split(COMMON_SEPARATORS).filter_map(|name| find_field_index(name.trim_matches([' ', '"'])));
        if let Some(cause) = find_separator_mismatch(&line, &self.dialect.separator)
            && (records.get_field_count(0) == 1 || matched_indexes.count() > 1)
        {
            fail!("{cause}");
        }
        let header = Records::from_text(line.clone(), self.dialect, true).ok().flatten();
        let header = header
            .map(|header| check_column_count(header.get_field_count(0)).map(|()| header.get_names()))
            .transpose()?;
        let header: Vec<&str> = header.iter().flatten().map(|name| name.trim()).collect();
        let is_moved = |(column_index, name): &(usize, &&str)| {
            find_field_index(name).is_some()
                && !fields.get(*column_index).is_some_and(|field| equals_ignore_case(field, name))
        };
        self.header_warning = match header.iter().enumerate().find(is_moved) {
            Some((column_index, name)) => Some(format!(
                "the header has {name:?} in column {}, but that field is read from column {}",
                column_index + 1,
                find_field_index(name).unwrap_or_default() + 1
            )),
            None => may_be_title(&header, &fields).then(|| {
                format!(
                    "the header {} names no field; if it is a title, increase the number of header lines",
                    quote_text(&line)
                )
            }),
        };
        Ok(())
    }

    fn join_wrapped_lines(&mut self, parts: &[Records]) -> StepResult<Option<Block>> {
        let mut text = String::new();
        let mut lines = Vec::new();
        let wrap_count = self.get_wrap_count();
        let mut finish_row = |row: &mut (String, u64, usize)| {
            let (row, line, _) = std::mem::take(row);
            text.extend([&row, "\n"]);
            lines.push(line);
        };
        for records in parts {
            let mut get_line_number = records.create_line_locator();
            for row in 0..records.len() {
                let (text, line, line_count) = &mut self.partial_row;
                *line = if *line_count == 0 { get_line_number(row) } else { *line };
                text.push_str(records.get_line(row));
                *line_count += 1;
                if *line_count > wrap_count {
                    finish_row(&mut self.partial_row);
                }
            }
        }
        if self.is_done && self.partial_row.2 > 0 {
            finish_row(&mut self.partial_row);
        }
        let dialect = Dialect { empty_lines: EmptyLines::Keep, ..self.dialect.clone() };
        Ok(Records::from_text(text, &dialect, true)?.map(|mut records| {
            records.malformed = self.malformed;
            Block { records, start_lines: Some(lines) }
        }))
    }
}
