use std::collections::{BTreeMap, HashSet};
use std::io::Write;

use arrow_buffer::BooleanBuffer;
use samovar_formats::text::{append_extension, format_current_time};
use samovar_runtime::Counter;
use samovar_shared::steps::output::files_to_result::FileKind;
use samovar_shared::steps::output::property_output::PropertyOutput;

use crate::prelude::*;
use crate::steps::input::entries::Entries;

/// A file's entries, and the keys that rows have set.
type PropertiesFile = (Entries, HashSet<String>);

impl Operator for PropertyOutput {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let Some(input) = cx.peek_input_fields().await? else { return Ok(()) };
        let key_index = find_column_index(&input, &self.key_field)?;
        let value_index = find_column_index(&input, &self.value_field)?;
        let name_index =
            self.name_in_field.then(|| find_column_index(&input, &cx.substitute(&self.name_field))).transpose()?;
        let copy_suffix = if self.add_copy_number { format!("_{}", cx.copy_index()) } else { String::new() };
        let timestamp = format_current_time(cx.format_settings(), None, self.add_date, self.add_time)?;
        let fixed_name = append_extension(cx.substitute(&self.filename) + &timestamp + &copy_suffix, &self.extension);
        let formats = cx.build_text_formats(&input);
        let mut files = BTreeMap::<FileUrl, PropertiesFile>::new();
        while let Some(batch) = cx.next().await? {
            let mut is_new = Vec::with_capacity(batch.len());
            for row in 0..batch.len() {
                let get_text = |column_index: usize| formats[column_index].format(&batch.column(column_index).get(row));
                let path = cx
                    .files()
                    .resolve_url(&name_index.map_or(Some(fixed_name.clone()), get_text).unwrap_or_default())?;
                let Some(key) = get_text(key_index) else {
                    fail!(InvalidValue, "the key in field {:?} is null", self.key_field)
                };
                if self.append && !files.contains_key(&path) && path.try_exists()? {
                    let existing_entries = Entries::from_properties(&cx.files().read(&path)?).in_file(&path)?;
                    files.insert(path.clone(), (existing_entries, HashSet::new()));
                }
                let (entries, keys) = files.entry(path).or_default();
                is_new.push(!keys.contains(&key));
                if is_new[row] {
                    entries.set("", &key, get_text(value_index));
                    keys.insert(key);
                }
            }
            let batch = batch.filter(&BooleanBuffer::from(is_new));
            cx.add_to_counter(Counter::Output, batch.len());
            cx.emit(batch).await?;
        }
        files.iter().try_for_each(|(path, (entries, _))| write_properties(self, cx, path, entries))
    }
}

/// Like Java's `Properties.store`, but in the insertion order of the keys.
fn write_properties(step: &PropertyOutput, cx: &StepContext, path: &FileUrl, entries: &Entries) -> StepResult {
    let now = format_current_time(cx.format_settings(), Some("EEE MMM dd HH:mm:ss zzz yyyy"), false, false)?;
    let comment = cx.substitute(&step.comment).replace("\r\n", "\n");
    let comments = comment.split_terminator(['\n', '\r']).chain([now.as_str()]);
    let mut text: String =
        comments.map(|line| format!("#{}\n", line.chars().map(escape_non_ascii).collect::<String>())).collect();
    for entry in &entries.list {
        text += &format!(
            "{}={}\n",
            escape_text(&entry.key, true),
            escape_text(entry.value.as_deref().unwrap_or_default(), false)
        );
    }
    if step.create_parent_directory {
        cx.files().create_parent_directory(path)?;
    }
    if step.add_to_result {
        cx.add_result_file(path, FileKind::General, "File was written by a properties output step");
    }
    let mut file = cx.files().write(path, false)?;
    file.write_all(text.as_bytes())?;
    file.close()
}

fn escape_text(text: &str, is_key: bool) -> String {
    let escape = |(offset, c)| match c {
        ' ' if is_key || offset == 0 => "\\ ".to_owned(),
        '\\' | '=' | ':' | '#' | '!' => format!("\\{c}"),
        '\t' | '\n' | '\r' => c.escape_default().to_string(),
        '\u{c}' => "\\f".to_owned(),
        _ => escape_non_ascii(c),
    };
    text.char_indices().map(escape).collect()
}

fn escape_non_ascii(c: char) -> String {
    match c {
        ' '..='~' => c.to_string(),
        _ => c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04X}")).collect(),
    }
}
