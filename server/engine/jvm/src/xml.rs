//! Transforms and validates XML with JAXP. The client of Java's `XmlService`. Entry point: [`open_xml_channel`].
//!
//! Java opens no file itself: it resolves, reads and writes them through [`Callback`]s.

use std::borrow::Cow;

use samovar_core::log::Logger;
use samovar_shared::value::Value;

use crate::{Channel, Decoder, Encoder, JavaError, JavaResult, Jvm, Library};

#[derive(Clone, Copy)]
pub enum XmlOperation<'a> {
    Transform {
        uses_saxon: bool,
        /// Whether a stylesheet may call Java and write files of its own.
        allows_extensions: bool,
        /// Whether the result goes to [`Callback::WriteOutput`], and not into the response.
        streams_output: bool,
        output_properties: &'a [(String, String)],
    },
    ValidateSchema {
        allows_external_entities: bool,
    },
    ValidateDtd,
}

pub enum XmlSource<'a> {
    /// The document names its own schema or DTD.
    None,
    Text(Cow<'a, str>),
    /// A name for [`Callback::ResolveFile`].
    File(Cow<'a, str>),
}

pub struct XmlTask<'a> {
    pub document: XmlSource<'a>,
    /// The stylesheet, schema or DTD.
    pub definition: XmlSource<'a>,
    pub parameters: Vec<(&'a str, Value<'a>)>,
}

/// The output of a transformation or empty text, or else the reason why the document or its definition is invalid.
pub type XmlResult = Result<String, String>;

/// In the order of Java's `HostFiles.Callback`.
#[derive(Clone, Copy)]
pub enum Callback {
    /// Takes the URL of a file or empty text, and a reference in that file. Returns the URL of the referenced file.
    ResolveFile,
    /// Takes a stream ID and a URL. Returns the next bytes, and whether they are the last.
    ReadFile,
    /// Takes the ID of a stream that was not read to its end.
    CloseFile,
    WriteOutput,
}

impl Callback {
    pub fn read(input: &mut Decoder) -> JavaResult<Self> {
        let callbacks = [Self::ResolveFile, Self::ReadFile, Self::CloseFile, Self::WriteOutput];
        callbacks.get(usize::from(input.read_u8()?)).copied().ok_or(JavaError::Protocol("unknown callback"))
    }
}

/// Returns a channel that applies `operation` to the tasks of each [`build_request`].
pub async fn open_xml_channel(jvm: &Jvm, logger: Logger, operation: XmlOperation<'_>) -> JavaResult<Channel> {
    let mut settings = Encoder::new();
    match operation {
        XmlOperation::Transform { uses_saxon, allows_extensions, streams_output, output_properties } => {
            jvm.installation().require(uses_saxon.then_some(Library::SAXON).as_slice())?;
            settings.write_u8(0).write_bool(uses_saxon).write_bool(allows_extensions).write_bool(streams_output);
            settings.write_properties(output_properties)
        }
        XmlOperation::ValidateSchema { allows_external_entities } => {
            settings.write_u8(1).write_bool(allows_external_entities)
        }
        XmlOperation::ValidateDtd => settings.write_u8(2),
    };
    let mut channel = jvm.open_channel("samovar.xml.XmlService", logger)?;
    channel.call(settings).await?;
    Ok(channel)
}

pub fn build_request(tasks: &[XmlTask]) -> Encoder {
    let mut request = Encoder::new();
    request.write_count(tasks.len());
    for task in tasks {
        for source in [&task.document, &task.definition] {
            match source {
                XmlSource::None => request.write_u8(0).write_str(""),
                XmlSource::Text(text) => request.write_u8(1).write_str(text),
                XmlSource::File(name) => request.write_u8(2).write_str(name),
            };
        }
        request.write_count(task.parameters.len());
        task.parameters.iter().for_each(|(name, value)| _ = request.write_str(name).write_value(value));
    }
    request
}

/// Returns the result of each task.
pub fn read_results(response: &mut Decoder) -> JavaResult<Vec<XmlResult>> {
    response
        .read_list(|input| Ok(if input.read_bool()? { Ok(input.read_string()?) } else { Err(input.read_string()?) }))
}
