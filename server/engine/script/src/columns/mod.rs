//! Compiles a stateless per-row script to column kernels. Entry point: [`compile_script`].
//!
//! The script must be in the subset that `syntax` parses. Lowering tracks each variable's register along every path,
//! and fails if a variable or an output may still hold its value from the previous row.
//!
//! Invariant: a compiled script has no side effect, and each of its rows is independent of all others. Any subset of the
//! rows can therefore run on QuickJS instead, with the same results.

mod functions;
mod lowering;
mod methods;
mod operators;
mod patterns;
mod syntax;
mod values;

use lowering::Lowering;
use samovar_compute::expression::columnar::{self, ColumnProgram};
use samovar_shared::value::{Field, FormatSettings, ValueType};
use samovar_shared::variables::Variables;

/// The limit on the estimated size of one row's results. QuickJS sends larger results in smaller batches.
const MAX_OUTPUT_SIZE: usize = 16 << 10;

/// Globals that the files in `js` or the operator use, which a field or a variable would replace.
const RUNTIME_GLOBALS: &str = "Array BigInt Boolean Date Error Function Infinity JSON Map Math NaN Number Object Packages \
    Proxy RangeError Reflect RegExp Set String Symbol TypeError __proto__ __samovar arguments eval globalThis row \
    undefined";

/// Returns a program with a column for each of `outputs`, and a last Boolean column that is false for skipped rows.
///
/// `inputs` are the fields that are bound to variables, with their column indexes. `outputs` are variable names with
/// their field types. Returns `None` if the script must run on QuickJS or Rhino.
pub fn compile_script(
    source: &str,
    inputs: &[(usize, &Field)],
    outputs: &[(&str, ValueType)],
    run_variables: &Variables,
    format_settings: &FormatSettings,
) -> Option<ColumnProgram> {
    if !columnar::is_enabled() || crate::rhino::is_forced() {
        return None;
    }
    let script = syntax::parse_script(source)?;
    let mut bound_names = script.assigned_names;
    bound_names.extend(inputs.iter().map(|(_, field)| field.name.as_str()));
    if RUNTIME_GLOBALS.split(' ').any(|name| bound_names.contains(name))
        || inputs.iter().any(|(_, field)| field.name == lowering::STATUS_VARIABLE)
    {
        return None;
    }
    let mut lowering = Lowering::new(bound_names, inputs, run_variables, format_settings);
    lowering.lower_statements(&script.statements)?;
    let mut columns = Vec::new();
    let mut output_size = 0_usize;
    for (name, kind) in outputs {
        let value = *lowering.variables.get(name)?;
        output_size = output_size.saturating_add(if *kind == ValueType::String { value.size } else { 0 });
        columns.push(values::convert_to_field(&mut lowering.builder, value, *kind)?);
    }
    columns.push(lowering.lower_status()?);
    lowering.builder.finish(columns).filter(|_| output_size <= MAX_OUTPUT_SIZE)
}

/// Returns whether `source` has no statement.
pub fn is_blank_script(source: &str) -> bool {
    syntax::parse_script(source).is_some_and(|script| script.statements.is_empty() && script.assigned_names.is_empty())
}
