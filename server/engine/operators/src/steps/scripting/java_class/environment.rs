//! The callbacks through which a user's class converts values, and uses variables and connections.

use samovar_core::error::StepResult;
use samovar_database::{ConnectionConfig, Definitions};
use samovar_jvm::jdbc::ColumnDescription;
use samovar_jvm::user_class::{read_field, write_fields};
use samovar_jvm::{Decoder, Encoder};
use samovar_runtime::{ExecutionContext, VariableScope};
use samovar_shared::value::{TextFormat, Value};
use samovar_shared::variables::{Origin, Variables};

/// Replies, for each value, with whether it converts, and with the result or the error message.
pub fn convert_values(arguments: &mut Decoder, reply: &mut Encoder, cx: &ExecutionContext) -> StepResult {
    let format = TextFormat::new(&read_field(arguments)?, cx.format_settings());
    let target_type = arguments.read_type()?;
    for _ in 0..arguments.read_count()? {
        match format.convert(arguments.read_value()?, target_type) {
            Ok(value) => reply.write_bool(true).write_value(&value),
            Err(error) => reply.write_bool(false).write_value(&Value::String(error.to_string().into())),
        };
    }
    Ok(())
}

/// Returns the step's variables with the assignments that the class has made.
fn read_variables(arguments: &mut Decoder, cx: &ExecutionContext) -> StepResult<Variables> {
    let mut variables = cx.variables().clone();
    for _ in 0..arguments.read_count()? {
        let name = arguments.read_string()?;
        match arguments.read_value()?.as_str() {
            Some(value) => variables.set(name, value, Origin::Set),
            None => variables.remove(&name),
        }
    }
    Ok(variables)
}

pub fn substitute_variables(arguments: &mut Decoder, reply: &mut Encoder, cx: &ExecutionContext) -> StepResult {
    let variables = read_variables(arguments, cx)?;
    reply.write_str(&variables.substitute(&arguments.read_string()?));
    Ok(())
}

pub fn set_job_variable(arguments: &mut Decoder, cx: &ExecutionContext) -> StepResult {
    let scope = VariableScope::Jobs(arguments.read_count()?);
    cx.set_variable(&arguments.read_string()?, arguments.read_value()?.as_str(), scope)
}

pub fn find_connection(arguments: &mut Decoder, reply: &mut Encoder, cx: &ExecutionContext) -> StepResult {
    let definitions = Definitions::read(cx.document(), cx.variables())?;
    let definition = definitions.find(&arguments.read_string()?);
    reply.write_bool(definition.is_some());
    if let Some(definition) = definition {
        definition.connection.list_public_properties(cx.variables()).iter().for_each(|text| _ = reply.write_str(text));
    }
    Ok(())
}

fn load_connection(name: &str, variables: &Variables, cx: &ExecutionContext) -> StepResult<ConnectionConfig> {
    let definition = Definitions::read(cx.document(), variables)?.get_by_name(name)?;
    ConnectionConfig::new(&definition, variables, cx.io(), cx.logger())
}

pub fn resolve_connection(arguments: &mut Decoder, reply: &mut Encoder, cx: &ExecutionContext) -> StepResult {
    let variables = read_variables(arguments, cx)?;
    let config = load_connection(&arguments.read_string()?, &variables, cx)?;
    let connection = config.build_user_connection(cx.jvm().installation())?;
    reply.write_str(&connection.driver_class).write_str(connection.url).write_properties(&connection.properties);
    reply.write_count(connection.connect_statements.len());
    connection.connect_statements.iter().for_each(|sql| _ = reply.write_str(sql));
    Ok(())
}

pub fn map_columns(arguments: &mut Decoder, reply: &mut Encoder, cx: &ExecutionContext) -> StepResult {
    let variables = read_variables(arguments, cx)?;
    let config = load_connection(&arguments.read_string()?, &variables, cx)?;
    let layout = config.map_user_columns(&arguments.read_list(ColumnDescription::read)?, &variables);
    write_fields(reply, &layout.fields);
    layout.getters.iter().for_each(|getter| _ = reply.write_u8(*getter as u8));
    Ok(())
}
