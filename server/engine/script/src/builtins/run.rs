//! Built-in functions for variables, logging, external processes and email.

use parking_lot::Mutex;
use samovar_core::error::fail;
use samovar_formats::mail::{EmailMessage, MessageStyle};
use samovar_io::network::mail::MailServer;
use samovar_io::process::{OutputStream, Program};
use samovar_runtime::VariableScope;
use samovar_shared::api::run::LogLevel;
use samovar_shared::steps::scripting::java_api::find_class;
use samovar_shared::value::{Field, TextFormat, Value, ValueType};
use samovar_shared::variables::Origin;
use serde_json::json;

use super::NullHandling::PassThrough;
use super::{Builtin, BuiltinResult, Primitive, VARIADIC, return_value};
use crate::engine::MEMORY_LIMIT;
use crate::program::serialize_value;
use crate::rhino_syntax::translate_script;
use crate::{Call, ScriptResult, conversions};

pub const FUNCTIONS: &[Builtin] = &[
    ("getVariable", (2, 2), PassThrough, |call| return_value(get_variable(call)?.unwrap_or(call.get_text(1)?))),
    ("getEnvironmentVar", (1, 1), PassThrough, |call| return_value(get_variable(call)?.unwrap_or_default())),
    ("setVariable", (3, 3), PassThrough, |call| set_variable(call, Some(&call.get_text(1)?), &call.get_text(2)?)),
    ("setEnvironmentVar", (2, 2), PassThrough, |call| set_variable(call, Some(&call.get_text(1)?), "s")),
    ("getTransformationName", (0, VARIADIC), PassThrough, |call| {
        return_value(call.execution_context.document().name())
    }),
    ("writeToLog", (1, 2), PassThrough, write_to_log),
    ("Alert", (0, VARIADIC), PassThrough, |call| print_to_log(call).and(return_value(""))),
    ("execProcess", (1, 1), PassThrough, execute_process),
    ("sendMail", (5, 5), PassThrough, send_mail),
    ("print", (0, VARIADIC), PassThrough, print_to_log),
    ("println", (0, VARIADIC), PassThrough, print_to_log),
];

pub const PRIMITIVES: &[Primitive] = &[
    ("variable", |call| return_value(get_variable(call)?)),
    ("setVariable", |call| {
        set_variable(call, call.has_argument(1).then(|| call.get_text(1)).transpose()?.as_deref(), &call.get_text(2)?)
    }),
    ("substitute", |call| {
        let text = call.get_text(0)?;
        return_value(call.variables.borrow().substitute(&text))
    }),
    ("documentName", |call| return_value(call.execution_context.document().name())),
    ("connection", |call| {
        let name = call.get_text(0)?;
        let variables = call.variables.borrow();
        let definitions = samovar_database::Definitions::read(call.execution_context.document(), &variables)?;
        let properties = definitions.find(&name).map(|found| found.connection.list_public_properties(&variables));
        return_value(serde_json::json!(properties).to_string())
    }),
    ("stepName", |call| return_value(call.execution_context.name().to_owned())),
    ("log", write_to_log),
    ("environment", |call| return_value(std::env::var(call.get_text(0)?).ok())),
    ("convert", convert_value),
    ("getLanguage", |call| return_value(call.execution_context.format_settings().get_language().to_owned())),
    ("getLineSeparator", |_| return_value(if cfg!(windows) { "\r\n" } else { "\n" })),
    ("listMembers", |call| return_value(find_class(&call.get_text(0)?).map(|class| json!(class.members).to_string()))),
    ("translateScript", |call| return_value(translate_script(&call.get_text(0)?))),
    ("serialize", |call| return_value(String::from_utf8_lossy(&serialize_value(&call.get_argument(0))?).into_owned())),
];

fn get_variable(call: &Call) -> ScriptResult<Option<String>> {
    let name = call.get_text(0)?;
    Ok(call.variables.borrow().get(&name).map(str::to_owned))
}

fn set_variable(call: &Call, value: Option<&str>, scope: &str) -> BuiltinResult {
    let name = call.get_text(0)?;
    let get_job_scope = |depth: usize| VariableScope::Jobs(depth.min(call.execution_context.get_job_depth()));
    let variable_scope = match scope {
        "s" => VariableScope::Global,
        "r" => VariableScope::AllJobs,
        "g" => get_job_scope(2),
        "p" => get_job_scope(1),
        "" => get_job_scope(0),
        _ => return Err(format!("the scope is {scope:?}, and must be \"s\", \"r\", \"g\" or \"p\"").into()),
    };
    call.execution_context.set_variable(&name, value, variable_scope)?;
    let mut variables = call.variables.borrow_mut();
    match value {
        Some(value) => variables.set(name, value, Origin::Set),
        None => variables.remove(&name),
    }
    Ok(Value::Null)
}

fn write_to_log(call: &Call) -> BuiltinResult {
    let message_index = call.arguments().len().saturating_sub(1);
    let level = match if message_index == 0 { "d".to_owned() } else { call.get_text(0)?.to_lowercase() }.as_str() {
        "e" => LogLevel::Error,
        "m" => LogLevel::Minimal,
        "b" => LogLevel::Basic,
        "l" => LogLevel::Detailed,
        "d" => LogLevel::Debug,
        "r" => LogLevel::RowLevel,
        _ => return Ok(Value::Null),
    };
    if call.has_argument(message_index) && call.execution_context.logger().is_enabled(level) {
        call.execution_context.logger().write(level, &call.get_text(message_index)?);
    }
    Ok(Value::Null)
}

fn print_to_log(call: &Call) -> BuiltinResult {
    call.execution_context
        .logger()
        .info((0..call.arguments().len()).map(|index| call.get_text(index)).collect::<ScriptResult<String>>()?);
    Ok(Value::Null)
}

/// Arguments: a value, its field's type, mask, length and precision, and the target type.
fn convert_value(call: &Call) -> BuiltinResult {
    let field = Field::new("", ValueType::from_name(&call.get_text(1)?)).with_mask(call.get_text(2)?);
    let field = field.with_size(call.get_int(3)? as i32, call.get_int(4)? as i32);
    let format = TextFormat::new(&field, call.execution_context.format_settings());
    let value = conversions::to_field_value(&call.get_argument(0), &field)?;
    Ok(match format.convert(value, ValueType::from_name(&call.get_text(5)?))? {
        Value::BigNumber(number) => number.to_string().into(),
        Value::Integer(number) => number.to_string().into(),
        value => value,
    })
}

/// Splits the command at whitespace, like Java's `Runtime.exec`. Returns the output lines joined with no separator.
fn execute_process(call: &Call) -> BuiltinResult {
    let command = call.get_text_or(0, "")?;
    let mut words = command.split_ascii_whitespace().map(str::to_owned);
    let program = Program::new(words.next().ok_or_else(|| "the command is empty".to_owned())?);
    let arguments = words.collect::<Vec<_>>();
    let output = Mutex::new(String::new());
    let on_line = |stream: OutputStream, line: &str| {
        let mut output = output.lock();
        if stream == OutputStream::Stdout {
            output.push_str(line);
        }
        if output.len() > MEMORY_LIMIT / 4 {
            fail!(ResourceLimit, "the program's output is too long");
        }
        Ok(())
    };
    call.runtime.block_on(call.execution_context.io().processes().run_program(
        &program,
        &arguments,
        &call.stop_token,
        &on_line,
    ))?;
    return_value(output.into_inner())
}

/// Arguments: the SMTP host, which may end in `:port`, the sender, the recipients, the subject and the body.
fn send_mail(call: &Call) -> BuiltinResult {
    let host_and_port = call.get_text(0)?;
    let (host, port) =
        host_and_port.split_once(':').filter(|(_, port)| !port.contains(':')).unwrap_or((&host_and_port, ""));
    let sender = call.get_text(1)?;
    let to = call.get_text(2)?;
    let subject = call.get_text_or(3, "")?;
    let text = call.get_text_or(4, "")?;
    let mail =
        EmailMessage { sender, to, subject, text, ..EmailMessage::default() }.build_message(&MessageStyle::default())?;
    let server = MailServer::new(host, port, None, None)?;
    call.runtime.block_on(server.send_mail(call.execution_context.io().network(), &mail, &call.stop_token))?;
    Ok(Value::Null)
}
