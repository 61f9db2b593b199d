//! The protocol of the User defined Java class step. Entry point: [`compile_classes`].
//!
//! A channel first compiles the step's classes, and then runs one copy of the step through each [`Phase`], during which
//! the Kettle API in `java/src/org/pentaho` makes [`Callback`]s.

use samovar_core::log::Logger;
use samovar_shared::api::java::CompileError;
use samovar_shared::steps::scripting::java_class::{Class, ClassRole};
use samovar_shared::steps::scripting::java_imports::split_imports;
use samovar_shared::value::{Field, Fields, Trim};

use crate::{Channel, Decoder, Encoder, JavaError, JavaResult, Jvm, Library};

const COMPILE_OPERATION: u8 = 0;

/// The response to each is the reason for the step's failure or an empty string, the number of the input row that
/// the class was processing or 0, and whether to stop the run.
#[derive(Clone, Copy)]
pub enum Phase {
    /// Takes the step's settings, and calls `init`.
    Initialize = 1,
    /// Calls `processRow` until it returns false.
    Process = 2,
    Dispose = 3,
}

/// In the order of Java's `Host.Callback`.
#[derive(Clone, Copy)]
pub enum Callback {
    /// Returns the next batch of an input stream.
    ReadRows,
    /// Returns the fields of an input stream.
    ResolveFields,
    /// Returns the hop to a named step.
    FindTarget,
    /// Delivers counters, output rows and error rows.
    WriteRows,
    /// Converts values of a field to another type.
    Convert,
    /// Expands the variables in a text.
    Substitute,
    SetJobVariable,
    /// Returns the name, type, host, port, database, user and URL of a connection, if it is defined.
    FindConnection,
    /// Returns the driver class, URL, properties and initial SQL of a connection.
    ResolveConnection,
    /// Returns the fields and getters for the columns of a result.
    MapColumns,
    AddResultFile,
    /// Runs a transformation or job to its end, and returns its result.
    RunDocument,
}

impl Callback {
    const ALL: [Self; 12] = [
        Self::ReadRows,
        Self::ResolveFields,
        Self::FindTarget,
        Self::WriteRows,
        Self::Convert,
        Self::Substitute,
        Self::SetJobVariable,
        Self::FindConnection,
        Self::ResolveConnection,
        Self::MapColumns,
        Self::AddResultFile,
        Self::RunDocument,
    ];

    pub fn read(input: &mut Decoder) -> JavaResult<Self> {
        Self::ALL.get(usize::from(input.read_u8()?)).copied().ok_or(JavaError::Protocol("unknown callback"))
    }
}

/// Returns a channel that is ready for [`Phase::Initialize`], or the first compile error.
///
/// The compiler may run the static initializers of the classes that it loads.
pub async fn compile_classes(
    jvm: &Jvm,
    logger: Logger,
    classes: &[Class],
) -> JavaResult<Result<Channel, CompileError>> {
    jvm.installation().require(&[Library::JANINO])?;
    // Kettle compiles helper classes first, each group in the order of its names.
    let mut classes: Vec<&Class> = classes.iter().collect();
    classes.sort_by_key(|class| (class.role == ClassRole::Step, &class.name));
    let mut request = Encoder::new();
    request.write_u8(COMPILE_OPERATION).write_count(classes.len());
    for class in &classes {
        let (imports, members) = split_imports(&class.source);
        request.write_str(&class.name).write_str(&imports).write_str(members);
        request.write_bool(class.role == ClassRole::Step);
    }
    let mut channel = jvm.open_channel("samovar.userclass.UserClassService", logger)?;
    let mut response = channel.call(request).await?;
    if !response.read_bool()? {
        return Ok(Ok(channel));
    }
    let class_name = response.read_string()?;
    // The generated constructor follows the source, so a missing brace is reported after the last line.
    let line_count =
        classes.iter().find(|class| class.name == class_name).map_or(0, |class| class.source.lines().count());
    let line = Some(response.read_count()?.min(line_count)).filter(|line| *line > 0);
    Ok(Err(CompileError { class_name, line, message: response.read_string()? }))
}

/// Writes the input of Java's `FieldMetadata.readFields`. Java receives converted values, so no field is lazy.
pub fn write_fields(output: &mut Encoder, fields: &Fields) {
    output.write_count(fields.len());
    for field in fields.iter() {
        output.write_str(&field.name).write_type(field.kind).write_i32(field.length).write_i32(field.precision);
        output.write_u8(field.trim as u8).write_str(&field.mask);
        output.write_str(&field.decimal_symbol).write_str(&field.grouping_symbol).write_str(&field.currency_symbol);
        output.write_str(&field.origin).write_str(&field.comments);
        output.write_str(&serde_json::to_string(field).expect("a field is plain data"));
        output.write_bool(field.padded).write_bool(field.sql_timestamp);
    }
}

/// Reads the output of Java's `FieldMetadata.write`.
pub fn read_field(input: &mut Decoder) -> JavaResult<Field> {
    let name = input.read_string()?;
    let kind = input.read_type()?;
    let field = Field {
        name,
        kind,
        length: input.read_i32()?,
        precision: input.read_i32()?,
        trim: Trim::ALL.get(usize::from(input.read_u8()?)).copied().unwrap_or_default(),
        mask: input.read_string()?,
        decimal_symbol: input.read_string()?,
        grouping_symbol: input.read_string()?,
        currency_symbol: input.read_string()?,
        origin: input.read_string()?,
        comments: input.read_string()?,
        lazy: false,
        // A field that Java code created has no serialization.
        ..serde_json::from_str(&input.read_string()?).unwrap_or_else(|_| Field::new("", kind))
    };
    let sql_timestamp = field.sql_timestamp;
    Ok(field.with_sql_timestamp(sql_timestamp))
}
