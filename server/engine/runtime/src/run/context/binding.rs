//! Resolves the settings of a step or entry against its run: output fields, numbers, formats and encodings.

use std::str::FromStr;
use std::sync::Arc;

use samovar_core::error::StepResult;
use samovar_shared::error::{ErrorCode, Failure};
use samovar_shared::steps::StepLogic;
use samovar_shared::value::{Charset, Fields, TextFormat};

use crate::run::context::ExecutionContext;
use crate::run::step::StepContext;

impl StepContext {
    /// Returns the declared output fields of `step` for the main input `input`.
    pub fn build_output_fields(&self, step: &dyn StepLogic, input: &Fields) -> Arc<Fields> {
        Arc::new(step.build_output_fields(self.name(), input, &[], self.variables()))
    }
}

impl ExecutionContext {
    pub fn build_text_formats(&self, fields: &Fields) -> Vec<TextFormat> {
        fields.iter().map(|field| TextFormat::new(field, self.format_settings())).collect()
    }

    /// Substitutes variables in `text` and parses it as an integer. `label` is the setting's name on the form.
    pub fn parse_integer_setting<N: FromStr>(&self, label: &str, text: &str) -> StepResult<N> {
        let text = self.substitute(text);
        match text.trim().parse() {
            Ok(number) => Ok(number),
            Err(_) => {
                let message = format!("{label}: {text:?} is not an integer in the allowed range");
                Err(Failure::new(ErrorCode::InvalidSetting, message).with_value(&text).into())
            }
        }
    }

    /// Returns the encoding that `setting` names, or the run's default if it is empty.
    pub fn resolve_charset(&self, setting: &str) -> StepResult<Charset> {
        let name = self.substitute(setting);
        Ok(Charset::from_name(if name.is_empty() {
            self.variables().get("file.encoding").unwrap_or("")
        } else {
            &name
        })?)
    }
}
