use super::requirements::analyze_scripts;
use crate::steps::prelude::*;

/// Runs a script for each row. The row's fields are its variables, and the variables that you list become fields.
#[derive(Clone, Debug, Step)]
#[step(id = "ScriptValueMod", name = "Modified JavaScript value", name_zh = "JavaScript代码", family = Scripting, icon = LuBraces, error_hop)]
pub struct JavaScript {
    /// All scripts share their variables, which keep their values from row to row.
    #[setting(xml = "jsScripts/jsScript")]
    pub scripts: Vec<Script>,
    /// The single script of a file saved before Kettle 2.5. It overrides the other scripts.
    #[setting(xml = "script", language = "javascript", hidden)]
    pub legacy_script: Code,
    /// The variables that become fields.
    #[setting(xml = "fields/field")]
    pub fields: Vec<ScriptField>,
    /// Fields are objects with methods such as `getString()` and `setValue()`.
    #[setting(label = "Compatibility mode", absent = true, new = false)]
    pub compatible: bool,
    /// The optimization level of Kettle's script engine.
    #[setting(xml = "optimizationLevel", new = "9", tuning)]
    pub optimization_level: Templated,
}

#[derive(Clone, Debug, Settings)]
pub struct Script {
    /// The name used in error messages and by `LoadScriptFromTab`.
    #[setting(xml = "jsScript_name", new = "Script 1")]
    pub name: String,
    /// When the script runs. If several scripts have the same phase, only the last one runs.
    #[setting(xml = "jsScript_type", label = "Runs", new = "0")]
    pub phase: ScriptPhase,
    /// `${NAME}` is not replaced here: call `getVariable`.
    #[setting(xml = "jsScript_script", label = "Script", language = "javascript", variables = false)]
    pub code: Code,
}

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
pub enum ScriptPhase {
    #[choice(code = "0", label = "For each row")]
    EachRow,
    #[choice(code = "1", label = "Before the first row")]
    Start,
    #[choice(code = "2", label = "After the last row")]
    End,
    #[choice(code = "-1", label = "When loaded", unknown)]
    WhenLoaded,
}

#[derive(Clone, Debug, Settings)]
pub struct ScriptField {
    /// A variable that the script declares with `var`.
    #[setting(xml = "name", required)]
    pub variable: String,
    /// The field's name, if it is not the variable's.
    #[setting(label = "Rename to")]
    pub rename: NewField,
    /// The type to which the value is converted.
    #[setting(xml = "type", label = "Type", new = "String")]
    pub kind: ValueType,
    /// The field's length.
    #[setting(absent = -1)]
    pub length: i32,
    /// The field's decimals.
    #[setting(absent = -1)]
    pub precision: i32,
    /// Overwrite the input field that has the variable's name, or otherwise the new name.
    pub replace: bool,
}

impl ScriptField {
    /// Returns the index in `row` of the input field that it replaces.
    pub fn find_replaced_index(&self, row: &Fields) -> Option<usize> {
        row.find_index(&self.variable).or_else(|| row.find_index(&self.rename)).filter(|_| self.replace)
    }
}

impl JavaScript {
    /// Returns the name and source of the script that runs in `phase`.
    pub fn find_script(&self, phase: ScriptPhase) -> Option<(&str, &str)> {
        if !self.legacy_script.is_empty() {
            return (phase == ScriptPhase::EachRow).then_some(("ScriptValue", self.legacy_script.as_str()));
        }
        let script = self.scripts.iter().rfind(|script| script.phase == phase)?;
        Some((&script.name, script.code.as_str()))
    }

    /// The text of every script that may run.
    pub fn list_sources(&self) -> Vec<&str> {
        let phase_scripts =
            [ScriptPhase::Start, ScriptPhase::EachRow, ScriptPhase::End].map(|phase| self.find_script(phase));
        let mut sources: Vec<_> = phase_scripts.into_iter().flatten().map(|(_, code)| code).collect();
        if sources.iter().any(|code| code.contains("LoadScriptFromTab")) {
            let loadable_scripts = self.scripts.iter().filter(|script| script.phase == ScriptPhase::WhenLoaded);
            sources.extend(loadable_scripts.map(|script| script.code.as_str()));
        }
        sources
    }
}

impl StepLogic for JavaScript {
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        for spec in self.fields.iter().filter(|spec| !spec.variable.is_empty()) {
            if let Some(index) = spec.find_replaced_index(row) {
                let field = row[index].clone_with_type(spec.kind).with_size(spec.length, spec.precision);
                row.set(index, Field { lazy: false, sql_timestamp: false, ..field.with_origin(cx.step) });
            } else if !spec.replace {
                let name = if spec.rename.is_empty() { spec.variable.as_str() } else { spec.rename.as_str() };
                row.push(Field::new(name, spec.kind).with_size(spec.length, spec.precision));
            }
        }
    }

    fn list_unsupported_features(&self) -> Vec<String> {
        analyze_scripts(&self.list_sources()).unsupported_features
    }

    fn list_java_classes(&self) -> Vec<String> {
        analyze_scripts(&self.list_sources()).java_classes
    }
}
