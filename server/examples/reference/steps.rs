//! The pages of steps and job entries, from their declarations.

use std::path::Path;

use samovar_shared::diff::escape_markdown;
use samovar_shared::settings::{ChoiceOption, Setting, SettingKind};
use samovar_shared::steps::{self, Family, StepType};
use samovar_shared::xml::join_path;

use crate::markdown::build_anchor;

pub fn write_pages(output_directory: &Path) -> std::io::Result<()> {
    std::fs::create_dir_all(output_directory)?;
    let families = Family::ALL
        .map(|family| (family.name(), steps::list_step_types().filter(|step| step.family == family).collect()));
    let pages: Vec<(&str, Vec<&StepType>)> =
        families.into_iter().chain([("Job entries", samovar_shared::entries::list_entry_types().collect())]).collect();

    let mut index = "# Steps and job entries\n\n`make docs` writes these pages from the declarations. A step of any other type opens, compares and saves, but does not run.\n".to_owned();
    for (title, mut types) in pages.into_iter().filter(|(_, types)| !types.is_empty()) {
        types.sort_by_key(|step_type| step_type.name.to_lowercase());
        let file = format!("{}.md", build_anchor(title));
        let links: Vec<String> = types
            .iter()
            .map(|step_type| format!("[{}]({file}#{})", step_type.name, build_anchor(step_type.name)))
            .collect();
        index += &format!("\n**{title}:** {}\n", links.join(", "));
        let page = format!(
            "# {title}\n\nTags are relative to `<step>` or `<entry>`, and column tags to their row. The default is the value in a new step.\n"
        );
        std::fs::write(
            output_directory.join(file),
            types.into_iter().map(render_section).fold(page, |page, section| page + &section),
        )?;
    }
    std::fs::write(output_directory.join("README.md"), index)
}

fn render_section(step_type: &StepType) -> String {
    let chinese_name = if step_type.name_zh.is_empty() { String::new() } else { format!(" ({})", step_type.name_zh) };
    let error_hop_note = if step_type.has_error_hop { " It can send rejected rows to an error hop." } else { "" };
    let mut text = format!(
        "\n## {}\n\n`{}`{chinese_name}. {}{error_hop_note}\n",
        step_type.name,
        step_type.ids.join("`, `"),
        step_type.help
    );
    let rows = render_rows(step_type.settings, "", "");
    if !rows.is_empty() {
        text += &format!("\n| Setting | Tag | Default | Description |\n|---|---|---|---|\n{rows}");
    }
    text
}

fn render_rows(table: &[Setting], indent: &str, base_path: &str) -> String {
    let mut text = String::new();
    for setting in table.iter().filter(|setting| !setting.inert && (!setting.hidden || setting.unsupported)) {
        let path = join_path(base_path, setting.xml);
        if let SettingKind::Group(members) = setting.kind {
            text += &render_rows(members, indent, &path);
        } else if !setting.label.is_empty() {
            let default = if setting.is_value() {
                escape_markdown(&setting.get_initial_text().replace('\n', " "))
            } else {
                String::new()
            };
            text += &format!(
                "| {indent}{} | `{path}` | {default} | {} |\n",
                escape_markdown(setting.label),
                describe_setting(setting)
            );
            if matches!(setting.kind, SettingKind::Grid(..)) {
                text += &render_rows(setting.get_members(), &format!("{indent}· "), "");
            }
        }
    }
    text
}

/// Returns the code of `option`, followed by its label unless the two differ only in letter case and punctuation.
fn format_choice(option: &ChoiceOption) -> String {
    let normalize = |text: &str| text.to_lowercase().replace(|character: char| !character.is_alphanumeric(), "");
    if option.label.is_empty() || normalize(option.label) == normalize(option.code) {
        format!("`{}`", option.code)
    } else {
        format!("`{}` ({})", option.code, option.label)
    }
}

fn describe_setting(setting: &Setting) -> String {
    let mut sentences = vec![setting.help.replace('|', "\\|")];
    if let SettingKind::Choice(choices) = setting.kind {
        let list_codes = |unsupported| {
            choices
                .options
                .iter()
                .filter(|option| option.unsupported == unsupported)
                .map(format_choice)
                .collect::<Vec<_>>()
        };
        let lists = [("One of", list_codes(false)), ("Not supported:", list_codes(true))]
            .into_iter()
            .filter(|(_, codes)| !codes.is_empty());
        sentences.extend(lists.map(|(prefix, codes)| format!("{prefix} {}.", codes.join(", ").replace('|', "\\|"))));
    }
    let notes = [
        (setting.variables, "Supports variables."),
        (setting.tuning, "No effect in Samovar."),
        (setting.unsupported, "Not supported."),
    ];
    sentences.extend(notes.into_iter().filter(|(applies, _)| *applies).map(|(_, note)| note.into()));
    sentences.join(" ").trim().into()
}
