//! Settings that the XML, JSON and HTTP steps share.

use crate::steps::common::files::{FileAttributeFields, FileEntry};
use crate::steps::prelude::*;

/// The document source of JSON input and Get data from XML. Each step declares the source field itself.
#[derive(Clone, Debug, Settings)]
pub struct DocumentSource {
    /// Read each document from a field of the input rows, not from the listed files.
    #[setting(xml = "IsInFields", label = "Read from a field")]
    pub from_field: bool,
    /// The files to read.
    #[setting(xml = "file/name", parallel, when = "!from_field")]
    pub files: Vec<FileEntry>,
    /// The field contains the name of a file.
    #[setting(xml = "IsAFile", label = "The field names a file", when = "from_field")]
    pub field_is_file: bool,
    /// The field contains a URL to fetch.
    #[setting(xml = "readurl", label = "The field is a URL", when = "from_field & !field_is_file")]
    pub field_is_url: bool,
}

/// The other settings shared by JSON input and Get data from XML.
#[derive(Clone, Debug, Settings)]
pub struct DocumentOptions {
    /// Skip an empty file instead of failing.
    #[setting(xml = "IsIgnoreEmptyFile", label = "Ignore empty files")]
    pub ignore_empty_files: bool,
    /// Output no rows instead of failing when no file matches.
    #[setting(xml = "doNotFailIfNoFile", label = "Allow no files", new = true)]
    pub allow_no_files: bool,
    /// The maximum number of rows to read. 0 means no limit.
    pub limit: i64,
    /// Add the files to the result files.
    #[setting(xml = "addresultfile", label = "Add to result files")]
    pub add_to_result: bool,

    /// Add a field that contains the file's path.
    #[setting(section = "Added fields", xml = "include", label = "Include the file name")]
    pub include_filename: bool,
    /// The output field for the file path.
    #[setting(xml = "include_field", label = "File name field", variables, when = "include_filename", required)]
    pub filename_field: NewField,
    /// Add a field that numbers the rows, over all documents.
    #[setting(xml = "rownum", label = "Include the row number")]
    pub include_row_number: bool,
    /// The output field for the row number.
    #[setting(xml = "rownum_field", variables, when = "include_row_number", required)]
    pub row_number_field: NewField,
    pub file_attributes: FileAttributeFields,
}

impl DocumentOptions {
    pub fn append_fields(&self, row: &mut Fields, variables: &Variables) {
        if self.include_filename {
            row.push(Field::new(self.filename_field.resolve(variables), ValueType::String).with_size(250, -1));
        }
        if self.include_row_number {
            row.push(Field::new(self.row_number_field.resolve(variables), ValueType::Integer).with_size(10, 0));
        }
        self.file_attributes.append_fields(row, variables);
    }
}

/// Builds the output field of a reader. The type defaults to String.
pub fn build_input_field(format: &FieldFormat, name: &str) -> Field {
    FieldFormat { kind: format.kind.or(ValueType::String), ..format.clone() }.build_field(name)
}

/// The suffixes that a writer appends to its file name.
#[derive(Clone, Debug, Settings)]
pub struct FileNameSuffixes {
    /// Add the number of the step's copy, as in `_0`.
    #[setting(xml = "file/split", label = "Add the copy number")]
    pub copy_number: bool,
    /// Add the date, as in `_20240131`.
    #[setting(xml = "file/add_date", label = "Add the date")]
    pub date: bool,
    /// Add the time, as in `_235959`.
    #[setting(xml = "file/add_time", label = "Add the time")]
    pub time: bool,
}

/// The file naming of writers that can also split their output.
#[derive(Clone, Debug, Settings)]
pub struct SplitFileNaming {
    pub parts: FileNameSuffixes,
    /// Add the date and time in a custom format, instead.
    #[setting(xml = "file/SpecifyFormat", label = "Specify date time format")]
    pub has_mask: bool,
    /// The date mask, such as `_yyyy-MM`.
    #[setting(xml = "file/date_time_format", label = "Date format", when = "has_mask")]
    pub mask: Mask,
    /// Start a new, numbered file after this many rows. 0 means never.
    #[setting(xml = "file/splitevery")]
    pub split_every: i32,
    /// Do not create or truncate the file until the first row arrives.
    #[setting(xml = "file/do_not_open_newfile_init", label = "Do not create file at start")]
    pub defer_creation: bool,
}

/// A field that is written as XML.
#[derive(Clone, Debug, Settings)]
pub struct XmlValue {
    /// The field to write.
    #[setting(xml = "name", required)]
    pub field: InputField,
    /// The name of its element or attribute. Default: the field's name.
    #[setting(label = "Name in XML")]
    pub element: String,
    pub format: FieldFormat,
    /// The text to write for a null value.
    #[setting(xml = "nullif")]
    pub null_text: String,
}

impl XmlValue {
    pub fn get_xml_name(&self) -> &str {
        if self.element.is_empty() { &self.field } else { &self.element }
    }
}

/// Reports a name that XML does not allow.
pub fn check_xml_name(cx: &mut CheckContext<'_>, path: &str, name: &str) {
    if !name.is_empty() && !crate::xml::is_valid_name(name) {
        cx.report_error("unknown-value", path, format!("{name:?} cannot be the name of an XML element or attribute"));
    }
}

/// The request URL of the HTTP steps.
#[derive(Clone, Debug, Settings)]
pub struct UrlSettings {
    /// The URL to request, once for each input row.
    #[setting(label = "URL", when = "!url_in_field", required)]
    pub url: Templated,
    /// Read the URL from a field.
    #[setting(xml = "urlInField", label = "URL from a field")]
    pub url_in_field: bool,
    /// The field that contains the URL.
    #[setting(xml = "urlField", label = "URL field", variables, when = "url_in_field", required)]
    pub url_field: InputField,
}

#[derive(Clone, Debug, Settings)]
pub struct ResponseFields {
    /// The output field for the response's body.
    #[setting(xml = "result/name", label = "Body field", new = "result", variables)]
    pub body: NewField,
    /// The output field for the status code.
    #[setting(xml = "result/code", label = "Status field", variables)]
    pub status: NewField,
    /// The output field for the response time: the milliseconds until the response started.
    #[setting(xml = "result/response_time", label = "Response time field", variables)]
    pub time: NewField,
    /// The output field for the response headers, as a JSON object.
    #[setting(xml = "result/response_header", label = "Headers field", variables)]
    pub headers: NewField,
}

impl ResponseFields {
    /// Returns the field names for the body, status, time and headers. An empty name means no field.
    pub fn resolve_names(&self, variables: &Variables) -> [String; 4] {
        [&self.body, &self.status, &self.time, &self.headers].map(|name| name.resolve(variables))
    }

    pub fn append_fields(&self, row: &mut Fields, variables: &Variables) {
        let kinds = [ValueType::String, ValueType::Integer, ValueType::Integer, ValueType::String];
        let named_fields = self.resolve_names(variables).into_iter().zip(kinds).filter(|(name, _)| !name.is_empty());
        row.extend(named_fields.map(|(name, kind)| Field::new(name, kind)));
    }
}

#[derive(Clone, Debug, Settings)]
pub struct HttpAccessSettings {
    /// The user name for basic authentication.
    #[setting(xml = "httpLogin", label = "User name")]
    pub user_name: Templated,
    /// The password for authentication.
    #[setting(xml = "httpPassword")]
    pub password: Password,
    /// The host of an HTTP proxy.
    #[setting(xml = "proxyHost")]
    pub proxy_host: Templated,
    /// The proxy port. Default: 8080.
    #[setting(xml = "proxyPort", when = "proxy_host", integer)]
    pub proxy_port: Templated,
}

#[derive(Clone, Debug, Settings)]
pub struct Timeouts {
    /// The connection timeout in milliseconds. Empty, 0 or -1 means no limit.
    #[setting(xml = "connectionTimeout", label = "Connection timeout", new = "10000")]
    pub connect: Templated,
    /// The socket read timeout in milliseconds. Empty, 0 or -1 means no limit.
    #[setting(xml = "socketTimeout", label = "Socket timeout", new = "10000")]
    pub read: Templated,
    /// The milliseconds after which Kettle closes an idle connection.
    #[setting(xml = "closeIdleConnectionsTime", label = "Connection close wait time", new = "-1", tuning)]
    pub idle: Templated,
}

/// A parameter or header of HTTP client and HTTP post.
#[derive(Clone, Debug, Settings)]
pub struct Parameter {
    /// The field that contains the value.
    #[setting(xml = "name", required)]
    pub field: InputField,
    /// The name of the parameter or header.
    #[setting(xml = "parameter")]
    pub name: Templated,
}
