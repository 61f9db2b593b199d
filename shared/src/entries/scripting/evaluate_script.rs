use crate::steps::prelude::*;
use crate::steps::scripting::requirements::analyze_scripts;

/// Runs JavaScript, and succeeds if its last value is true.
#[derive(Clone, Debug, Step)]
#[step(entry, id = "EVAL", name = "JavaScript", name_zh = "JavaScript", family = Scripting, icon = LuBraces)]
pub struct EvaluateScript {
    /// The script. It can read `parent_job.getVariable("NAME")`, `previous_result`, `rows`, `errors` and `exit_status`.
    #[setting(language = "javascript", variables = false, new = "true;")]
    pub script: Code,
}

impl StepLogic for EvaluateScript {
    fn list_unsupported_features(&self) -> Vec<String> {
        analyze_scripts(&[self.script.as_str()]).unsupported_features
    }

    fn list_java_classes(&self) -> Vec<String> {
        analyze_scripts(&[self.script.as_str()]).java_classes
    }
}
