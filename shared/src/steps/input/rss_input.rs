use crate::steps::common::formats::build_input_field;
use crate::steps::prelude::*;

/// Outputs a row for each item of RSS or Atom feeds.
#[derive(Clone, Debug, Step)]
#[step(id = "RssInput", name = "RSS input", name_zh = "RSS 输入", family = Input, icon = LuRss)]
#[step(input = Optional, error_hop)]
pub struct RssInput {
    /// The URLs of the feeds, or the names of files.
    #[setting(xml = "urls/url", label = "URLs", item_label = "URL", when = "!url_in_field")]
    pub urls: Vec<Templated>,
    /// Read the URL from a field of each input row.
    #[setting(label = "URL from a field")]
    pub url_in_field: bool,
    /// The field that contains the URL.
    #[setting(xml = "url_field_name", label = "Source field", when = "url_in_field", required)]
    pub source_field: InputField,
    /// The values to read from each item.
    #[setting(xml = "fields/field")]
    pub fields: Vec<RssField>,
    /// Read only the items published after the start of this day, written as `2024-01-31`.
    pub read_from: Templated,
    /// The maximum number of rows to read. 0 means no limit.
    pub limit: i64,

    /// Add the feed's URL to each row.
    #[setting(section = "Added fields", xml = "include_url", label = "Add the URL")]
    pub add_url: bool,
    /// The output field for the URL.
    #[setting(xml = "url_Field", label = "URL field", when = "add_url", variables, required)]
    pub url_field: NewField,
    /// Add a field that numbers the rows, over all feeds.
    #[setting(xml = "rownum")]
    pub add_row_number: bool,
    /// The output field for the row number.
    #[setting(xml = "rownum_field", when = "add_row_number", variables, required)]
    pub row_number_field: NewField,
}

#[derive(Clone, Debug, Settings)]
pub struct RssField {
    pub spec: FieldSpec,
    /// The part of the item.
    pub column: ItemPart,
    /// If the value is empty, repeat the value of the previous row.
    #[setting(absent = true, unknown = true, new = false)]
    pub repeat: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Choice)]
pub enum ItemPart {
    #[choice(code = "title")]
    Title,
    #[choice(code = "link")]
    Link,
    #[choice(code = "descriptiontext", label = "Description as text")]
    DescriptionText,
    #[choice(code = "descriptionhtml", label = "Description as HTML")]
    DescriptionHtml,
    #[choice(code = "comments")]
    Comments,
    #[choice(code = "guid", label = "GUID")]
    Guid,
    #[choice(code = "pubdate")]
    PublicationDate,
}

impl StepLogic for RssInput {
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        if !self.url_in_field {
            cx.clear_fields(row);
        }
        let variables = cx.variables;
        row.extend(
            self.fields.iter().map(|field| build_input_field(&field.spec.format, &field.spec.name.resolve(variables))),
        );
        if self.add_url {
            row.push(Field::new(self.url_field.resolve(variables), ValueType::String).with_size(100, -1));
        }
        if self.add_row_number {
            row.push(Field::new(self.row_number_field.resolve(variables), ValueType::Integer).with_size(10, 0));
        }
    }
}
