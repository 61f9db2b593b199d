use samovar_shared::document::{Document, Edit, Point};
use samovar_shared::preview::resources::list_external_resources;
use samovar_shared::settings::{SettingKind, SettingRef};
use samovar_shared::steps::{self, StepType};
use samovar_shared::variables::Variables;

use crate::files::{build_ktr, build_ktr_with, parse_document};

fn list_resources(document: &Document) -> Vec<String> {
    let resources = list_external_resources(document, &Variables::new(), &|_| None);
    resources.iter().map(|resource| format!("{}: {}", resource.kind.get_label(), resource.name)).collect()
}

/// A file with one step of `step_type`, in which every flag is `flag_value`, every grid has a row and every text is set.
fn build_filled_document(step_type: &StepType, flag_value: bool) -> Document {
    let add_step = Edit::AddStep { xml: step_type.build_new_xml(), position: Point::default() };
    let mut document = Document::new(step_type.kind, "test").apply(&add_step).unwrap();
    let step = document.steps().len() - 1;
    let list_settings = |document: &Document| {
        let mut settings = Vec::new();
        let scope = step_type.create_scope(&document.steps()[step].element);
        scope.walk(&mut |setting_ref| settings.extend((!setting_ref.is_in_condition()).then(|| setting_ref.clone())));
        settings
    };
    let is_empty_grid =
        |setting_ref: &SettingRef| matches!(setting_ref.setting.kind, SettingKind::Grid(..)) && !setting_ref.is_on();
    while let Some(grid) = list_settings(&document).into_iter().find(is_empty_grid) {
        document = document.apply(&grid.insert_row(step, 0, &[])).unwrap();
    }
    let edits = list_settings(&document).into_iter().filter_map(|setting_ref| match setting_ref.setting.kind {
        SettingKind::Flag { .. } => Some(setting_ref.set_flag(step, flag_value)),
        SettingKind::Text(_) => Some(setting_ref.set(step, "text")),
        _ => None,
    });
    document.apply(&Edit::Batch(edits.collect())).unwrap()
}

#[test]
fn every_type_that_accesses_something_is_listed_with_its_flags_on_and_off() {
    /// These access only rows, variables or the job's result.
    const TYPES_WITHOUT_RESOURCES: &str = "FilesFromResult RowsFromResult RowsToResult MappingInput \
        MappingOutput SIMPLE_EVAL DELETE_RESULT_FILENAMES WRITE_TO_LOG MSGBOX_INFO ABORT SPECIAL DELAY SUCCESS \
        Formula Janino JavaFilter IfNull NullIf RandomValue RegexEval StepMetastructure SystemInfo Validator Abort \
        Append BlockingStep CloneRow DataGrid Delay DetectEmptyStream Dummy FilterRows GetVariable RowGenerator \
        SwitchCase WriteToLog FuzzyMatch StreamLookup BlockUntilStepsFinish DetectLastRow Injector PrioritizeStreams \
        CreditCardValidator TypeExitEdi2XmlStep CONNECTED_TO_REPOSITORY";
    let families = [
        steps::input::STEPS,
        steps::output::STEPS,
        steps::flow::STEPS,
        steps::lookup::STEPS,
        steps::scripting::STEPS,
        steps::utility::STEPS,
    ];
    let step_types = families.into_iter().flatten().copied().chain(samovar_shared::entries::list_entry_types());
    let mut omitted = Vec::new();
    for step_type in step_types.filter(|step_type| !TYPES_WITHOUT_RESOURCES.split(' ').any(|id| id == step_type.id())) {
        for flag_value in [false, true] {
            // With all flags on, the outputs write to standard output. With none, the validators contact no server.
            let idle_types = if flag_value { ["JsonOutput", "XMLOutput"] } else { ["MailValidator", "MAIL_VALIDATOR"] };
            let accesses_nothing = idle_types.contains(&step_type.id());
            if !accesses_nothing && list_resources(&build_filled_document(step_type, flag_value)).is_empty() {
                omitted.push((step_type.id(), flag_value));
            }
        }
    }
    assert_eq!(omitted, []);
}

#[test]
fn lists_programs_dynamic_names_log_tables_and_unknown_steps() {
    let log =
        "<info><log><trans-log-table><connection>audit</connection><table>runs</table></trans-log-table></log></info>";
    let steps = [
        ("run", "ExecProcess", "<processfield>command</processfield>"),
        (
            "delete",
            "ProcessFiles",
            "<sourcefilenamefield>path</sourcefilenamefield><operation_type>delete</operation_type>",
        ),
        ("plugin", "Plugin", "<url>https://ann:hunter2@api.example/</url>"),
    ];
    assert_eq!(
        list_resources(&build_ktr_with(log, &steps, &[])),
        [
            "Connection: audit (not defined)",
            "Table: runs",
            "Program: (any that the field \"command\" holds)",
            "File: (any that the field \"path\" holds)",
            "Unknown step type: Plugin",
            "Host or URL: https://ann:(hidden)@api.example/",
        ]
    );
    let shell = "<job><entries><entry><name>a</name><type>SHELL</type><filename>rm</filename>\
        <argument0>-r</argument0><argument1>data</argument1></entry></entries></job>";
    assert_eq!(list_resources(&parse_document(shell)), ["Program: rm -r data"]);
    assert!(list_resources(&build_ktr(&[("cut", "StringCut", ""), ("end", "Dummy", "")], &[])).is_empty());
}
