//! Which rows and cells differ between the previews of a step in two versions.

use samovar_translation::format_translation;

use super::diagram::get_status_class;
use super::markup::{Tag, create_tag};
use super::row_pairing::{ColumnPair, RowPairing, digest_rows, pair_rows};
use crate::api::review::{DIGEST_SEPARATOR, RevisionStream};
use crate::api::rows::{Column, RowSample, StreamRole};
use crate::diff::{Status, find_moved_rows};
use crate::names::is_same_name;

/// Further rows that differ are only counted.
const MAX_VISIBLE_ROWS: usize = 200;

/// A column or a row in the earlier and in the later version, if present.
type VersionPair<T> = (Option<T>, Option<T>);

/// The rows of one flow in both versions.
pub struct RowsDiff<'a> {
    streams: VersionPair<&'a RowSample>,
    key_names: Vec<String>,
    columns: Vec<VersionPair<&'a Column>>,
    /// A writer writes the same columns in another order.
    has_moved_columns: bool,
    /// In the later version's order, each removed row after the row that it followed.
    rows: Vec<(VersionPair<usize>, Status)>,
    moved_row_count: usize,
}

/// Pairs each item of `after` with the first matching item of `before`, and appends the unmatched items of `before`.
fn pair_items<'a, T>(before: &'a [T], after: &'a [T], is_same: impl Fn(&T, &T) -> bool) -> Vec<VersionPair<&'a T>> {
    let mut unmatched: Vec<&T> = before.iter().collect();
    let mut take_match = |new| unmatched.iter().position(|old| is_same(old, new)).map(|index| unmatched.remove(index));
    let mut pairs: Vec<VersionPair<&T>> = after.iter().map(|new| (take_match(new), Some(new))).collect();
    pairs.extend(unmatched.into_iter().map(|old| (Some(old), None)));
    pairs
}

/// Compares a step's output in the two versions, flow by flow.
pub fn compare_streams<'a>(before: &'a [RevisionStream], after: &'a [RevisionStream]) -> Vec<RowsDiff<'a>> {
    let is_single = before.len() == 1 && after.len() == 1;
    pair_items(before, after, |old, new| is_single || old.rows.role == new.rows.role)
        .into_iter()
        .map(RowsDiff::new)
        .collect()
}

fn get_columns(stream: Option<&RowSample>) -> &[Column] {
    stream.map_or(&[], |stream| &stream.columns)
}

fn is_truncated(stream: Option<&RowSample>) -> bool {
    stream.is_some_and(|stream| (stream.sample_row_count as u64) < stream.row_count)
}

/// The columns to show: those that a writer writes, or else those of the rows.
fn get_visible_columns(stream: Option<&RevisionStream>) -> &[Column] {
    stream.map_or(&[], |stream| stream.written_columns.as_ref().unwrap_or(&stream.rows.columns))
}

fn pair_columns<'a>(before: &'a [Column], after: &'a [Column]) -> Vec<VersionPair<&'a Column>> {
    pair_items(before, after, |old, new| is_same_name(&old.name, &new.name))
}

fn list_common_columns<'a>(columns: &[VersionPair<&'a Column>]) -> Vec<ColumnPair<'a>> {
    columns.iter().filter_map(|(old, new)| Some([(*old)?, (*new)?])).collect()
}

impl<'a> RowsDiff<'a> {
    fn new((before, after): VersionPair<&'a RevisionStream>) -> Self {
        let streams = (before.map(|stream| &stream.rows), after.map(|stream| &stream.rows));
        let row_counts = [streams.0, streams.1].map(|stream| stream.map_or(0, |stream| stream.sample_row_count));
        // A writer's rows are paired by all incoming fields, since it may omit or reformat the key.
        let input_columns = list_common_columns(&pair_columns(get_columns(streams.0), get_columns(streams.1)));
        let RowPairing { origins, key_names } = pair_rows(&input_columns, row_counts);
        let columns = pair_columns(get_visible_columns(before), get_visible_columns(after));
        let common_columns = list_common_columns(&columns);
        let [old, new] = [0, 1].map(|side| digest_rows(&common_columns, side, row_counts[side]));
        let is_reordered = after.is_some_and(|stream| stream.written_columns.is_some())
            && !get_visible_columns(before)
                .iter()
                .zip(&common_columns)
                .all(|(column, [old, _])| std::ptr::eq(column, *old));
        let mut matched_flags = vec![false; old.len()];
        origins.iter().flatten().for_each(|&old_index| matched_flags[old_index] = true);
        let iter_removed_from = |first_index: usize| {
            (first_index..old.len())
                .take_while(|&old_index| !matched_flags[old_index])
                .map(|old_index| ((Some(old_index), None), Status::Removed))
        };
        let mut rows: Vec<_> = iter_removed_from(0).collect();
        for (new_index, origin) in origins.iter().enumerate() {
            let status = match origin {
                None => Status::Added,
                Some(old_index) if old[*old_index] == new[new_index] && common_columns.len() == columns.len() => {
                    Status::Same
                }
                Some(_) => Status::Changed,
            };
            rows.push(((*origin, Some(new_index)), status));
            rows.extend(origin.iter().flat_map(|old_index| iter_removed_from(old_index + 1)));
        }
        // Past the end of a truncated sample, a row of the other version may have a match that was not sent.
        let end = rows
            .iter()
            .rposition(|((old_index, new_index), _)| old_index.is_some() && new_index.is_some())
            .map_or(rows.len(), |index| index + 1);
        let tail = rows.split_off(end);
        rows.extend(
            tail.into_iter()
                .filter(|((old_index, _), _)| !is_truncated(if old_index.is_some() { streams.1 } else { streams.0 })),
        );
        let has_moved_columns = is_reordered && common_columns.len() == columns.len();
        Self { streams, key_names, columns, has_moved_columns, rows, moved_row_count: find_moved_rows(&origins).len() }
    }

    /// Such as "2 rows changed, 1 removed, 7 the same".
    pub fn format_summary(&self) -> String {
        let count_rows = |status| self.rows.iter().filter(|(_, row_status)| *row_status == status).count();
        let counts = [
            (count_rows(Status::Changed), tr_key!("{count} changed")),
            (count_rows(Status::Added), tr_key!("{count} added")),
            (count_rows(Status::Removed), tr_key!("{count} removed")),
            (count_rows(Status::Same), tr_key!("{count} the same")),
            (self.moved_row_count, tr_key!("{count} reordered")),
        ];
        let format_part = |(index, (count, key)): (usize, (usize, &str))| {
            let count = if index == 0 { tr_plural!("{count} row", "{count} rows", count) } else { count.to_string() };
            format_translation(key, &[("count", &count)])
        };
        let parts: Vec<String> =
            counts.into_iter().filter(|(count, _)| *count > 0).enumerate().map(format_part).collect();
        let mut summary =
            if parts.is_empty() { tr!("No rows in either version").to_owned() } else { parts.join(tr!(", ")) };
        if is_truncated(self.streams.0) || is_truncated(self.streams.1) {
            let [old_row_count, new_row_count] =
                [self.streams.0, self.streams.1].map(|stream| stream.map_or(0, |stream| stream.row_count));
            summary = tr!(
                "{summary}, among the first of {old_row_count} rows before and {new_row_count} after",
                summary,
                old_row_count,
                new_row_count
            );
        }
        if self.has_moved_columns {
            summary = tr!("{summary}; the columns are written in another order", summary);
        }
        summary
    }

    /// The columns of a version that output no rows are unknown.
    fn get_column_status(&self, column: VersionPair<&Column>) -> Status {
        match column {
            (Some(old), Some(new)) if (old.kind, &old.name, &old.mask) != (new.kind, &new.name, &new.mask) => {
                Status::Changed
            }
            (None, _) if !get_columns(self.streams.0).is_empty() => Status::Added,
            (_, None) if !get_columns(self.streams.1).is_empty() => Status::Removed,
            _ => Status::Same,
        }
    }

    fn render_header(&self, (old, new): VersionPair<&Column>) -> Tag {
        let status = self.get_column_status((old, new));
        let describe_column = |column: &Column| (column.name.clone(), column.kind.to_string());
        let (name, kind) = match (old.map(describe_column), new.map(describe_column)) {
            (Some(old), Some(new)) => {
                let format_transition =
                    |old: String, new: String| if old == new { new } else { format!("{old} → {new}") };
                (format_transition(old.0, new.0), format_transition(old.1, new.1))
            }
            (old, new) => old.or(new).unwrap_or_default(),
        };
        let formats = old.zip(new).filter(|(old, new)| old.mask != new.mask).map(|(old, new)| {
            let [old, new] =
                [old, new].map(|column| if column.mask.is_empty() { tr!("no format") } else { &column.mask });
            create_tag("small", "").text(format!("{old} → {new}"))
        });
        create_tag("th", get_status_class(status))
            .text(name)
            .child(create_tag("small", "").text(kind))
            .children(formats)
    }

    fn render_row(&self, (old_index, new_index): VersionPair<usize>, status: Status) -> Tag {
        let render_value = |name, cell: &Option<String>| match cell {
            Some(text) => {
                create_tag(name, "").text(text.rsplit_once(DIGEST_SEPARATOR).map_or(&**text, |(visible, _)| visible))
            }
            None => create_tag(name, "nothing").text("null"),
        };
        let render_cell = |(old, new): &VersionPair<&'a Column>| {
            let get_cell = |column: &Option<&'a Column>, row: Option<usize>| column.as_ref()?.cells.get(row?);
            let td = create_tag("td", "");
            match (get_cell(old, old_index), get_cell(new, new_index)) {
                (old, new) if status == Status::Changed && old != new => td
                    .children(old.map(|old| render_value("del", old)))
                    .children(new.map(|new| render_value("ins", new))),
                (old, new) => td.children(new.or(old).map(|cell| render_value("span", cell))),
            }
        };
        let render_row_number = |row: Option<usize>| {
            create_tag("td", "place").text(row.map_or_else(String::new, |row| (row + 1).to_string()))
        };
        create_tag("tr", get_status_class(status))
            .child(render_row_number(old_index))
            .child(render_row_number(new_index))
            .children(self.columns.iter().map(render_cell))
    }

    pub fn render_markup(&self) -> Tag {
        let title = match self.streams.1.or(self.streams.0).map(|stream| &stream.role) {
            Some(StreamRole::To(step)) => tr!("To {step}", step),
            Some(StreamRole::Rejected) => tr!("Rejected").to_owned(),
            _ => tr!("Output").to_owned(),
        };
        let mut differing_rows = self.rows.iter().filter(|(_, status)| *status != Status::Same);
        let body = create_tag("tbody", "").children(
            differing_rows.by_ref().take(MAX_VISIBLE_ROWS).map(|(row, status)| self.render_row(*row, *status)),
        );
        let hidden_row_count = Some(differing_rows.count()).filter(|count| *count > 0);
        let has_column_changes =
            self.has_moved_columns || self.columns.iter().any(|column| self.get_column_status(*column) != Status::Same);
        let table = body.into_non_empty().or_else(|| has_column_changes.then(|| create_tag("tbody", ""))).map(|body| {
            let index_headers = [tr!("Before"), tr!("After")].map(|label| create_tag("th", "place").text(label));
            let head = create_tag("tr", "")
                .children(index_headers)
                .children(self.columns.iter().map(|column| self.render_header(*column)));
            create_tag("table", "")
                .attribute("aria-label", &title)
                .child(create_tag("thead", "").child(head))
                .child(body)
        });
        let key = match self.key_names.join(", ") {
            _ if [self.streams.0, self.streams.1].iter().any(|stream| get_columns(*stream).is_empty()) => None,
            names if names.is_empty() => Some(tr!("No unique key: matched by content").to_owned()),
            names => Some(tr!("Matched by {names}", names)),
        };
        let heading = create_tag("p", "").child(create_tag("strong", "").text(&title)).text(self.format_summary());
        create_tag("section", "rows-diff")
            .child(heading.children(key.map(|key| create_tag("small", "").text(key))))
            .children(table)
            .children(hidden_row_count.map(|count| {
                create_tag("p", "").text(tr_plural!("{count} more row not shown", "{count} more rows not shown", count))
            }))
    }
}
